import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { restore } from '../storage/support.js';
import { runSql } from '../support/app.js';
import { json, modelwright } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { inHours, openOffice, say, workflow } from './support.js';

const JUDGE = `user task Judge 'Judge' targeting role Judge outcomes 'Yes' { }
  boundary event non interrupting timer ${inHours(1)} { ${say('reminder')} };`;

async function open(engine) {
  const office = await openOffice(engine, workflow('Ask', JUDGE));
  onTestFinished(() => office.app.close());
  return office;
}

onEachEngine('a running instance', (engine) => {
  test('follows edits of its workflow, is Incompatible without its step, and is cured by a revert', async () => {
    const { app, call, start, pass, records } = await open(engine);
    const instance = await start('Ask');
    await app.apply(`${workflow('Ask', `${JUDGE} ${say('added')}`)} rename workflow W.Ask to Approve;`);
    expect(await records('System.WorkflowDefinition')).toMatchObject([{ Name: 'W.Approve', IsObsolete: false }]);
    for (const [script, reason] of [
      ['alter workflow W.Approve drop activity Judge;', 'Its current step, Judge, has been removed.'],
      ['drop microflow W.StartAsk; drop workflow W.Approve;', 'Its workflow has been removed.'],
    ]) {
      const { change, values } = await app.apply(script, { confirm: true });
      expect(values).toContain('Makes 1 instance of W.Approve Incompatible');
      expect(await records('System.Workflow')).toMatchObject([{ State: 'Incompatible', Reason: reason }]);
      await pass(1);
      expect([(await call('list_tasks', {}, 'ann')).tasks, await instance.notes()]).toEqual([
        [],
        expect.not.arrayContaining(['added']),
      ]);
      await call('revert_change', { change, confirm: true });
      await app.runJobs();
    }
    await instance.decide('ann', 'Yes');
    expect(await instance.notes()).toEqual(['reminder', 'added']);
  });
});

test('the owner sees and steers instances with the command', async () => {
  const { target, start } = await open(sqlite);
  const { id } = await start('Ask');
  expect((await modelwright(['-p', target, 'workflows'])).stdout).toContain(
    'Judge (for ann, bob, cy; timer 2030-01-01T01:00',
  );
  expect(await json(target, 'workflows', 'abort', id, '--reason', 'Moot')).toMatchObject({
    state: 'Aborted',
    reason: 'Moot',
  });
});

test('only a model with a workflow has tables for them, and an upgrade adds those', async () => {
  const tables = async (target) =>
    (await runSql(target, "SELECT name FROM sqlite_master WHERE name LIKE 'system$workflow%'")).length;
  const plain = await restore(sqlite, 6);
  await (await openWorkspace(plain)).close();
  expect(await tables(plain)).toBe(0);
  const text = 'create workflow S.Old parameter $WorkflowContext: S.Item begin wait for notification; end workflow;';
  const row = `'mdl', 'workflow', 'S.Old', '${text}', '{}'`;
  const columns = 'change_id, language, kind, name, text, member_ids';
  const target = await restore(
    sqlite,
    6,
    `INSERT INTO sys_documents (id, ${columns}) VALUES ('old', 1, ${row});
    INSERT INTO sys_revisions (document_id, ${columns}) VALUES ('old', 1, ${row});`,
  );
  const app = await openWorkspace(target);
  onTestFinished(() => app.close());
  expect((await app.call('query_records', { objectName: 'System.WorkflowDefinition' })).records).toMatchObject([
    { Name: 'S.Old' },
  ]);
  await app.apply('create microflow S.Go () begin retrieve $Item from S.Item first; call workflow S.Old($Item); end;');
  await app.call('run_action', { actionName: 'S.Go' });
  expect((await app.call('manage_workflows')).instances).toMatchObject([{ workflow: 'S.Old', state: 'InProgress' }]);
});
