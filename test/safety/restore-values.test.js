import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newApp, refusal } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';

async function start(engine, attributes) {
  const app = await newApp(
    engine,
    `create enumeration M.E (Open, Done); create entity M.T (Name: String, ${attributes});`,
  );
  const change = async (text) => (await app.apply(text, { confirm: true })).change;
  const lastCall = async () => (await app.call('query_audit', { limit: 1 })).entries[0].call;
  return {
    ...app,
    change,
    lastCall,
    convert: (type) => change(`create or modify entity M.T (Name: String, A: ${type});`),
    revert: (number) => app.call('revert_change', { change: number, confirm: true }),
    restore: (call) => app.call('restore_records', { call }),
    remove: (id) => app.delete('T', id).then(lastCall),
    value: async (id) => (await app.get('T', id)).A,
  };
}

onEachEngine('a restore', (engine) => {
  test.each(['Boolean', 'Boolean default true'])('leaves empty what only a conversion to %s filled', async (type) => {
    const app = await start(engine, 'A: String');
    const [empty, early] = [await app.create('T'), await app.create('T')];
    const missedIt = await app.remove(early.id);
    const change = await app.convert(type);
    const late = await app.create('T');
    await app.restore(missedIt);
    expect(await app.value(early.id)).toBe(late.A);
    const calls = [await app.remove(empty.id), await app.remove(late.id)];
    await app.revert(change);
    for (const call of calls) await app.restore(call);
    expect(await app.column('T', 'A')).toEqual([null, null, String(late.A)]);
  });

  test('finds an original through a chain of conversions', async () => {
    const app = await start(engine, 'A: String');
    const { id } = await app.create('T', { A: '007' });
    const changes = [await app.convert('Integer'), await app.convert('String')];
    const call = await app.remove(id);
    for (const change of changes.reverse()) await app.revert(change);
    await app.restore(call);
    expect(await app.value(id)).toBe('007');
  });
});

test('a restored update leaves a value empty for the revert of a conversion to Boolean', async () => {
  const app = await start(sqlite, 'A: String');
  const { id } = await app.create('T');
  const call = await app.update('T', id, { A: 'true' }).then(app.lastCall);
  const change = await app.convert('Boolean');
  await app.restore(call);
  await app.revert(change);
  expect(await app.value(id)).toBe(null);
});

test('a restored record has no default where it was empty, and has it where it never had the attribute', async () => {
  const app = await start(sqlite, 'B: String');
  const tooEarly = await app.remove((await app.create('T')).id);
  await app.change("alter entity M.T add attribute A: String default 'x';");
  const emptied = await app.remove((await app.create('T', { A: null })).id);
  const dropped = await app.change('alter entity M.T drop attribute A;');
  const tooLate = await app.remove((await app.create('T')).id);
  for (const call of [tooEarly, emptied]) await app.restore(call);
  await app.revert(dropped);
  await app.restore(tooLate);
  expect(await app.column('T', 'A')).toEqual(['x', null, 'x']);
});

test('a value is converted for an attribute that was dropped since, or the restore is refused', async () => {
  const app = await start(sqlite, 'A: Decimal');
  const calls = [];
  for (const A of ['7', '7.5']) calls.push(await app.remove((await app.create('T', { A })).id));
  await app.convert('Integer');
  await app.convert('String');
  await app.convert('Integer');
  const dropped = await app.change('alter entity M.T drop attribute A;');
  await app.restore(calls[0]);
  expect((await refusal(app.restore(calls[1]))).message).toContain('no longer fits');
  await app.revert(dropped);
  expect(await app.column('T', 'A')).toEqual([7]);
});

const SAMPLES = {
  String: ['007', 'TRUE', 'false', 'open', '2026-03-04', '1.50'],
  Integer: [7],
  Long: ['7'],
  Decimal: ['7', '1.5'],
  Boolean: [true, false],
  'Boolean default true': [true, false],
  DateTime: ['2026-03-04T00:00:00.000Z'],
  'M.E': ['Open'],
  HashedString: [],
  Binary: [],
};
const TYPES = Object.keys(SAMPLES);
const valuesOf = (type) => (type.startsWith('Boolean') ? SAMPLES[type] : [null, ...SAMPLES[type]]);
const unlessRefused = (work) =>
  work.catch((error) => {
    if (error.code !== 'MIGRATION_REFUSED') throw error;
  });

test.each(TYPES)('every value of %s outlasts a conversion to any type, wherever the delete falls', async (from) => {
  const app = await start(sqlite, `A: ${from}`);
  let tried = 0;
  for (const A of valuesOf(from)) {
    const ids = [];
    for (let count = 0; count < 3; count++) ids.push((await app.create('T', { A })).id);
    const [stays, missesConversion, missesRevert] = ids;
    const original = await app.value(stays);
    for (const to of TYPES.filter((type) => type !== from)) {
      const early = await app.remove(missesConversion);
      const change = await unlessRefused(app.convert(to));
      await app.restore(early);
      if (!change) continue;
      expect(await app.value(missesConversion), `${A} as ${to}`).toBe(await app.value(stays));
      const late = await app.remove(missesRevert);
      await app.revert(change);
      await app.restore(late);
      expect(await Promise.all(ids.map(app.value)), `${A} back from ${to}`).toEqual([original, original, original]);
      tried++;
    }
    for (const id of ids) await app.delete('T', id);
  }
  expect(tried).toBeGreaterThan(0);
});

const KINDS = ['convert', 'convert', 'convert', 'revert', 'revert', 'redo', 'drop', 'toggle', 'toggle', 'toggle'];
const steps = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat(119)), { minLength: 24, maxLength: 24 });
const CHAINED = ['String', 'Boolean', 'String', 'Boolean default true', 'String', 'Integer', 'Decimal', 'M.E'];

onEachEngine('random conversions, drops, reverts, deletes and restores', (engine) => {
  test('end in the first value once every change is reverted', async () => {
    let [restores, depth] = [0, 0];
    const property = fc.asyncProperty(
      fc.constantFrom(null, null, '007', 'TRUE', 'open'),
      fc.noBias(steps),
      async (A, sequence) => {
        const app = await start(engine, 'A: String');
        const ids = [];
        for (let count = 0; count < 4; count++) ids.push((await app.create('T', { A })).id);
        // The first record is never deleted, so that no conversion goes through that the value does not fit.
        const [inForce, undone, deleted] = [[], [], new Map()];
        const revert = async () =>
          undone.push({ ...inForce.at(-1), change: (await app.revert(inForce.pop().change)).change });
        const restore = async (id) => {
          await app.restore(deleted.get(id));
          deleted.delete(id);
          restores++;
        };
        for (const [kind, n] of sequence) {
          const id = ids[1 + (n % 3)];
          if (kind === 'toggle')
            await (deleted.has(id) ? restore(id) : app.remove(id).then((call) => deleted.set(id, call)));
          else if (kind === 'revert' && inForce.length > 0) await revert();
          else if (kind === 'redo' && undone.length > 0)
            inForce.push({ ...undone.at(-1), change: (await app.revert(undone.pop().change)).change });
          else if (!inForce.at(-1)?.isDrop) {
            const isDrop = kind === 'drop';
            const change = await (isDrop
              ? app.change('alter entity M.T drop attribute A;')
              : unlessRefused(app.convert(CHAINED[n % CHAINED.length])));
            if (change) undone.splice(0, Infinity) && inForce.push({ change, isDrop });
          }
          depth = Math.max(depth, inForce.length);
        }
        while (inForce.length > 0) await revert();
        for (const id of [...deleted.keys()]) await restore(id);
        expect(await app.column('T', 'A')).toEqual([A, A, A, A]);
        await app.workspace.close();
      },
    );
    const { SEED = 1, RUNS = 8 } = process.env;
    await fc.assert(property, { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true });
    expect(restores).toBeGreaterThan(Number(RUNS));
    expect(depth).toBeGreaterThan(2);
  }, 0);
});
