import { describe, expect, test } from 'vitest';
import { runModel } from '../../src/gnn/engine/run.ts';
import { renderModel } from '../../src/gnn/render/render.ts';
import { decide } from '../../src/gnn/step.ts';
import { checked, expectClose, modelOf } from './support.js';

const run = (text, options) => runModel(checked(text), options);
const note = (text) => expect.arrayContaining([expect.stringContaining(text)]);
const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const [A, SWAP] = ['((0.9,0.2),(0.1,0.8))', '((0,1),(1,0))'];

describe('sensory precision', () => {
  // With a precision of 2, the second row of A becomes 0.01/0.82 and 0.64/0.68.
  const SHARPENED = 0.64 / 0.68 / (0.64 / 0.68 + 0.01 / 0.82);

  test.each([
    [{}, { ModelParameters: 'sensory_precision: 2' }, SHARPENED],
    [{ ω: '{(2.0)}' }, { Connections: 'ω>A' }, SHARPENED],
    [{ trust: '2' }, { ActInfOntologyAnnotation: 'trust=SensoryPrecision' }, SHARPENED],
    [{ ω: '0' }, { Connections: 'ω>A' }, 0.5],
    [{ ω: '2' }, { Connections: 'ω>B' }, 8 / 9],
  ])('%j with %j', (values, sections, belief) => {
    expectClose(run(modelOf({ A, ...values }, sections), { observations: [[1]] }).steps[0].posterior[0][1], belief);
  });

  test('leaves the simulated world as it is', () => {
    const seen = (ModelParameters) =>
      run(modelOf({ A }, { ModelParameters }), { steps: 50 }).steps.map((step) => step.observation);
    expect(seen('sensory_precision: 5000')).toEqual(seen(''));
  });

  test('without a number is said to be missing', () => {
    expect(run(modelOf({ A }, { StateSpaceBlock: 'ω[1]', Connections: 'ω>A' })).notes).toEqual(
      note('ω is not applied'),
    );
  });
});

describe('levels', () => {
  const values = { A_level1: A, B_level1: 'eye(2)', A_level2: 'eye(2)', B_level2: SWAP, D_level2: '(1,0)' };
  const coupled = { Connections: 'A_level2>D_level1', ModelParameters: 'timescale_ratio: 3' };

  test('of a simulated world move on their own clocks, and the upper one starts the lower', () => {
    const states = run(modelOf(values, coupled), { steps: 7 }).steps.map(({ state }) => state.join(''));
    expect(states).toEqual(['00', '00', '00', '11', '11', '11', '00']);
  });

  test.each([
    [{}, { Connections: '' }, 'No connection leads from an upper'],
    [{}, { Connections: 's_level2>o_level1' }, 'No connection leads from an upper'],
    [{}, { ModelParameters: '' }, 'timescale_ratio must say'],
    [{ A_level2: 'uniform(3,2)' }, {}, 'A_level2 has 3 outcomes, but s_level1 has 2 states'],
    [{}, { Connections: 'A_level2>D_level1\nA_level1>D_level2' }, 'form a circle'],
    [{ pA_level1: 'ones(2,2)' }, {}, 'coupled levels do not learn'],
  ])('with %j and %j run side by side, and say why', (more, sections, reason) => {
    const { notes, modalities } = run(modelOf({ ...values, ...more }, { ...coupled, ...sections }));
    expect([notes, modalities.length]).toEqual([note(reason), 2]);
  });

  test('name a connection that has no numbers', () => {
    const text = modelOf(values, { ...coupled, Connections: 'A_level2>D_level1\ns_level2>C_level1' });
    expect(run(text).notes).toEqual(note('numbers: s_level2 to C_level1.'));
  });

  test("run side by side where the upper level's outcome is given, and in gnn.step and RxInfer", () => {
    const model = checked(modelOf(values, coupled));
    const { steps, notes } = runModel(model, { observations: [[1, 0]] });
    expectClose(steps[0].posterior[0], [1 / 9, 8 / 9]);
    for (const said of [
      notes,
      decide(model, { observation: [1, 0] }).notes,
      renderModel(model, 'm', 'rxinfer', {}).notes,
    ])
      expect(said).toEqual(note('side by side'));
  });
});

describe('agents', () => {
  const seeing = { A_agent1: A, A_agent2: A };

  test('that share a state each believe only what they see', () => {
    const { factors, steps } = run(modelOf({ ...seeing, B: 'eye(2)' }), { observations: [[1, 0]], actions: [[0]] });
    expect(factors.map(({ name }) => name)).toEqual(['s (agent 1)', 's (agent 2)']);
    expectClose(steps[0].posterior, [
      [1 / 9, 8 / 9],
      [9 / 11, 2 / 11],
    ]);
  });

  test('move the world by their joint action, which may have an axis for each', () => {
    // The lamp is on next only if the first agent chooses 1 and the second 0.
    const [on, off] = ['((0,0),(1,0))', '((1,1),(0,1))'];
    const text = modelOf(
      { ...seeing, B_lamp: `((${off},${off}),(${on},${on}))`, D_lamp: '(1,0)' },
      { StateSpaceBlock: 'u2[2]\nu1[2]', Connections: '(u1, u2)>B_lamp' },
    );
    const actions = [
      [1, 0],
      [0, 1],
      [1, 1],
      [0, 0],
    ];
    expect(run(text, { actions }).steps.map(({ state }) => state.join(''))).toEqual(['00', '11', '00', '00']);
  });

  const own = { ...seeing, B_agent1: 'eye(2)', B_agent2: 'eye(2)' };

  test("see each other's states through a joint state", () => {
    const text = modelOf({ ...own, A_joint: '((1,1,0,0),(0,0,1,1))' }, { StateSpaceBlock: 's_joint[4]' });
    const { factors, steps } = run(text, { observations: [[0, 0, 1]] });
    expect(factors.map(({ name }, at) => `${name} ${steps[0].posterior[at][1].toFixed(2)}`)).toEqual([
      's_agent1 (agent 1) 1.00',
      's_agent2 (agent 2) 0.18',
      's_agent1 (agent 2) 1.00',
      's_agent2 (agent 1) 0.50',
    ]);
  });

  test.each([
    [
      own,
      { StateSpaceBlock: 's_joint[4]', Connections: '(u1, u2)>s_joint' },
      's_joint is shared by the agents, but is not run. It needs B_joint',
    ],
    [own, { Connections: '(s_agent1, s_agent2)>A_agent1' }, 'no axis for the state: s_agent2 to A_agent1.'],
    [own, { Connections: 'u2>o_agent1' }, 'numbers: u2 to o_agent1.'],
    [{ ...seeing, B: 'identity(2,2,3)' }, {}, 'does not say who chooses among the 3 actions of B'],
    [{ A, nr_agents: '3' }, {}, 'Only one agent is run'],
  ])('say what is missing: %#', (values, sections, missing) => {
    expect(run(modelOf(values, sections)).notes).toEqual(note(missing));
  });
});

describe('actions of a linear-Gaussian model', () => {
  const cart = { F: '((1,0.5),(0,0.9))', H: '(1,0)', Q: '0.01*eye(2)', R: '0.1', G: '(0.25,1)' };

  test('shift the beliefs by exactly what they shift the state', () => {
    const actions = [[1], [-2], [0.5], [0]];
    const [pushed, still] = [{ actions }, { steps: 4 }].map((options) => run(modelOf(cart), options).steps);
    let shift = [0, 0];
    for (const [at, [u]] of actions.entries()) {
      const shifted = (values) => values.map((value, axis) => value + shift[axis]);
      const { state, posterior, variationalFreeEnergy } = still[at];
      expectClose(pushed[at], {
        state: shifted(state),
        posterior: { ...posterior, mean: shifted(posterior.mean) },
        variationalFreeEnergy,
      });
      shift = [shift[0] + 0.5 * shift[1] + 0.25 * u, 0.9 * shift[1] + u];
    }
  });

  test('steer towards a goal, by the gain or else as near as one step gets', () => {
    const values = { F: '0.5', H: '1', Q: '0.01', R: '1', G: '2', goal_mean: '10' };
    const first = (more) => run(modelOf({ ...values, ...more }), { observations: [[4]] }).steps[0].action;
    expectClose([first({}), first({ control_gain: '0.25' })], [[(10 - 0.5 * 2) / 2], [0.25 * (10 - 2)]]);
    expectClose(
      mean(
        run(modelOf(values), { steps: 300 })
          .steps.slice(1)
          .map(({ state }) => state[0]),
      ),
      10,
      0.1,
    );
  });

  test("may be written with control theory's A, B and C", () => {
    const values = { A: '((1,0,0),(0,1,0),(0,0,1))', B: '((1,0),(0,1),(0,0))', C: '((1,0,0),(0,1,0))' };
    expect(() => run(modelOf(values))).toThrow('also needs Q and R');
    const { steps } = run(modelOf({ ...values, Q: 'eye(3)', R: 'eye(2)' }), {
      observations: [
        [0, 0],
        [0, 0],
      ],
      actions: [
        [1, 2],
        [0, 0],
      ],
    });
    expectClose(steps[1].prior.mean, [1, 2, 0]);
  });

  test('are not taken from a G that is the expected free energy', () => {
    const text = modelOf({ ...cart, G: '(0,0,0)' }, { StateSpaceBlock: 'G[3] # Expected free energy' });
    expect(run(text).notes).toEqual(note('needs a control matrix G'));
  });

  test('say what they lack', () => {
    const { G, ...passive } = cart;
    expect([run(modelOf(passive)).notes, run(modelOf(cart)).notes]).toEqual([
      note('needs a control matrix G'),
      note('needs a goal_mean'),
    ]);
    expect(() => run(modelOf(passive), { actions: [[1]] })).toThrow('without a control matrix G');
    expect(() => run(modelOf(cart), { actions: [[1, 2]] })).toThrow('has 2 values, but G takes 1');
  });
});
