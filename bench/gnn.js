// GNN: a whole command, the engine's steps against their estimate, and the checker on a large model.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

// The engine is not part of the library's API, so it is bundled here.
const exported = {
  parseGnn: 'syntax/parse',
  checkGnnModel: 'check/check',
  runModel: 'engine/run',
  estimate: 'estimate',
  Random: 'random',
};
const contents = Object.entries(exported)
  .map(([name, file]) => `export { ${name} } from './${file}.ts';`)
  .join('');
const { outputFiles } = await build({
  stdin: { contents, resolveDir: at('src/gnn') },
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  write: false,
});
const { parseGnn, checkGnnModel, runModel, estimate, Random } = await import(
  `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`
);

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const random = new Random(1);

/** `noisy` is how models are usually written: one likely value on a flat floor. In `dense`, no two numbers are alike. */
const ROWS = {
  noisy: (size, peak) => times(size, (index) => 0.1 / size + (index === peak % size ? 0.9 : 0)),
  dense(size) {
    const weights = times(size, () => 0.1 + random.uniform());
    return weights.map((weight) => weight / weights.reduce((a, b) => a + b));
  },
};

function modelText(states, actions, style) {
  const list = (items) => `(${items.map((item) => (typeof item === 'number' ? item.toFixed(7) : item)).join(', ')})`;
  const columns = times(states, (state) => ROWS[style](states, state));
  const blocks = times(actions, (action) => list(times(states, (state) => list(ROWS[style](states, state + action)))));
  return `## ModelName\nBench\n## StateSpaceBlock\nA[${states},${states}]\nB[${states},${states},${actions}]\n## Connections\nA-B
## InitialParameterization\nA=${list(times(states, (outcome) => list(columns.map((column) => column[outcome]))))}
B={\n${blocks.join(',\n')}\n}\nC=${list(times(states, (index) => index / states))}
## ModelParameters\nb_tensor_order: action_previous_next\n`;
}

function measure(work) {
  const [cpu, clock] = [process.cpuUsage(), performance.now()];
  work();
  const { user, system } = process.cpuUsage(cpu);
  return { cpuMs: (user + system) / 1000, clockMs: performance.now() - clock };
}

const best = (count, work) => times(count, () => measure(work)).sort((a, b) => a.clockMs - b.clockMs)[0];
const round = (value) => Number(value.toPrecision(2));

const large = modelText(64, 64, 'noisy');
const checking = measure(() => checkGnnModel(parseGnn(large)[0]));
console.log(
  `Parse and check of ${round(large.length / 1e6)} MB, cold: ${round(checking.clockMs)} ms (CPU ${round(checking.cpuMs)} ms)`,
);

const node = (...args) => round(best(5, () => execFileSync(process.execPath, args)).clockMs);
console.log(
  `gnn run of a small model: ${node(at('dist/cli.js'), 'gnn', 'run', at('examples/gnn/greenhouse.md'))} ms (Node alone: ${node('-e', '')} ms)`,
);

const CASES = [
  { states: 3, actions: 3, policyLength: 1, steps: 10_000 },
  { states: 64, actions: 64, policyLength: 1, steps: 500 },
  { states: 9, actions: 5, policyLength: 4, steps: 300 },
];
console.table(
  CASES.flatMap(({ states, actions, policyLength, steps }) =>
    Object.keys(ROWS).map((tensors) => {
      const checked = checkGnnModel(parseGnn(modelText(states, actions, tensors))[0]);
      const observations = times(steps, (step) => [step % states]);
      const { cpuMs, clockMs } = best(4, () => runModel(checked, { observations, policyLength }));
      const { policies, millisecondsPerStep } = estimate(checked, policyLength);
      return {
        states,
        policies,
        tensors,
        'ms a step': round(clockMs / steps),
        'CPU ms': round(cpuMs / steps),
        'estimated ms': millisecondsPerStep,
      };
    }),
  ),
);
