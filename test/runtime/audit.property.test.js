import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newApp, withoutVersions } from '../support/app.js';
import { onEachEngine } from '../support/engines.js';

const { SEED = 1, RUNS = 3 } = process.env;

const MODEL = `
create entity P.Node (Code: Integer unique, Amount: Decimal, No: AutoNumber, changedDate: AutoChangedDate);
create entity P.Leaf extends P.Node (Note: String(10));
create association P.Parent from P.Node to P.Node on delete cascade;
create association P.Twin from P.Node to P.Node owner Both;
create association P.Anchor from P.Leaf to P.Node on delete restrict;
create association P.Friends from P.Node to P.Node type ReferenceSet;`;

const pick = fc.nat(50);
const step = fc.record({
  op: fc.constantFrom('create', 'create', 'update', 'update', 'delete'),
  target: pick,
  data: fc.record(
    {
      Code: fc.option(fc.nat(30)),
      Amount: fc.integer({ min: -9, max: 9 }),
      Parent: pick,
      Twin: pick,
      Friends: fc.array(pick, { maxLength: 3 }),
    },
    { requiredKeys: [] },
  ),
});

function operationsOf(steps, existing) {
  const ids = [...existing];
  const id = (n) => ids[n % ids.length] ?? null;
  return steps.map(({ op, target, data: { Parent, Twin, Friends, ...values } }, index) => {
    const links = {
      Parent: Parent && id(Parent),
      Twin: Twin && id(Twin),
      Friends: Friends?.flatMap((n) => id(n) ?? []),
    };
    const data = { ...values, ...Object.fromEntries(Object.entries(links).filter(([, value]) => value !== 0)) };
    if (op === 'delete' && ids.length > 0)
      return { op, objectName: 'Node', recordId: ids.splice(target % ids.length, 1)[0] };
    if (op === 'update' && ids.length > 0) return { op, objectName: 'Node', recordId: id(target), data };
    const leaf = target % 3 === 0 && {
      objectName: 'Leaf',
      data: { ...data, Note: `n${target}`, Anchor: target % 2 ? id(target) : null },
    };
    ids.push(`{operation_${index}}`);
    return { op: 'create', objectName: 'Node', data, ...leaf };
  });
}

onEachEngine('taking calls back', (engine) => {
  test('newest first passes through every earlier state, and taking that back leads forward again', async () => {
    let restored = 0;
    const check = async (batches) => {
      const app = await newApp(engine, MODEL);
      const state = async () =>
        [(await app.query('Node')).records, (await app.query('Leaf')).records].map(withoutVersions);
      const [states, calls] = [[await state()], []];
      for (const steps of batches) {
        const operations = operationsOf(
          steps,
          states.at(-1)[0].map(({ id }) => id),
        );
        const refusable = ['DUPLICATE_VALUE', 'DELETE_PREVENTED', 'NOT_FOUND', 'VALIDATION_ERROR'];
        await app.call('batch_records', { operations }).catch(({ code }) => expect(refusable).toContain(code));
        const [last] = (await app.call('query_audit', { limit: 1 })).entries;
        if (last?.call === calls.at(-1)) expect(await state()).toEqual(states.at(-1));
        else states[calls.push(last.call)] = await state();
      }
      const restores = [];
      for (const [index, call] of [...calls.entries()].toReversed()) {
        restores[index] = (await app.call('restore_records', { call })).call;
        expect(await state()).toEqual(states[index]);
        restored++;
      }
      for (const [index, call] of restores.entries()) {
        await app.call('restore_records', { call });
        expect(await state()).toEqual(states[index + 1]);
      }
    };
    const batches = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 10, maxLength: 14 });
    await fc.assert(fc.asyncProperty(batches, check), {
      seed: Number(SEED),
      numRuns: Number(RUNS),
      endOnFailure: true,
    });
    expect(restored).toBeGreaterThan(3 * RUNS);
  }, 600_000);
});
