import { describe, expect, test } from 'vitest';
import { runModel } from '../../src/gnn/engine/run.ts';
import { withOrderKeys } from '../../src/gnn/order-key.ts';
import { toNested } from '../../src/gnn/tensor.ts';
import { modelwright } from '../support/command.js';
import { checked, example, expectClose, modelOf } from './support.js';

const run = (text, options) => runModel(checked(text), options);
const [A, STAY_OR_SWAP] = ['((0.9,0.2),(0.1,0.8))', '(((1,0),(0,1)),((0,1),(1,0)))'];

describe('constructors', () => {
  const evaluated = (text) => {
    const { scope } = checked(
      modelOf({ x: text, p: '0.25', y: 'x' }, { StateSpaceBlock: 'x[2,2]', ModelParameters: 'n: 2' }),
    );
    return scope.tensor('x') && JSON.stringify(toNested(scope.tensor('x')));
  };

  test.each([
    ['identity(2,2,1)', '[[[1],[0]],[[0],[1]]]'],
    ['{np.eye(n)}', '[[1,0],[0,1]]'],
    ['identity', '[[1,0],[0,1]]'],
    ['uniform(4)', '[0.25,0.25,0.25,0.25]'],
    ['uniform()', '[[0.5,0.5],[0.5,0.5]]'],
    ['zeros((n, 1))', '[[0],[0]]'],
    ['np.ones(2) / 2', '[0.5,0.5]'],
    ['(1 - 2*p) * eye(2) + p', '[[0.75,0.25],[0.25,0.75]]'],
    ['{eye(2), ((0,1),(1,0))}', '[[[1,0],[0,1]],[[0,1],[1,0]]]'],
    ['(ln(1), -exp(0))', '[0,-1]'],
  ])('%s is evaluated', (text, json) => expect(evaluated(text)).toBe(json));

  test.each([
    'eye(T)',
    'uniform(0, 1)',
    'eye(2) * eye(2)',
    'eye(2) eye(2)',
    'ln(0)',
    'y',
    'process.exit(1)',
    'constructor',
  ])('%s is not', (text) => expect(evaluated(text)).toBeUndefined());

  test('the command runs a model whose B is constructed', async () => {
    const input = modelOf({ A, B: 'identity(2,2,1)' }, { StateSpaceBlock: 'A[2,2]\nB[2,2,1]', Connections: 'A-B' });
    expect((await modelwright(['gnn', 'run', '-', '--observations', '1,1'], { input })).stdout).toMatch(
      /0.889.*\n.*0.985/,
    );
    expect((await modelwright(['gnn', 'check', '-', '--strict'], { input })).status).toBe(0);
  });

  test('keep the declared order whatever the key says, and a list of them is a literal', () => {
    const transitionOf = (B) =>
      toNested(
        checked(modelOf({ A, B }, { ModelParameters: 'b_tensor_order: action_prev_next' })).discrete.model.factors[0]
          .transition,
      );
    const stays = (actions) =>
      [0, 1].map((next) => [0, 1].map((previous) => Array(actions).fill(Number(next === previous))));
    expect(['identity(2,2,2)', 'identity(3,2,2)', '(eye(2), eye(2))'].map(transitionOf)).toEqual([
      stays(2),
      stays(3),
      stays(2),
    ]);
    const text = modelOf({ A, B: 'identity(2,2,2)' });
    expect(withOrderKeys(text, [checked(text)])).toBe(text);
  });

  test('may give a habit as logarithms', () => {
    const { steps } = run(modelOf({ A: 'eye(2)', B: 'identity(2,2,2)', E: '(ln(1), ln(3))' }), { steps: 1 });
    expectClose(steps[0].policyPosterior, [0.25, 0.75]);
  });

  test('must fit their declarations and the limits', () => {
    expect(() => run(modelOf({ A: 'eye(3)' }, { StateSpaceBlock: 'A[2,2]' }))).toThrow('3×3, but is declared as 2×2');
    expect(() => run(modelOf({ A: 'eye(90000)' }))).toThrow('too many elements');
    expect(() => run(modelOf({ F: 'eye(90000)', H: '1', Q: '1', R: '1' }))).toThrow('too many elements');
    expect(() => run(modelOf({ A: `${'-'.repeat(50_000)}1` }))).toThrow('stays text');
  });
});

describe("a file's own settings", () => {
  const settingsOf = (sections, values, options) => run(modelOf({ A, B: STAY_OR_SWAP, ...values }, sections), options);

  test('steer its run, unless the call gives others', () => {
    const sections = { ModelParameters: 'planning_horizon: 2\npolicy_precision: 2', Time: 'ModelTimeHorizon=6' };
    expect(settingsOf(sections)).toMatchObject({ policyLength: 2, gamma: 2, steps: { length: 6 } });
    const given = { policyLength: 3, gamma: 5 };
    expect(settingsOf(sections, {}, { ...given, steps: 2 })).toMatchObject({ ...given, steps: { length: 2 } });
    expect(settingsOf({ Time: 'ModelTimeHorizon=T', ModelParameters: 'T: 4' }).steps).toHaveLength(4);
    expect(settingsOf({ Time: 'ModelTimeHorizon=Unbounded' }).steps).toHaveLength(20);
  });

  test('take γ as the precision only where the file says that it is one', () => {
    const gammaOf = (sections) => settingsOf(sections, { γ: '{(2.0)}' }).gamma;
    expect([
      gammaOf({ Connections: 'γ>π' }),
      gammaOf({ ActInfOntologyAnnotation: 'γ=PolicyPrecision' }),
      gammaOf({ StateSpaceBlock: 'γ[1] # The discount', Connections: 'γ>π' }),
      gammaOf({}),
    ]).toEqual([2, 2, 16, 16]);
  });

  test.each([
    ['policy_len: 1\nplanning_horizon: 3', {}, 1, 'planning_horizon is 3, but policy_len gives 1'],
    ['planning_horizon: 3', { E: 'uniform(4)' }, 2, 'planning_horizon is 3, but E gives 2'],
    ['planning_horizon: long', {}, 1, 'planning_horizon is not a usable number'],
  ])('%j says which one it follows', (ModelParameters, values, policyLength, note) => {
    expect(settingsOf({ ModelParameters }, values)).toMatchObject({
      policyLength,
      notes: expect.arrayContaining([expect.stringContaining(note)]),
    });
  });

  test('are named when they ask for too much', async () => {
    const input = example('greenhouse').replace('num_timesteps: 24', 'planning_horizon: 30');
    expect((await modelwright(['gnn', 'run', '-'], { input })).stderr).toContain('comes from planning_horizon');
  });
});

describe('the place of a factor', () => {
  const A_m = '(((0.9,0.9),(0.1,0.1)), ((0.1,0.1),(0.9,0.9)))';
  const first = (values, Connections) =>
    run(modelOf({ A_m, ...values }, { StateSpaceBlock: 's_weather[2]\ns_place[2]', Connections }), {
      observations: [[1]],
    });

  test('holds when the only B and the only D are not of one factor', () => {
    expectClose(first({ B_place: 'eye(2)', D_weather: '(0.9,0.1)' }, '').steps[0].posterior, [
      [0.5, 0.5],
      [0.5, 0.5],
    ]);
  });

  test.each(['A_m-s_weather', 's_weather>o_m'])('holds for a state with no tensor and only %s', (connection) => {
    expectClose(first({ B_place: 'eye(2)' }, connection).steps[0].posterior, [
      [0.1, 0.9],
      [0.5, 0.5],
    ]);
  });

  test('is stated where a connection lists the factors in another order', () => {
    expect(first({}, '(s_place, s_weather)>A_m').notes).toContainEqual(
      expect.stringContaining('depend on s_weather, s_place'),
    );
  });
});
