import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '../../src/index.ts';
import { openDatabase } from '../../src/storage/open.ts';
import { raw } from '../../src/storage/sql.ts';
import { transact } from '../../src/storage/transaction.ts';
import { newService, newStudio } from '../flow/support.js';
import { newApp, refusal } from '../support/app.js';
import { json } from '../support/command.js';
import { onEachEngine, sqlite } from '../support/engines.js';

const MODEL = `
create entity P.Task (N: Integer, Done: Boolean, Price: Decimal, Text: String(unlimited), Due: DateTime, Hidden: Boolean);
create view entity P.Open (N: Integer, Count: Long) as (
  select t.N as N, count(*) as Count from P.Task as t where t.Done = false group by t.N
);
create view entity P.Dates (Due: DateTime) as (
  select t.Due as Due from P.Task as t where t.Done = false union all select t.Due as Due from P.Task as t where t.Hidden = true
);
create module role P.Some; create user role Some (P.Some); create module role P.All; create user role All (P.All);
grant read *, write * on entity P.Task to P.Some where [not(Hidden)];
grant read *, write * on entity P.Task to P.All;`;

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const numbers = (records) => records.map(({ N }) => N);

async function withTasks(engine, count, dataOf = () => ({})) {
  const app = await newApp(engine, MODEL);
  const operations = upTo(count).map((N) => ({
    op: 'create',
    objectName: 'Task',
    data: { N, Price: N, ...dataOf(N) },
  }));
  await app.call('batch_records', { operations });
  return { ...app, ids: await app.column('Task', 'id', { fields: ['id'], limit: 1000 }) };
}

const BY_PRICE = { orderBy: [{ field: 'Price' }], limit: 2 };
const LOCK = 7411;

const TENANTS = `
create entity P.Team (Name: String(20)); create entity P.Seat (Name: String(20));
create entity P.Task (N: Integer, Price: Decimal, Owner: autoowner);
create association P.Task_Team from P.Task to P.Team;
create association P.Seat_Team from P.Seat to P.Team; create association P.Seat_User from P.Seat to System.User;
create module role P.Owner; create user role Owner (P.Owner); create module role P.Tenant; create user role Tenant (P.Tenant);
grant read *, write * on entity P.Task to P.Owner where [System.owner = '[%CurrentUser%]'];
grant read *, write * on entity P.Task to P.Tenant where [P.Task_Team/P.Team/P.Seat_Team/P.Seat/P.Seat_User = '[%CurrentUser%]'];`;

/** Ann owns six tasks of the first team, and has a seat in it and in the second. */
async function withTenants(engine, role) {
  const app = await newApp(engine, TENANTS);
  const [ann, teams, ids] = [await app.user('ann', [role]), {}, []];
  for (const Name of ['first', 'second', 'theirs']) teams[Name] = (await app.create('Team', { Name })).id;
  for (const Seat_Team of [teams.first, teams.second]) await app.create('Seat', { Seat_Team, Seat_User: ann.id });
  for (const N of upTo(6))
    ids.push((await app.create('Task', { N, Price: N, Task_Team: teams.first, owner: ann.id })).id);
  return { app, ann, ids, teams };
}

/** Follows the replies as an agent would: by the cursor if there is one, or else by the offset. */
async function walk(caller, tool, args, noun, between = () => {}) {
  const items = [];
  for (let place = {}, pages = 0; place; pages++) {
    expect(pages).toBeLessThan(40);
    const { nextCursor, nextOffset, [noun]: page } = await caller.call(tool, { ...args, ...place });
    items.push(...page);
    if (page.length > 0) await between(page, pages);
    place = nextCursor ? { cursor: nextCursor } : nextOffset && { offset: nextOffset };
  }
  return items;
}

const walkTasks = (caller, args, between) =>
  walk(caller, 'query_records', { objectName: 'Task', ...args }, 'records', between);

const updating = (caller, dataOf) => (records) =>
  caller.call('batch_records', {
    operations: records.map((one) => ({ op: 'update', objectName: 'Task', recordId: one.id, data: dataOf(one) })),
  });

onEachEngine('Paging', (engine) => {
  test('reaches every record while the caller takes each out of the filter', async () => {
    const app = await withTasks(engine, 100);
    const finish = updating(app, () => ({ Done: true }));
    expect(numbers(await walkTasks(app, { where: { Done: false }, limit: 10 }, finish))).toEqual(upTo(100));
  });

  test.each(['the owner', 'All', 'Some'])(
    'gives %s each record once while it raises what it sorts by',
    async (role) => {
      const app = await withTasks(engine, 12);
      const caller = role === 'the owner' ? app : await app.user('ann', [role]);
      const raise = updating(caller, ({ Price }) => ({ Price: Number(Price) + 5.5 }));
      expect(numbers(await walkTasks(caller, { orderBy: [{ field: 'Price' }], limit: 4 }, raise))).toEqual(upTo(12));
    },
  );

  test('keeps the place of records that another user moves, and shows their present values', async () => {
    const app = await withTasks(engine, 6);
    const records = await walkTasks(
      await app.user('ann', ['All']),
      { orderBy: [{ field: 'Price' }], limit: 2 },
      async () => {
        await app.update('Task', app.ids[0], { Price: 100 });
        await app.update('Task', app.ids[3], { Price: null });
      },
    );
    expect(records.map(({ Price }) => Price)).toEqual(['0', '1', '2', null, '4', '5']);
  });

  test('does not place a record by a value that was hidden from the caller', async () => {
    const app = await withTasks(engine, 6, (n) => ({ Hidden: n === 3 }));
    const publish = () => app.update('Task', app.ids[3], { Hidden: false, Price: 100 });
    const records = await walkTasks(
      await app.user('ann', ['Some']),
      { orderBy: [{ field: 'Price' }], limit: 2 },
      publish,
    );
    expect(numbers(records)).toEqual([0, 1, 2, 4, 5]);
  });

  test.each(['Owner', 'Tenant'])('keeps the places of moved records under the rule of an %s', async (role) => {
    const { app, ann, ids } = await withTenants(engine, role);
    const move = async () => {
      await app.update('Task', ids[0], { Price: 100 });
      await app.update('Task', ids[4], { Price: -1 });
      await ann.update('Task', ids[5], { Price: -2 });
    };
    expect(numbers(await walkTasks(ann, BY_PRICE, move))).toEqual(upTo(6));
  });

  test('follows a record from one parent to another, and tells nothing by the place of one that was hidden', async () => {
    const { app, ann, ids, teams } = await withTenants(engine, 'Tenant');
    const hidden = await app.create('Task', { N: 6, Price: 3.5, Task_Team: teams.theirs });
    const move = async () => {
      await app.update('Task', ids[4], { Price: -1, Task_Team: teams.second });
      await app.update('Task', hidden.id, { Price: 100, Task_Team: teams.first });
    };
    expect(numbers(await walkTasks(ann, BY_PRICE, move))).toEqual(upTo(6));
  });

  test('has to start again where it cannot tell whether a moved record was hidden', async () => {
    const { app, ann, teams } = await withTenants(engine, 'Tenant');
    const hidden = await app.create('Task', { N: 6, Price: 3.5, Task_Team: teams.theirs });
    const { nextCursor: cursor } = await ann.query('Task', BY_PRICE);
    await app.update('Task', hidden.id, { Price: 100 });
    await app.create('Seat', { Seat_Team: teams.first, Seat_User: ann.id });
    expect(await ann.column('Task', 'N', { ...BY_PRICE, cursor })).toEqual([2, 3]);
    await app.create('Seat', { Seat_Team: teams.theirs, Seat_User: ann.id });
    expect(await refusal(ann.query('Task', { ...BY_PRICE, cursor }))).toMatchObject({ code: 'CONFLICT' });
  });

  test('has to start again after a change of the model, which can move records unseen', async () => {
    const app = await withTasks(engine, 4);
    const [sorted, plain] = [await app.query('Task', BY_PRICE), await app.query('Task', { limit: 2 })];
    await app.apply('create module Q;');
    const again = app.query('Task', { ...BY_PRICE, cursor: sorted.nextCursor });
    expect(await refusal(again)).toMatchObject({ code: 'CONFLICT' });
    expect(await app.column('Task', 'N', { cursor: plain.nextCursor })).toEqual([2, 3]);
  });

  test.each([
    ['query_records', { objectName: 'Open', orderBy: [{ field: 'Count' }] }],
    [
      'aggregate_records',
      { objectName: 'Task', groupBy: ['N'], aggregations: [{ function: 'count' }], orderBy: [{ field: 'count' }] },
    ],
  ])('says so where %s cannot follow a row that moves', async (tool, args) => {
    const app = await withTasks(engine, 4);
    const { nextCursor: cursor } = await app.call(tool, { ...args, limit: 2 });
    expect(await app.call(tool, { ...args, cursor })).not.toHaveProperty('note');
    await app.create('Task', { N: 0 });
    expect((await app.call(tool, { ...args, cursor })).note).toMatch(/twice or be missed/);
  });

  // On SQLite no write is under way while another commits.
  if (engine !== sqlite)
    test('follows a write that was under way at the first page', async () => {
      const app = await withTasks(engine, 6);
      const other = await app.create('System.User', { Name: 'other' });
      const database = await openDatabase(app.target);
      onTestFinished(() => database.close());
      // The write waits just before its commit, with its entry in the audit trail made.
      await app.sql(`CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
      AS 'BEGIN PERFORM pg_advisory_xact_lock(${LOCK}); RETURN NULL; END'`);
      await app.sql(`CREATE TRIGGER wait AFTER INSERT ON sys_audit FOR EACH ROW
      WHEN (NEW.record_id = ${app.ids[4]}) EXECUTE FUNCTION wait()`);
      const [first, moved] = await transact(database, { mode: 'read' }, async (tx) => {
        await tx.query(raw(`SELECT pg_advisory_xact_lock(${LOCK})`));
        const moving = app.update('Task', app.ids[4], { Price: -1 });
        const waiting = raw(`SELECT 1 FROM pg_locks WHERE objid = ${LOCK} AND NOT granted`);
        await expect.poll(() => tx.query(waiting), { timeout: 20_000 }).toHaveLength(1);
        await app.update('System.User', other.id, { Name: 'later' });
        return [await app.query('Task', BY_PRICE), moving];
      });
      await moved;
      expect(await app.sql('SELECT record_id FROM sys_audit ORDER BY id DESC LIMIT 2')).toEqual([
        [other.id],
        [app.ids[4]],
      ]);
      expect(await app.column('Task', 'N', { ...BY_PRICE, limit: 9, cursor: first.nextCursor })).toEqual([2, 3, 4, 5]);
    });

  test.each(engine === sqlite ? [] : [10, 1e6, 3e9])(
    'takes no write for a later one because pg_dump has brought it from a server %i transactions ahead',
    async (ahead) => {
      const app = await withTasks(engine, 4);
      await app.update('Task', app.ids[0], { Price: 100 });
      await app.sql(
        `UPDATE sys_audit SET transaction_id = (pg_current_xact_id()::text::bigint + ${ahead})::text::xid8`,
      );
      const { nextCursor: cursor } = await app.query('Task', BY_PRICE);
      for (const N of upTo(11)) await app.update('Task', app.ids[1], { N });
      expect(await app.column('Task', 'N', { ...BY_PRICE, cursor })).toEqual([3, 0]);
    },
  );

  test('has to start again in a backup, whose trail is not the one that the cursor knows', async () => {
    const [app, copy] = [await withTasks(engine, 4), await engine.newTarget()];
    await json(app.target, 'backup', copy);
    const { nextCursor: cursor } = await app.query('Task', BY_PRICE);
    const restored = await openWorkspace(copy);
    onTestFinished(() => restored.close());
    const again = restored.call('query_records', { objectName: 'Task', ...BY_PRICE, cursor });
    expect((await refusal(again)).message).toMatch(/another workspace/);
  });

  test('holds {now} at the first page', async () => {
    const app = await withTasks(engine, 4, () => ({ Due: '2000-01-01' }));
    const addDue = () => app.create('Task', { N: 99, Due: new Date(Date.now() + 1).toISOString() });
    const records = await walkTasks(app, { where: { Due: { $lte: '{now}' } }, limit: 2 }, async () => {
      const { Due } = await addDue();
      await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(Due));
    });
    expect(numbers(records)).toEqual(upTo(4));
  });

  test.each([
    ['differ early', (n) => `${n}${'x'.repeat(30_000)}`],
    ['differ only at the end', (n) => `${'x'.repeat(30_000)}${n}`],
  ])('sorts by long texts that %s, in pages cut short, while the records are deleted', async (_, textOf) => {
    const app = await withTasks(engine, 7, (n) => ({ Text: textOf(n) }));
    const query = { orderBy: [{ field: 'Text', order: 'desc' }], fields: ['N', 'Text'] };
    const first = await app.query('Task', query);
    expect([first.records.length, first.nextCursor?.length < 300]).toEqual([2, true]);
    const remove = (records) => Promise.all(records.map(({ N }) => app.delete('Task', app.ids[N])));
    expect(numbers(await walkTasks(app, query, remove))).toEqual(upTo(7).reverse());
  });

  test('reaches every row of a view whose ids count its rows, or says that it has lost its place', async () => {
    const app = await withTasks(engine, 12);
    const finish = (rows) => updating(app, () => ({ Done: true }))(rows.map(({ N }) => ({ id: app.ids[N] })));
    const { nextCursor: cursor } = await app.query('Open', { limit: 2 });
    expect(numbers(await walkTasks(app, { objectName: 'Open', limit: 3 }, finish))).toEqual(upTo(12));
    expect(await refusal(app.query('Open', { cursor }))).toMatchObject({ code: 'CONFLICT' });
  });

  test('tells apart the rows of a view that look alike', async () => {
    const app = await withTasks(engine, 6);
    const finishOne = (_, page) => app.update('Task', app.ids[page], { Done: true });
    expect(await walkTasks(app, { objectName: 'Dates', limit: 2 }, finishOne)).toHaveLength(6);
  });

  test('reaches every group while the caller empties them', async () => {
    const app = await withTasks(engine, 9);
    const args = {
      objectName: 'Task',
      where: { Done: false },
      groupBy: ['N'],
      aggregations: [{ function: 'sum', field: 'Price', alias: 'sum' }],
      orderBy: [{ field: 'sum', order: 'desc' }],
      limit: 2,
    };
    const finish = (rows) => updating(app, () => ({ Done: true }))(rows.map(({ N }) => ({ id: app.ids[N] })));
    expect(numbers(await walk(app, 'aggregate_records', args, 'rows', finish))).toEqual(upTo(9).reverse());
  });

  test('repeats no entry of the audit trail and no change while more are made', async () => {
    const app = await withTasks(engine, 6);
    const entries = await walk(app, 'query_audit', { objectName: 'Task', limit: 2 }, 'entries', () =>
      app.create('Task'),
    );
    expect(entries.map(({ recordId }) => recordId)).toEqual(app.ids.toReversed());
    for (const name of ['A', 'B', 'C']) await app.apply(`create module ${name};`);
    const changes = await walk(app, 'list_changes', { limit: 2 }, 'changes', (_, n) =>
      app.apply(`create module M${n};`),
    );
    expect(changes.map(({ change }) => change)).toEqual([4, 3, 2, 1]);
  });

  test('skips no user while those that were listed are deleted', async () => {
    // So many roles make a user large enough for a reply to hold only some.
    const roles = upTo(100).map((n) => `${'R'.repeat(60)}${n}`);
    const app = await newApp(engine, roles.map((role) => `create user role ${role};`).join('\n'));
    for (const n of upTo(14)) await app.user(`user${n + 10}`, roles);
    const users = await walk(app, 'list_users', {}, 'users', (page) => app.delete('System.User', page[0].id));
    expect(users.map(({ name }) => name)).toEqual(upTo(14).map((n) => `user${n + 10}`));
  });

  test('takes a cursor on another replica, and refuses one that is damaged or meant for something else', async () => {
    const app = await withTasks(engine, 3);
    const query = { objectName: 'Task', where: { Done: false, Hidden: false }, orderBy: [{ field: 'N' }], limit: 1 };
    const { nextCursor: cursor } = await app.call('query_records', query);
    const replica = await openWorkspace(app.target);
    const reordered = {
      ...query,
      where: { Hidden: false, Done: false },
      fields: ['N'],
      limit: 5,
      total: false,
      cursor,
    };
    const rest = await replica.call('query_records', reordered).finally(() => replica.close());
    expect(rest).toEqual({ object: 'P.Task', records: [{ N: 1 }, { N: 2 }], hasMore: false });

    const why = async (caller, more) =>
      (await refusal(caller.call('query_records', { ...query, cursor, ...more }))).message;
    const flipped = `${cursor.slice(0, 20)}${cursor[20] === 'A' ? 'B' : 'A'}${cursor.slice(21)}`;
    for (const damaged of [flipped, cursor.slice(0, -4), '', '1'])
      expect(await why(app, { cursor: damaged })).toMatch(/damaged/);
    expect(await why(await withTasks(engine, 1))).toMatch(/another workspace/);
    expect(await why(app, { where: { Done: true } })).toMatch(/another query/);
    expect(await why(app, { orderBy: [{ field: 'N', order: 'desc' }] })).toMatch(/another query/);
    expect(await why(await app.user('ann', ['All']))).toMatch(/another user/);
    expect(await why(app, { offset: 1 })).toBe('Give cursor or offset, not both.');
  });

  test('lets a flow that has read a sorted page and sent a request write, whatever else is written meanwhile', async () => {
    const service = await newService(async () => ({
      made: await studio.must('create_record', { objectName: 'Other', data: {} }),
    }));
    const script = `${MODEL} create entity P.Other (N: Integer);`;
    const studio = await newStudio({ engine, script, allowOutbound: [service.host] });
    for (const N of upTo(2)) await studio.must('create_record', { objectName: 'Task', data: { N } });
    const code = `function Main({ input, result }) {
      const page = record.query({ objectName: "P.Task", orderBy: "N", limit: 1 })
      http.post({ url: input.url, body: {} })
      result.done = record.update({ objectName: "P.Task", recordId: page.records[0].id, data: { Done: true } }).Done
    }`;
    expect(await studio.run(code, { url: service.url }, { commit: true })).toEqual({ done: true });
    expect(service.requests).toHaveLength(1);
  });

  test('gives a flow a cursor too', async () => {
    const app = await withTasks(engine, 4);
    const code = `function Main({ result }) {
      const first = record.query({ objectName: "P.Task", where: { Done: false }, limit: 2 })
      for (const task of first.records) record.update({ objectName: "P.Task", recordId: task.id, data: { Done: true } })
      result.second = record.query({ objectName: "P.Task", where: { Done: false }, cursor: first.nextCursor, fields: ["N"] })
    }`;
    expect((await app.call('flow-code-run', { code })).result).toEqual({
      second: { records: [{ N: 2 }, { N: 3 }], total: 2, hasMore: false, nextCursor: null },
    });
  });
});
