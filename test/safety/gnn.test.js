import { expect, test } from 'vitest';
import { modelOf } from '../gnn/support.js';
import { modelwright } from '../support/command.js';

/** The outcome tells the state on A's first axis of states, and nothing of the other. */
const TELLS_THE_FIRST = '{((0.9,0.9),(0.1,0.1)), ((0.1,0.1),(0.9,0.9))}';
const [STAYS, EVEN] = ['{(1,0),(0,1)}', '{(0.5,0.5)}'];

async function beliefsAfterOne(values, [first, second]) {
  const input = modelOf(values, {
    StateSpaceBlock: `s_${first}[2,1,type=float]\ns_${second}[2,1,type=float]`,
    Connections: `(s_${first}, s_${second})>A_m0`,
  });
  const { stdout } = await modelwright(['--json', 'gnn', 'run', '-', '--observations', '1'], { input });
  const { factors, steps } = JSON.parse(stdout);
  return factors.map(({ name }, index) => `${name} ${steps[0].posterior[index][1].toFixed(3)}`);
}

test.each([
  ['only a prior', ['f0', 'f1'], { B_f1: STAYS, D_f0: EVEN, D_f1: EVEN }],
  ['only a prior and a name', ['weather', 'place'], { B_place: STAYS, D_weather: EVEN }],
  ['no tensor', ['weather', 'place'], { B_place: STAYS }],
  ['its B written last', ['weather', 'place'], { B_place: STAYS, B_weather: STAYS }],
])('a factor with %s keeps its axis of the likelihood', async (_, suffixes, values) => {
  expect(await beliefsAfterOne({ A_m0: TELLS_THE_FIRST, ...values }, suffixes)).toEqual([
    `s_${suffixes[0]} 0.900`,
    `s_${suffixes[1]} 0.500`,
  ]);
});

test('a graph shows every connection between two variables', async () => {
  const input = modelOf({}, { StateSpaceBlock: 's[2]\no[2]', Connections: 's>o:emits\ns-o:mirrors' });
  const { stdout } = await modelwright(['gnn', 'draw', '-'], { input });
  expect(stdout.match(/emits|mirrors|marker-end/g).sort()).toEqual(['emits', 'marker-end', 'mirrors']);
});
