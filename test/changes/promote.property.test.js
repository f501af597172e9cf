import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ModelwrightError } from '../../src/index.ts';
import { newApp, withoutVersions } from '../support/app.js';
import { onEachEngine, sqlite } from '../support/engines.js';
import { cloneOf, withHistory } from './clones.js';

// Few names, so that they are often made again.
const NAMES = ['A', 'B', 'C', 'D'];
const pick = (items, n) => items[n % items.length];

/** Each makes a script from an attribute that exists, a second one and a free name. Every value is a whole number. */
const SCRIPTS = [
  ({ free }, n) => `alter entity M.Item add attribute ${free}: Long default ${n};`,
  ({ one }) => `alter entity M.Item drop attribute ${one};`,
  ({ one, free }) => `alter entity M.Item rename attribute ${one} to ${free};`,
  ({ one }, n) => `alter entity M.Item modify attribute ${one}: ${pick(['Long', 'Decimal'], n)} not null default ${n};`,
  ({ one }, n) => `update M.Item set ${one} = $currentObject/${one} + ${n} where [${one} > 3];`,
  ({ one, other }) => `update M.Item set ${one} = round($currentObject/${other}) where [${other} != empty];`,
  ({ one, free }) => `alter entity M.Item add attribute ${free}: Long;
    update M.Item set ${free} = round($currentObject/${one}) * 2 where [${one} != empty];
    alter entity M.Item drop attribute ${one};`,
  ({ one }, n) => `create microflow M.Once () begin
      retrieve $Small from M.Item where [${one} = 1]; delete $Small;
      create M.Item (${one} = ${n}) commit;
    end;
    call microflow M.Once(); drop microflow M.Once;`,
  ({ one }, n) => `create or modify module role M.R${n % 2}; grant M.R${n % 2} on M.Item (read (${one}));`,
  (_, n) => `create or modify enumeration M.Kind (K${n});`,
];

async function namesIn(app, n) {
  const [text] = await app.mdl('describe entity M.Item;');
  const held = NAMES.filter((name) => text.includes(` ${name}: `));
  const free = NAMES.filter((name) => !held.includes(name));
  return { one: pick(held, n), other: pick(held, n + 1), free: pick(free, n) };
}

const recordsOf = async (app) => withoutVersions((await app.query('Item')).records).map(({ id, ...values }) => values);

const orRefused = (work) =>
  work.catch((error) => {
    if (!(error instanceof ModelwrightError)) throw error;
    return null;
  });

const [PROMOTE, REVERT] = [SCRIPTS.length, SCRIPTS.length + 1];
const KINDS = [...SCRIPTS.keys(), PROMOTE, REVERT, REVERT];

/** Each kind of action comes once in a run, so that a single run is worth its time. */
const actions = fc
  .tuple(
    fc.shuffledSubarray(KINDS, { minLength: KINDS.length }),
    fc.array(fc.nat(9), { minLength: KINDS.length, maxLength: KINDS.length }),
  )
  .map(([kinds, numbers]) => kinds.map((kind, at) => ({ kind, n: numbers[at] })));

onEachEngine('promoting random changes', (engine) => {
  test('gives the model and the records of applying them directly, and its revert gives every value back', async () => {
    let promotions = 0;
    const property = fc.asyncProperty(actions, async (steps) => {
      const live = withHistory(await newApp(engine, 'create entity M.Item (A: Long, B: Long);'));
      await live.create('Item', { A: 5, B: 6 });
      const clone = await cloneOf(live, sqlite);
      for (const data of [{ A: 1, B: 7 }, { A: 8 }, { B: 1 }]) await live.create('Item', data);
      const direct = await cloneOf(live, sqlite);

      const promoteAndCompare = async () => {
        const before = [await live.documents(), await recordsOf(live)];
        const { change } = await live.promote(clone);
        const after = [await direct.documents(), await recordsOf(direct)];
        expect([await live.documents(), await recordsOf(live)]).toEqual(after);
        if (change === null) return;
        promotions++;
        const back = await live.revert(change);
        expect([await live.documents(), await recordsOf(live)]).toEqual(before);
        if (back !== null) await live.revert(back);
        expect([await live.documents(), await recordsOf(live)]).toEqual(after);
      };

      let last;
      for (const { kind, n } of steps) {
        const script = SCRIPTS[kind]?.(await namesIn(clone, n), n);
        if (kind === PROMOTE) await promoteAndCompare();
        else if (kind === REVERT && last) last = [await clone.revert(last[0]), await direct.revert(last[1])];
        else if (script && !script.includes('undefined')) {
          // What the larger set of records refuses is not made on the clone either.
          const change = await orRefused(direct.change(script));
          if (change !== null) last = [await clone.change(script), change];
        }
        if (last?.includes(null)) last = undefined;
      }
      await promoteAndCompare();
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? (engine === sqlite ? 20 : 21)),
      numRuns: Number(process.env.RUNS ?? 1),
      endOnFailure: true,
    });
    expect(promotions).toBeGreaterThan(1);
  });
});
