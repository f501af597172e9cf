import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runModel } from '../../src/gnn/engine/run.ts';
import { advance, oracleControl, oracleLevels, oracleStep } from './oracle.js';
import { partOf, randomControl, randomModel, tensorsOf } from './random-models.js';
import { checked, expectClose, modelOf } from './support.js';

const SEEDED = { seed: Number(process.env.SEED ?? 8), endOnFailure: true };
const forRandom = (kind, runs, steps, holds) =>
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const model = randomModel(kind, seed);
      holds(model, runModel(checked(model.text), { steps, seed }));
    }),
    { ...SEEDED, numRuns: Number(process.env.RUNS ?? runs) },
  );

test.each([
  ['factors', 80],
  ['agents', 40],
])('random %s, in any order and with tensors left out, give the numbers of the formulas', (kind, runs) => {
  forRandom(kind, runs, 3, ({ agents, planning }, run) => {
    const expected = agents.map((agent) => {
      const tensors = tensorsOf(agent);
      let prior = tensors.D;
      return partOf(run, agent).map((step) => {
        const { variationalFreeEnergy, expectedFreeEnergy, ...beliefs } = oracleStep(
          tensors,
          prior,
          step.observation,
          planning,
        );
        expectClose(step, beliefs, 1e-8);
        prior = advance(tensors, beliefs.posterior, step.action);
        return { variationalFreeEnergy, ofPolicy: (policy) => expectedFreeEnergy[step.ownPolicy(policy)] };
      });
    });
    for (const [at, step] of run.steps.entries()) {
      const overAgents = (value) => expected.reduce((total, steps) => total + value(steps[at]), 0);
      expectClose(
        step,
        {
          variationalFreeEnergy: overAgents((own) => own.variationalFreeEnergy),
          expectedFreeEnergy: step.expectedFreeEnergy.map((_, policy) => overAgents((own) => own.ofPolicy(policy))),
        },
        1e-8,
      );
    }
    expect(run.notes.filter((note) => /taken to depend|no part|not run/.test(note))).toEqual([]);
  });
});

test('random hierarchies give the beliefs of exact Bayes over all their levels', () => {
  forRandom('levels', 40, 11, (model, run) => {
    expectClose(run.steps, oracleLevels(tensorsOf(model), model.ratios, run.steps, model.planning), 1e-8);
    expect(run.modalities.map(({ name }) => name)).toEqual(['o_level1']);
  });
});

test('random controlled linear-Gaussian models give the beliefs and actions of the formulas', () => {
  const holds = fc.property(fc.nat(), (seed) => {
    const values = randomControl(seed);
    const { steps } = runModel(checked(modelOf(values)), { steps: 5, seed });
    expectClose(
      steps,
      oracleControl(
        values,
        steps.map(({ observation }) => observation),
      ),
      1e-8,
    );
  });
  fc.assert(holds, { ...SEEDED, numRuns: Number(process.env.RUNS ?? 60) });
});
