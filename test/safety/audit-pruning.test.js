import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { json, serveHttp } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';

const MODEL = `
create entity M.Case (Team: String(5), Note: String); create entity M.Urgent extends M.Case (Level: Integer);
create entity M.Step (Note: String); create association M.Step_Case from M.Step to M.Case;
create module role M.Blue; create user role Blue (M.Blue);
grant read * on entity M.Case to M.Blue where [Team = 'blue'];`;

/** A time that is after all writes so far, and before all later ones. */
async function moment() {
  await sleep(2);
  return new Date().toISOString();
}

async function cases(engine) {
  const app = await newApp(engine, MODEL);
  const audit = (args) => app.call('query_audit', args);
  return {
    ...app,
    audit,
    lastCall: async () => (await audit({ limit: 1 })).entries[0].call,
    prune: async (before) => app.call('prune_audit', { before: before ?? (await moment()), confirm: true }),
    restore: (call) => app.call('restore_records', { call }),
    async load(objectName, text) {
      const file = join(scratchFolder(), 'rows.csv');
      writeFileSync(file, text);
      return json(app.target, 'load', objectName, file);
    },
  };
}

onEachEngine('pruning the audit trail', (engine) => {
  test('needs a confirmation, erases only what is older, and is in the history', async () => {
    const app = await cases(engine);
    const { id } = await app.create('Case', { Note: 'ancient' });
    const [old, before] = [await app.lastCall(), await moment()];
    await app.update('Case', id, { Team: 'red' });
    const young = await app.lastCall();

    const plan = [`Pruned 1 write from before ${before} in the audit trail`];
    expect(await app.call('prune_audit', { before, dryRun: true })).toMatchObject({ change: null, plan });
    expect((await refusal(app.call('prune_audit', { before }))).code).toBe('CONFIRMATION_REQUIRED');
    expect(await app.prune('30d')).toMatchObject({ change: null, plan: [] });
    for (const text of ['2999-01-01', 'old']) expect((await refusal(app.prune(text))).code).toBe('INVALID_ARGUMENT');
    expect((await app.audit({ limit: 1 })).total).toBe(2);

    const { change } = await json(app.target, 'prune-audit', before, '--confirm', '-m', 'Yearly');
    const [recorded] = (await app.call('list_changes', {})).changes;
    expect(recorded).toMatchObject({ change, author: userInfo().username, message: 'Yearly', summary: plan });
    expect(await app.audit({})).toMatchObject({ entries: [{ call: young }], total: 1, prunedBefore: before });
    expect(await app.audit({ since: before })).not.toHaveProperty('prunedBefore');
    expect(JSON.stringify(await app.sql('SELECT * FROM sys_audit'))).not.toContain('ancient');
    expect((await refusal(app.restore(old))).message).toMatch(/has been pruned/);
    expect(await app.restore(young)).toMatchObject({ updated: 1 });
  });

  test('goes on showing new entries after all old ones have gone, in a backup too', async () => {
    const app = await cases(engine);
    await app.create('Case', {});
    await app.prune();
    const copy = await engine.newTarget();
    await json(app.target, 'backup', copy);
    for (const target of [app.target, copy]) {
      await json(target, 'call', 'create_record', '--params', '{"objectName": "Step", "data": {}}');
      expect(await json(target, 'call', 'query_audit')).toMatchObject({ entries: [{ object: 'M.Step' }], total: 1 });
    }
  });

  test('keeps an old entry that came after a young one, which it may be in the way of', async () => {
    const app = await cases(engine);
    await app.create('Step', {});
    const before = await moment();
    const { id } = await app.create('Case', { Note: 'first' });
    const young = await app.lastCall();
    await app.update('Case', id, { Note: 'by a call that started long ago' });
    await app.sql('UPDATE sys_audit SET made_at = 0 WHERE before_image IS NOT NULL');
    expect((await app.prune(before)).values).toEqual(['Keeps 1 older write that came after a newer one']);
    expect((await refusal(app.restore(young))).message).toMatch(/Later writes are in the way/);
  });

  test('ends a cursor that needs former values, by name', async () => {
    const app = await cases(engine);
    const records = [await app.create('Step', { Note: 'a' }), await app.create('Step', { Note: 'b' })];
    const sorted = { orderBy: [{ field: 'Note' }], limit: 1 };
    const { nextCursor: cursor } = await app.query('Step', sorted);
    await app.update('Step', records[0].id, { Note: 'c' });
    await app.prune();
    expect((await refusal(app.query('Step', { ...sorted, cursor }))).message).toMatch(/lost its place.*pruned/);
  });

  test('leaves what a revert needs: dropped records, the references to them, and parked values', async () => {
    const app = await cases(engine);
    const urgent = await app.create('Urgent', { Note: 'fire', Level: 3 });
    const step = await app.create('Step', { Step_Case: urgent.id, Note: 'parked' });
    const drop = 'drop entity M.Urgent; alter entity M.Step drop attribute Note;';
    const { change } = await app.apply(drop, { confirm: true });
    const dropping = await app.lastCall();
    await app.prune();
    expect((await app.audit({})).entries).toEqual([]);
    expect((await refusal(app.restore(dropping))).message).toMatch(/has been pruned/);
    await app.call('revert_change', { change, confirm: true });
    expect(await app.get('Urgent', urgent.id)).toMatchObject({ Note: 'fire', Level: 3 });
    expect(await app.get('Step', step.id)).toMatchObject({ Step_Case: urgent.id, Note: 'parked' });
  });

  test('is for the owner alone, and shows a key nothing from before a hand-over', async () => {
    const app = await cases(engine);
    await app.user('ann', ['Blue']);
    const { id } = await app.create('Case', { Team: 'red', Note: 'red' });
    const before = await moment();
    await app.update('Case', id, { Note: 'red secret' });
    await app.update('Case', id, { Team: 'blue', Note: 'handed over' });
    const { key } = await app.workspace.createKey('ann', { scopes: ['admin', 'data:read'] });
    const ann = await overHttp((await serveHttp(app.target, '--toolsets', 'admin')).url, key);
    expect((await ann.refusal('prune_audit', { before, confirm: true })).code).toBe('FORBIDDEN');
    await app.prune(before);
    const { entries } = await ann.call('query_audit', {});
    expect(entries.map((entry) => [entry.before.Note, entry.after.Note])).toEqual([
      [undefined, 'handed over'],
      [undefined, undefined],
    ]);
  });

  test('lets no load take the id of a deleted user, whose keys would work again, or that of a parked record', async () => {
    const app = await cases(engine);
    const [ann, step] = [await app.user('ann', ['Blue']), await app.create('Step', {})];
    await app.delete('System.User', ann.id);
    await app.apply('drop association M.Step_Case; drop entity M.Step;', { confirm: true });
    await app.prune();
    await app.load('System.User', `id,Name\n${ann.id},eve`);
    await app.load('Case', `id,Note\n${step.id},new`);
    expect(await app.column('System.User', 'id')).toEqual([expect.not.stringMatching(`^${ann.id}$`)]);
    expect(await app.column('Case', 'id')).toEqual([expect.not.stringMatching(`^${step.id}$`)]);
  });

  test('lets other writers in while it deletes', async () => {
    const app = await cases(engine);
    await app.load('Step', `Note\n${'x\n'.repeat(20_000)}`);
    const rowsLeft = async () => Number((await app.sql('SELECT count(*) FROM sys_audit WHERE op = 0'))[0][0]);
    let isDone = false;
    const pruning = app.prune().finally(() => {
      isDone = true;
    });
    const { id } = await app.create('Case', {});
    const seen = [];
    while (!isDone) {
      await app.update('Case', id, { Note: `${seen.length}` });
      seen.push(await rowsLeft());
    }
    await pruning;
    expect(seen.filter((rows) => rows > 1 && rows < 20_000)).not.toEqual([]);
    expect(await rowsLeft()).toBeLessThanOrEqual(1);
  });
});
