import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listPolicies, runModel } from '../../src/gnn/engine/run.ts';
import { Random } from '../../src/gnn/random.ts';
import { normalized, toNested } from '../../src/gnn/tensor.ts';
import { advance, oracleStep, range } from './oracle.js';
import { checked, example, expectClose, modelOf } from './support.js';

const run = (text, options) => runModel(checked(text), options);
const mean = (values) => values.reduce((a, b) => a + b) / values.length;

/** Factors differ in size, so that sizes tell the dependencies. Half of the tensors are mostly zeros. */
function randomModel(seed) {
  const random = new Random(seed);
  const below = (count) => Math.floor(random.uniform() * count);
  const distributions = (...shape) => {
    const density = below(2) ? 1 : 0.2;
    const data = new Float64Array(shape.reduce((a, b) => a * b)).map(() =>
      random.uniform() < density ? random.uniform() : 0,
    );
    return toNested(normalized({ shape, data }));
  };
  const sizes = [[9], [3, 2], [2, 4, 3]][below(3)];
  const dependencies = range(1 + below(3)).map(() =>
    range(sizes.length).filter((factor, _, all) => below(2) || factor === all.length - 1),
  );
  const A = dependencies.map((factors) => distributions(2 + below(5), ...factors.map((factor) => sizes[factor])));
  return {
    A,
    B: sizes.map((size) => distributions(size, size, 1 + below(2))),
    C: A.map((rows) => rows.map(() => random.normal())),
    D: sizes.map((size) => distributions(size)),
    dependencies,
  };
}

test('random models give the numbers of the formulas', () => {
  const holds = fc.property(fc.nat(), fc.integer({ min: 1, max: 3 }), (seed, policyLength) => {
    const model = randomModel(seed);
    const suffixes = { A: 'm', B: 'f', C: 'm', D: 'f' };
    const values = Object.entries(suffixes).flatMap(([letter, suffix]) =>
      model[letter].map((tensor, index) => [`${letter}_${suffix}${index}`, tensor]),
    );
    const text = modelOf(Object.fromEntries(values), { ModelParameters: 'b_tensor_order: next_prev_action' });
    const planning = { policyLength, gamma: 3 };
    const result = run(text, { steps: 2, seed, ...planning });
    let prior = model.D;
    for (const step of result.steps) {
      const expected = oracleStep(model, prior, step.observation, planning);
      expectClose(step, expected, 1e-8);
      expect(step.action).toEqual(
        listPolicies(result)[step.policyPosterior.indexOf(Math.max(...step.policyPosterior))][0],
      );
      prior = advance(model, expected.posterior, step.action);
    }
  });
  fc.assert(holds, { seed: 8, numRuns: 40 });
});

test('the courier phones before it drives, and then drives to the right door', () => {
  const actions = (news) =>
    run(example('courier'), {
      observations: [
        [0, 0],
        [1, news],
      ],
    }).steps.map(({ action }) => action[0]);
  expect([actions(1), actions(2)]).toEqual([
    [0, 1],
    [0, 2],
  ]);
});

test('a hidden Markov model is the forward algorithm', () => {
  const { steps } = run(modelOf({ A: '((0.9,0.2),(0.1,0.8))', B: '((0.7,0.4),(0.3,0.6))', D: '(0.5,0.5)' }), {
    observations: [[0], [1]],
  });
  const forward = [0.1 * (0.7 * 0.45 + 0.4 * 0.1), 0.8 * (0.3 * 0.45 + 0.6 * 0.1)];
  const evidence = forward[0] + forward[1];
  expectClose(steps[1].posterior, [forward.map((value) => value / evidence)]);
  expectClose(steps[0].variationalFreeEnergy + steps[1].variationalFreeEnergy, -Math.log(evidence));
});

describe('habits', () => {
  const text = (E) => modelOf({ A: '((1,0),(0,1))', B: '(((1,0),(0,1)),((1,0),(0,1)))', D: '(1,0)', E });
  const first = (E, options) => run(text(E), { observations: [[0]], ...options }).steps[0];

  test('over actions apply at each step, and over policies set their length', () => {
    expectClose(first('(0.25,0.75)', { policyLength: 2 }).policyPosterior, [1 / 16, 3 / 16, 3 / 16, 9 / 16]);
    expectClose(first('(0.1,0.2,0.4,0.3)'), { policyPosterior: [0.1, 0.2, 0.4, 0.3], action: [1] });
    expect(() => first('(0.1,0.2,0.4,0.3)', { policyLength: 3 })).toThrow('E has 4 values');
  });

  test('a tie goes to the lowest action and is reported; so is an impossible observation', () => {
    expect(first('(0.5,0.5)')).toMatchObject({ action: [0], tiedActions: [[0], [1]] });
    expect(first('(0.5,0.5)').impossibleObservation).toBeUndefined();
    expect(first('(0.5,0.5)', { observations: [[1]] }).impossibleObservation).toBe(true);
  });
});

test('a seed fixes a simulation, whose world follows the model', () => {
  const text = modelOf({ A: '((0.9,0.2),(0.1,0.8))', B: '((0.7,0.4),(0.3,0.6))' });
  const { steps } = run(text, { steps: 5000, seed: 1 });
  expect(run(text, { steps: 50, seed: 1 }).steps).toEqual(steps.slice(0, 50));
  expect(run(text, { steps: 50, seed: 2 }).steps).not.toEqual(steps.slice(0, 50));
  expectClose(mean(steps.map(({ state }) => state[0])), 3 / 7, 0.03);
  expectClose(mean(steps.filter(({ state }) => state[0] === 1).map(({ observation }) => observation[0])), 0.8, 0.03);
});

test('Dirichlet counts learn the true A and B', () => {
  const flip = run(
    modelOf({ A: '((0.9,0.3),(0.1,0.7))', B: '((0,1),(1,0))', D: '(1,0)', dirichlet_A: '((1,1),(1,1))' }),
    { steps: 2000 },
  );
  expectClose(
    flip.learnedCounts.A,
    [
      [901, 301],
      [101, 701],
    ],
    45,
  );
  const seen = run(modelOf({ A: '((1,0),(0,1))', B: '((0.7,0.4),(0.3,0.6))', pB: '((1,1),(1,1))' }), {
    observations: [[0], [1], [1], [1]],
  });
  expectClose(seen.learnedCounts.B, [
    [[1], [1]],
    [[2], [3]],
  ]);
  expectClose(seen.steps[3].prior, [[1 / 3, 2 / 3]]);
});

describe('the Kalman filter', () => {
  test('agrees with conditioning a joint Gaussian by hand', () => {
    // Two measurements of one still state with prior N(0, 4), each with variance 1.
    const text = modelOf({ F: '1', H: '1', Q: '0', R: '1', prior_mean: '0', prior_cov: '4' });
    const [first, second] = run(text, { observations: [[1], [3]] }).steps;
    expectClose(second.posterior, { mean: [16 / 9], covariance: [[4 / 9]] });
    const misfit = (5 * 1 - 2 * 4 * 3 + 5 * 9) / 9;
    expectClose(
      first.variationalFreeEnergy + second.variationalFreeEnergy,
      Math.log(2 * Math.PI) + (Math.log(9) + misfit) / 2,
    );
  });

  test('is as wrong as it believes itself to be', () => {
    const text = modelOf({
      F: '((0.9,0.3),(-0.2,0.8))',
      H: '((1,0.5),(0.2,1))',
      Q: '((0.2,0.1),(0.1,0.3))',
      R: '((1,0.6),(0.6,2))',
    });
    const { steps } = run(text, { steps: 6000, seed: 3 });
    const error = (step, axis) => step.state[axis] - step.posterior.mean[axis];
    const measured = range(2).map((row) =>
      range(2).map((column) => mean(steps.map((step) => error(step, row) * error(step, column)))),
    );
    expectClose(measured, steps.at(-1).posterior.covariance, 0.04);
  });

  test('runs by default where there is a discrete stand-in too', () => {
    const text = example('greenhouse').replace(
      'C={',
      'F=((1,0),(0,1))\nH=((1,0),(0,1))\nQ=((1,0),(0,1))\nR=((1,0),(0,1))\nC={',
    );
    const engines = [{}, { observations: [[0.5, 1]] }, { observations: [[1]] }, { part: 'discrete' }].map(
      (options) => run(text, options).engine,
    );
    expect(engines).toEqual(['kalman', 'kalman', 'discrete', 'discrete']);
  });
});

test('a faulty model is refused unless it is normalised, which is then said', () => {
  const text = modelOf({ A: '((2,1),(2,3))', D: '(0.5,0.5)' });
  expect(() => run(text)).toThrow('has 1 error. Each column of A');
  const { steps, notes } = run(text, { normalize: true, observations: [[0]] });
  expectClose(steps[0].posterior, [[2 / 3, 1 / 3]]);
  expect(notes).toEqual([expect.stringContaining('no B'), expect.stringContaining('Normalised: Each column of A')]);
  expect(() => run(modelOf({ A: '((2,1),(-1,0))' }), { normalize: true })).toThrow('cannot run. A holds -1');
});

test.each([
  [{ policyLength: 30 }, '2 actions and a policy length of 30 make 1073741824 policies'],
  [{ policyLength: 16, steps: 1000 }, 'The run would take about'],
  [{ observations: [[0], [3]] }, 'observations[1][0] is 3, but must be a whole number from 0 to 2'],
  [{ observations: [[0, 1]] }, 'observations[0] has 2 values, but needs 1'],
  [{ observations: [[0]], steps: 4 }, 'not both'],
  [{ steps: 2, actions: [[0], [2]] }, 'actions[1][0] is 2'],
  [{ gamma: 1e308, policyLength: 4 }, 'overflow'],
])('%j is refused', (options, message) => {
  expect(() => run(example('greenhouse'), options)).toThrow(message);
});
