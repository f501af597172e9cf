import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/index.ts';
import { loadFile } from '../../src/operations/index.ts';
import { raw } from '../../src/storage/sql.ts';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, postgres } from '../support/engines.js';

const MODEL = `
create entity S.Customer (Name: String(20) unique, Closed: Boolean);
create entity S.Tag (Label: String(20) unique);
create entity S.Order (Code: String(20) unique, No: AutoNumber default 100, owner: AutoOwner);
create entity S.Rush extends S.Order (Hours: Integer);
create association S.Order_Customer from S.Order to S.Customer on delete restrict;
create association S.Order_Parent from S.Order to S.Order;
create association S.Order_Tags from S.Order to S.Tag type ReferenceSet;
create module role S.Seller; create user role Seller (S.Seller);
create module role S.Clerk; create user role Clerk (S.Clerk);
grant read * on entity S.Customer to S.Clerk;
grant read * on entity S.Customer to S.Seller where [not(Closed)];
grant create, read *, write * on entity S.Order to S.Seller where [System.owner = '[%CurrentUser%]'];
grant create, read *, write * on entity S.Order to S.Clerk where [S.Order_Customer/S.Customer[not(Closed)]];`;
const ORDERS = 'Code,Customer\na,Acme\nb,Acme\n';

/** A load has no tool, and the command cannot be stopped at a chosen step. So this calls what the command calls. */
async function shop(engine) {
  const app = await newApp(engine, MODEL);
  const runtime = await openRuntime(app.target);
  onTestFinished(() => runtime.close());
  /** `afterReading` runs each time that the last row has been checked, and `beforeCommit` when the rows have been copied. */
  async function load(text, { afterReading, beforeCommit, stagingSetup, as, ...options } = {}) {
    async function* read(pass) {
      yield text;
      if (pass === 'load') await afterReading?.();
    }
    const runner = {
      readBulk: (...args) => runtime.readBulk(...args),
      writeBulk: (...args) => runtime.writeBulk(...args),
      refresh: (caller) => runtime.refresh(caller),
      refreshStatistics: () => runtime.refreshStatistics(),
      async beginStaging() {
        const staging = await runtime.beginStaging();
        if (stagingSetup) await staging.execute(raw(stagingSetup));
        const keepWritersOut = staging.keepWritersOut.bind(staging);
        staging.keepWritersOut = async () => {
          await beforeCommit?.();
          return keepWritersOut();
        };
        return staging;
      },
    };
    const caller = as ? await runtime.impersonate(as) : localOwner('test');
    return loadFile(runner, caller, { objectName: 'Order', file: { name: 'orders.csv', read }, ...options });
  }
  return { ...app, runtime, load, acme: await app.create('Customer', { Name: 'Acme' }) };
}

function once(work) {
  let done;
  return () => {
    done ??= work();
    return done;
  };
}

/** Starts a call that has to wait for the load, and gives it the chance to get through if it wrongly can. */
async function start(call) {
  const started = { hasEnded: false };
  started.outcome = call
    .catch((error) => error)
    .finally(() => {
      started.hasEnded = true;
    });
  await Promise.race([started.outcome, sleep(400)]);
  return started;
}

onEachEngine('a load beside other writers', (engine) => {
  test('lets them write while it reads, and takes its ids and numbers after theirs', async () => {
    const app = await shop(engine);
    const [old, tag] = [await app.create('Order', { Code: 'old' }), await app.create('Tag', { Label: 'red' })];
    const file = '$type,Code,Parent code,Tags,Hours\nOrder,a,c,red,\nRush,b,a,,4\nOrder,c,old,red,\n';
    const { call } = await app.load(file, {
      async afterReading() {
        await app.create('Order', { Code: 'between' });
        expect(await app.column('Order', 'Code')).toEqual(['old', 'between']);
      },
    });
    await app.create('Order', { Code: 'later' });

    const { records } = await app.query('Order');
    const [, , a, b, c] = records;
    expect(records.map(({ Code, No, Order_Parent, Order_Tags }) => [Code, No, Order_Parent, Order_Tags])).toEqual([
      ['old', '100', null, []],
      ['between', '101', null, []],
      ['a', '102', c.id, [tag.id]],
      ['b', '104', a.id, []],
      ['c', '103', old.id, [tag.id]],
      ['later', '105', null, []],
    ]);
    expect(await app.get('Rush', b.id)).toMatchObject({ Code: 'b', Hours: 4 });
    const historyOf = async ({ id }) => (await app.call('query_audit', { call, recordId: id })).entries;
    expect(await historyOf(a)).toMatchObject([
      { tool: 'load', op: 'update', after: { Order_Parent: c.id } },
      { tool: 'load', op: 'create', after: { Code: 'a', No: a.No, Order_Tags: [tag.id] } },
    ]);
    expect((await historyOf(c)).at(-1).after).toMatchObject({ No: c.No, Order_Parent: old.id });
    await app.call('restore_records', { call });
    expect(await app.column('Order', 'Code')).toEqual(['old', 'between', 'later']);
  });

  test('uses up no number if it is a dry run or is refused, even while they take some', async () => {
    const app = await shop(engine);
    const afterReading = () => app.create('Order');
    await app.load(ORDERS, { afterReading, dryRun: true });
    await refusal(app.load(`${ORDERS}a,Acme\n`, { afterReading }));
    await app.create('Order');
    expect(await app.column('Order', 'No')).toEqual(['100', '101', '102']);
  });

  test.each([[[]], [['old']]])(
    'names the lines of values that its file repeats, beside the records %j',
    async (codes) => {
      const app = await shop(engine);
      for (const Code of codes) await app.create('Order', { Code });
      const rows = Array.from({ length: 700 }, (_, n) => `c${n % 699}\n`).join('');
      for (const dryRun of [true, false]) {
        const { diagnostics } = await refusal(app.load(`Code\n${rows}c5\n`, { dryRun }));
        expect(diagnostics).toMatchObject(
          [701, 702].map((line) => ({ line, message: expect.stringMatching(/unique/) })),
        );
      }
      expect(await app.column('Order', 'Code')).toEqual(codes);
    },
  );

  test('is refused, with the line, if they take one of its unique values', async () => {
    const app = await shop(engine);
    const { diagnostics } = await refusal(
      app.load(ORDERS, { afterReading: once(() => app.create('Order', { Code: 'b' })) }),
    );
    expect(diagnostics).toMatchObject([{ line: 3, column: 1, message: expect.stringMatching(/must be unique/) }]);
    expect(await app.column('Order', 'Code')).toEqual(['b']);
  });

  test('is refused, with the line, if they delete a record that it points at', async () => {
    const app = await shop(engine);
    const { diagnostics } = await refusal(
      app.load(ORDERS, { afterReading: once(() => app.delete('Customer', app.acme.id)) }),
    );
    expect(diagnostics[0]).toMatchObject({ line: 2, column: 2, message: expect.stringMatching(/points at no record/) });
    expect(await app.column('Order', 'Code')).toEqual([]);
  });

  test('keeps them out after it has had to start again twice', async () => {
    const app = await shop(engine);
    let [customer, passes, blocked] = [app.acme, 0];
    await app.load(ORDERS, {
      async afterReading() {
        if (++passes > 2) {
          blocked = await start(app.delete('Customer', customer.id));
          return;
        }
        await app.delete('Customer', customer.id);
        customer = await app.create('Customer', { Name: 'Acme' });
      },
    });
    expect([passes, (await blocked.outcome).code]).toEqual([3, 'DELETE_PREVENTED']);
    expect(await app.column('Order', 'Order_Customer')).toEqual([customer.id, customer.id]);
  });

  test('lets them write beside a user whose rule reads only the new record', async () => {
    const app = await shop(engine);
    const sam = await app.user('sam', ['Seller']);
    await app.load(ORDERS, { as: 'sam', afterReading: () => app.create('Order') });
    expect(await sam.column('Order', 'Code')).toEqual(['a', 'b']);
  });

  test.each([
    ['block its user', (app, { id }) => app.update('System.User', id, { Blocked: true }), /blocked/],
    ['take a role from its user', (app, { id }) => app.update('System.User', id, { UserRoles: [] }), /Order/],
    ['hide a record that it points at', (app) => app.update('Customer', app.acme.id, { Closed: true }), /no record/],
  ])('is refused if they %s', async (_, revoke, reason) => {
    const app = await shop(engine);
    await app.user('sam', ['Seller']);
    const [sam] = (await app.query('System.User')).records;
    // On PostgreSQL they can do it as late as during the copy.
    const step = engine === postgres ? 'beforeCommit' : 'afterReading';
    const { message, diagnostics } = await refusal(
      app.load(ORDERS, { as: 'sam', [step]: once(() => revoke(app, sam)) }),
    );
    expect(diagnostics?.[0]?.message ?? message).toMatch(reason);
    expect(await app.column('Order', 'Code')).toEqual([]);
  });

  test('leaves the planner with statistics, in a process that goes on', async () => {
    const app = await shop(engine);
    await app.load(`Label\n${Array.from({ length: 25_000 }, (_, n) => `t${n}\n`).join('')}`, { objectName: 'Tag' });
    const tables =
      engine === postgres ? 'tablename FROM pg_stats WHERE schemaname = current_schema()' : 'tbl FROM sqlite_stat1';
    expect((await app.runtime.database.query(raw(`SELECT ${tables}`))).flat()).toContain('s$tag');
  });

  test('keeps the indexes of a table that it more than doubles, and is refused by a unique one', async () => {
    const app = await shop(engine);
    const listing =
      engine === postgres ? 'indexdef FROM pg_indexes WHERE schemaname = current_schema()' : 'sql FROM sqlite_schema';
    const definitions = async () =>
      (await app.runtime.database.query(raw(`SELECT ${listing} ORDER BY 1`)))
        .flat()
        .filter((text) => /INDEX/.test(text));
    const before = await definitions();
    const file = `Label\n${Array.from({ length: 10_000 }, (_, n) => `t${n}\n`).join('')}`;
    const afterReading = once(() => app.create('Tag', { Label: 't7' }));
    const { diagnostics } = await refusal(app.load(file, { objectName: 'Tag', afterReading }));
    expect(diagnostics).toMatchObject([{ line: 9, message: expect.stringMatching(/must be unique/) }]);
    expect(await app.column('Tag', 'Label')).toEqual(['t7']);
    expect(await app.load(file.replace('t7\n', 'u7\n'), { objectName: 'Tag' })).toMatchObject({ created: 10_000 });
    expect(await definitions()).toEqual(before);
  });

  test('does not let them change what a rule has read', async () => {
    const app = await shop(engine);
    await app.user('cleo', ['Clerk']);
    let closing;
    await app.load(ORDERS, {
      as: 'cleo',
      async afterReading() {
        closing = await start(app.update('Customer', app.acme.id, { Closed: true }));
        expect(closing.hasEnded).toBe(false);
      },
    });
    expect(await closing.outcome).toMatchObject({ record: { Closed: true } });
  });

  test('does not give an id to two records when another load brings its own', async () => {
    const app = await shop(engine);
    const next = Number(app.acme.id) + 1;
    await app.load(ORDERS, { afterReading: () => app.load(`id,Label\n${next},red\n`, { objectName: 'Tag' }) });
    const ids = [...(await app.column('Tag', 'id')), ...(await app.column('Order', 'id'))];
    expect(ids).toEqual([next, next + 1, next + 2].map(String));
  });

  test('is checked against a change of the model, or makes the change wait, while they go on', async () => {
    const app = await shop(engine);
    let change;
    await app.load(ORDERS, {
      afterReading: once(async () => {
        change = await start(app.apply('alter entity S.Order add attribute Rank: Integer default 7;'));
        await app.create('Order', { Code: 'between' });
        if (engine === postgres) expect(change.hasEnded).toBe(false);
        else await change.outcome;
      }),
    });
    await change.outcome;
    expect(await app.column('Order', 'Rank')).toEqual([7, 7, 7]);
  });

  if (engine !== postgres) {
    test('goes on without temporary tables if their disk is full', async () => {
      const app = await shop(engine);
      expect(await app.load(ORDERS, { stagingSetup: 'PRAGMA temp.max_page_count = 2' })).toMatchObject({ created: 2 });
      expect(await app.column('Order', 'Code')).toEqual(['a', 'b']);
    });
    return;
  }

  test('lets them write during its copy, and holds back only those that need the same rows', async () => {
    const app = await shop(engine);
    let [deletion, duplicate, withIds] = [];
    await app.load(ORDERS, {
      async beforeCommit() {
        deletion = await start(app.delete('Customer', app.acme.id));
        duplicate = await start(app.create('Order', { Code: 'a' }));
        withIds = await start(app.load(`id,Label\n${Number(app.acme.id) + 1},red\n`, { objectName: 'Tag' }));
        await app.create('Order', { Code: 'between' });
        await app.update('Customer', app.acme.id, { Closed: true });
        expect([deletion, duplicate, withIds].map(({ hasEnded }) => hasEnded)).toEqual([false, false, false]);
      },
    });
    expect((await deletion.outcome).code).toBe('DELETE_PREVENTED');
    expect((await duplicate.outcome).code).toBe('DUPLICATE_VALUE');
    expect((await withIds.outcome).warnings).toMatchObject([{ message: expect.stringMatching(/another object/) }]);
    expect(await app.column('Order', 'Code')).toEqual(['a', 'b', 'between']);
  });
});
