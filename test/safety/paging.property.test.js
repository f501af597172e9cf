import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newApp } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const { SEED = 1, RUNS = 40 } = process.env;

const MODEL = `
create enumeration P.Colour (Red, Green, Blue);
create entity P.Base (I: Integer, S: String(unlimited)) index (I);
create entity P.Row extends P.Base (L: Long, D: Decimal, B: Boolean, T: DateTime, E: Enumeration(P.Colour), Secret: Decimal);
create association P.Row_Base from P.Row to P.Base;
create view entity P.Mirror (I: Integer, S: String(unlimited), D: Decimal) as (select r.I as I, r.S as S, r.D as D from P.Row as r);
create view entity P.Sorted (I: Integer, S: String(unlimited), D: Decimal) as (
  select r.I as I, r.S as S, r.D as D from P.Row as r order by D desc limit 100
);
create module role P.Reader; create user role Reader (P.Reader);
grant read (I, S, L, D, B, T, E) on entity P.Row to P.Reader where [I != 2];
grant read * on entity P.Row to P.Reader where [B];`;

const LONG = '🙂'.repeat(100);
const DECIMALS = [null, '-10', '-9.5', '0', '0.00000001', '9.5', '10', '99999999999999999999.99999999'];
const VALUES = {
  I: [null, -1, 0, 2, 10],
  S: [null, '', 'a', 'B', '"\\', '\uFFFD', LONG, `${LONG}a`, `${LONG}b`, `${LONG}\u{10FFFF}x`, `a${LONG}`, `b${LONG}`],
  L: [null, '-9223372036854775808', '9', '9007199254740992', '9007199254740993'],
  D: DECIMALS,
  B: [true, false],
  T: [null, '0001-01-01T00:00:00.000Z', '2026-01-01T00:00:00.001Z', '2026-01-01T00:00:00.002Z'],
  E: [null, 'Red', 'Green', 'Blue'],
  Secret: DECIMALS,
};
const FIELDS = Object.keys(VALUES);

const valuesOf = (values, options) =>
  fc.record(Object.fromEntries(Object.entries(values).map(([name, all]) => [name, fc.constantFrom(...all)])), options);
const orderBy = (fields) =>
  fc.array(fc.record({ field: fc.constantFrom(...fields), order: fc.constantFrom('asc', 'desc') }), { maxLength: 3 });
const where = fc.constantFrom(undefined, { I: { $ne: 0 } }, { $or: [{ D: { $gt: 0 } }, { S: null }] });
const limit = fc.integer({ min: 1, max: 9 });

async function filled(engine) {
  const app = await newApp(engine, MODEL);
  const targets = [null, (await app.create('Base')).id, (await app.create('Base')).id];
  const rows = fc.sample(valuesOf({ ...VALUES, Row_Base: targets }), { seed: Number(SEED), numRuns: 24 });
  await app.call('batch_records', { operations: rows.map((data) => ({ op: 'create', objectName: 'Row', data })) });
  return { app, targets, reader: await app.user('ann', ['Reader']) };
}

/** The pages, joined, and the reply of one call for all. `between` runs after each page. */
async function pagedAndWhole(caller, tool, args, between) {
  const itemsOf = (reply) => reply.records ?? reply.rows;
  const whole = itemsOf(await caller.call(tool, { ...args, limit: 1000 }));
  const paged = [];
  let cursor;
  do {
    const reply = await caller.call(tool, { ...args, cursor });
    paged.push(...itemsOf(reply));
    expect(paged.length).toBeLessThanOrEqual(whole.length);
    await between?.();
    cursor = reply.nextCursor;
  } while (cursor);
  return [paged, whole];
}

const check = (arbitrary, predicate) =>
  fc.assert(fc.asyncProperty(arbitrary, predicate), { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true });

onEachEngine('Pages that follow a cursor', (engine) => {
  test('hold what one query holds', async () => {
    const { app, reader } = await filled(engine);
    const records = (caller, objectName, sortable) =>
      fc.tuple(
        fc.constant(caller),
        fc.constant('query_records'),
        fc.record({ objectName, where, limit, orderBy: orderBy(sortable), fields: fc.constantFrom(undefined, ['I']) }),
      );
    const groups = fc.uniqueArray(fc.constantFrom(...FIELDS), { minLength: 1, maxLength: 2 }).chain((groupBy) =>
      fc.record({
        objectName: fc.constant('Row'),
        where,
        limit,
        groupBy: fc.constant(groupBy),
        aggregations: fc.constant(
          [['count'], ['sum', 'D'], ['sum', 'I'], ['avg', 'Secret'], ['max', 'S']].map(([kind, field]) => ({
            function: kind,
            field,
          })),
        ),
        orderBy: orderBy([...groupBy, 'count', 'sum_D', 'sum_I', 'avg_Secret', 'max_S']),
      }),
    );
    const calls = [
      records(app, fc.constant('Row'), [...FIELDS, 'id', 'Row_Base']),
      records(reader, fc.constant('Row'), [...FIELDS, 'id']),
      records(app, fc.constantFrom('Base', 'Mirror', 'Sorted'), ['I', 'S', 'id']).filter(
        ([, , args]) => args.objectName !== 'Base' || !args.where?.$or,
      ),
      fc.tuple(fc.constantFrom(app, reader), fc.constant('aggregate_records'), groups),
    ];
    for (const call of calls) {
      await check(call, async ([caller, tool, args]) => {
        const [paged, whole] = await pagedAndWhole(caller, tool, args);
        expect(paged).toEqual(whole);
      });
    }
  }, 600_000);

  test('keep the order of the first page while any record is changed', async () => {
    const { app, targets } = await filled(engine);
    const ids = await app.column('Row', 'id');
    const change = fc.tuple(fc.constantFrom(...ids), valuesOf({ ...VALUES, Row_Base: targets }, { requiredKeys: [] }));
    const walks = fc.tuple(
      orderBy([...FIELDS, 'id', 'Row_Base']),
      fc.integer({ min: 3, max: 9 }),
      fc.infiniteStream(change),
    );
    await check(walks, async ([orderBy, limit, changes]) => {
      const args = { objectName: 'Row', orderBy, limit, fields: ['id'] };
      const [paged, whole] = await pagedAndWhole(app, 'query_records', args, () =>
        app.update('Row', ...changes.next().value),
      );
      expect(paged).toEqual(whole);
    });
  }, 600_000);

  test('give a limited user each record once, in the order of the first page, unless it is hidden on the way', async () => {
    const { app, reader } = await filled(engine);
    const ids = await app.column('Row', 'id');
    const change = fc.tuple(fc.constantFrom(...ids), valuesOf(VALUES, { requiredKeys: [] }));
    const walks = fc.tuple(orderBy(FIELDS), fc.integer({ min: 3, max: 9 }), fc.infiniteStream(change));
    await check(walks, async ([orderBy, limit, changes]) => {
      const visible = () => reader.column('Row', 'id', { orderBy, fields: ['id'] });
      let [lasting, paged, cursor] = [await visible(), [], undefined];
      do {
        const page = await reader.query('Row', { orderBy, limit, cursor, fields: ['id'] });
        [paged, cursor] = [[...paged, ...page.records.map(({ id }) => id)], page.nextCursor];
        await app.update('Row', ...changes.next().value);
        const now = await visible();
        lasting = lasting.filter((id) => now.includes(id));
      } while (cursor);
      expect(paged.filter((id) => lasting.includes(id))).toEqual(lasting);
      expect(new Set(paged).size).toBe(paged.length);
    });
  }, 600_000);
});
