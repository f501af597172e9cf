import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { serveHttp } from '../support/command.js';
import { onEachEngine } from '../support/engines.js';

const MODEL = `
create entity M.Case (Team: String(5), Note: String); create entity M.Step (Note: String);
create association M.Step_Case from M.Step to M.Case;
create module role M.Blue; create user role Blue (M.Blue);
grant read * on entity M.Case to M.Blue where [Team = 'blue'];
grant read * on entity M.Step to M.Blue where [M.Step_Case/M.Case/Team = 'blue'];`;

onEachEngine('the audit trail', (engine) => {
  test('shows a new owner nothing that a record, or one that belongs to it, held before the hand-over', async () => {
    const app = await newApp(engine, MODEL);
    await app.user('ann', ['Blue']);
    const { id } = await app.create('Case', { Team: 'red', Note: 'red secret' });
    const step = await app.create('Step', { Step_Case: id, Note: 'red step' });
    await app.update('Step', step.id, { Note: 'cleaned' });
    await app.update('Case', id, { Team: 'blue', Note: 'handed over' });
    await app.update('Step', step.id, { Note: 'blue step' });
    const { key } = await app.workspace.createKey('ann', { scopes: ['admin', 'data:read'] });
    const client = await overHttp((await serveHttp(app.target, '--toolsets', 'admin')).url, key);
    const { entries } = await client.call('query_audit', {});
    expect(entries.map(({ before, after }) => [before?.Note, after?.Note])).toEqual([
      ['cleaned', 'blue step'],
      [undefined, 'handed over'],
      [undefined, undefined],
      [undefined, undefined],
      [undefined, undefined],
    ]);
  });
});
