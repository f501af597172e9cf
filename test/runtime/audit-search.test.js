import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { overHttp } from '../support/clients.js';
import { json, serveHttp } from '../support/command.js';
import { onEachEngine, scratchFolder } from '../support/engines.js';

const MODEL = `
create entity M.Row (N: Integer); create entity M.Tag (N: Integer);
create module role M.Few; create module role M.Many; create user role Few (M.Few); create user role Many (M.Many);
grant M.Few on M.Row (read *) where '[N < 3 or N = 6000]'; grant M.Many on M.Row (read *) where '[N >= 2]';
grant M.Few on M.Tag (create, read *, write *);
create microflow M.AddTag () begin $Tag = create M.Tag (N = 9); commit $Tag; end;`;

/** More than are tested one by one under a rule with an XPath. */
const ROWS = 10_500;

const keyOf = ({ call, op, recordId }) => `${call} ${op} ${recordId}`;

async function allPages(call, args, limit) {
  const entries = [];
  let cursor;
  do {
    const page = await call('query_audit', { ...args, limit, cursor, total: false });
    entries.push(...page.entries);
    cursor = page.nextCursor;
  } while (cursor);
  return entries;
}

onEachEngine('searching the audit trail', (engine) => {
  test('each filter, for each kind of caller, pages and counts what a look at every entry finds', async () => {
    const app = await newApp(engine, MODEL);
    const [few] = [await app.user('few', ['Few']), await app.user('many', ['Many'])];
    const tag = await few.create('Tag', { N: 1 });
    const file = join(scratchFolder(), 'rows.csv');
    writeFileSync(file, `N\n${Array.from({ length: ROWS }, (_, n) => n).join('\n')}`);
    const load = await json(app.target, 'load', 'Row', file);
    const middle = new Date().toISOString();
    const [first, second, third] = (await app.query('Row', { limit: 3 })).records;
    await app.update('Row', first.id, { N: -1 });
    await few.update('Tag', tag.id, { N: 2 });
    await app.delete('Row', second.id);

    const everything = await allPages(app.call, {}, 1000);
    expect(new Set(everything.map(keyOf)).size).toBe(ROWS + 6);
    const numbers = new Map(everything.toReversed().map(({ recordId, after }) => [recordId, after?.N]));
    const isRow = (entry, test) => entry.object === 'M.Row' && test(numbers.get(entry.recordId));
    const { url } = await serveHttp(app.target, '--toolsets', 'admin');
    const as = async (name) =>
      (await overHttp(url, (await app.workspace.createKey(name, { scopes: ['admin'] })).key)).call;
    const callers = [
      [app.call, () => true],
      [await as('few'), (entry) => entry.object === 'M.Tag' || isRow(entry, (n) => n < 3 || n === 6000)],
      [await as('many'), (entry) => isRow(entry, (n) => n >= 2)],
    ];
    const filters = [
      [{}, () => true],
      [{ objectName: 'Row' }, ({ object }) => object === 'M.Row'],
      [{ recordId: third.id }, ({ recordId }) => recordId === third.id],
      [{ recordId: first.id, op: 'update' }, ({ recordId, op }) => recordId === first.id && op === 'update'],
      [{ call: load.call }, ({ call }) => call === load.call],
      [{ call: 'no call' }, () => false],
      [{ author: 'few' }, ({ author }) => author === 'few'],
      [{ author: 'few', op: 'update', since: middle }, ({ author, op }) => author === 'few' && op === 'update'],
      [{ keyId: '' }, () => false],
      [{ op: 'delete' }, ({ op }) => op === 'delete'],
      [{ since: middle }, ({ madeAt }) => madeAt >= middle],
      [{ until: middle }, ({ madeAt }) => madeAt < middle],
      [{ since: '2999-01-01' }, () => false],
    ];
    for (const [call, isVisible] of callers) {
      for (const [args, matches] of filters) {
        const expected = everything.filter((entry) => isVisible(entry) && matches(entry)).map(keyOf);
        const page = await call('query_audit', { ...args, limit: 2 });
        const next = page.nextCursor
          ? (await call('query_audit', { ...args, limit: 5, cursor: page.nextCursor })).entries
          : [];
        const offset = Math.max(0, expected.length - 3);
        const last = await call('query_audit', { ...args, offset });
        const found = [page.total, [...page.entries, ...next].map(keyOf), last.entries.map(keyOf)];
        expect(found, JSON.stringify(args)).toEqual([expected.length, expected.slice(0, 7), expected.slice(offset)]);
      }
    }
  });

  test('a total follows the writes since it was last counted', async () => {
    const app = await newApp(engine, MODEL);
    const totals = [];
    for (const objectName of ['Tag', 'Tag', 'Row', 'Tag', 'Tag']) {
      await app.create(objectName, { N: 1 });
      totals.push((await app.call('query_audit', { objectName: 'Tag', since: '2020-01-01', limit: 1 })).total);
    }
    expect(totals).toEqual([1, 2, 2, 3, 4]);
  });

  test('a write is attributed although the first one of its kind was rolled back', async () => {
    const app = await newApp(engine, MODEL);
    const few = await app.user('few', ['Few']);
    const add = (dryRun) => app.workspace.call('run_action', { actionName: 'M.AddTag', dryRun });
    await add(true);
    await few.create('Tag', { N: 1 });
    await add(false);
    expect((await app.call('query_audit', { objectName: 'Tag' })).entries).toMatchObject([
      { tool: 'run_action', action: 'M.AddTag' },
      { tool: 'create_record', author: 'few' },
    ]);
  });

  test('a new process shares the sources of earlier ones, and adds them again after a pruning', async () => {
    const app = await newApp(engine, MODEL);
    const create = () => json(app.target, 'call', 'create_record', '--params', '{"objectName": "Tag", "data": {}}');
    await create();
    await create();
    expect(await app.sql('SELECT tool FROM sys_audit_sources')).toEqual([['create_record']]);

    await app.create('Tag');
    await json(app.target, 'prune-audit', new Date().toISOString(), '--confirm');
    await create();
    await app.create('Tag');
    const { entries } = await app.call('query_audit', {});
    expect(entries).toMatchObject([{ tool: 'create_record', client: 'library' }, { tool: 'create_record' }]);
    expect(entries[1].client).not.toBe('library');
  });
});
