// Compares the built command with the real pymdp, over the models of random-models.js. It needs pymdp, so it is no test.
// MODELWRIGHT_PYTHON=python3 node test/gnn/pymdp-sample.js [MODELS OF EACH KIND]
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { range } from './oracle.js';
import { MODEL_KINDS, partOf, randomModel, tensorsOf } from './random-models.js';

/** An agent is given the tensors that its model was made from. A script is the one that `gnn render` wrote. */
const PROGRAM = `
import contextlib, io, json, sys
import jax
jax.config.update("jax_enable_x64", True)
import jax.numpy as jnp
from pymdp.agent import Agent

def follow(tensors, planning, steps):
    lists = {name: [jnp.array(one, dtype=float) for one in tensors[name]] for name in "ABCD"}
    agent = Agent(**lists, A_dependencies=tensors["dependencies"], policy_len=planning["policyLength"], gamma=float(planning["gamma"]))
    prior = agent.D
    for step in steps:
        beliefs = agent.infer_states([jnp.array([o]) for o in step["observation"]], empirical_prior=prior)
        yield {"posterior": [q[0, -1].tolist() for q in beliefs], "policyPosterior": agent.infer_policies(beliefs)[0][0].tolist()}
        prior = agent.update_empirical_prior(jnp.array([step["action"]]), beliefs)

def execute(script):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(script, {"__name__": "__main__"})
    return json.loads(printed.getvalue())["steps"]

print(json.dumps([execute(job) if isinstance(job, str) else list(follow(**job)) for job in json.load(sys.stdin)]))
`;

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const output = (program, args, input) => execFileSync(program, args, { input, encoding: 'utf8', stdio: 'pipe' });
const gnn = (text, ...args) => output(process.execPath, [CLI, 'gnn', ...args, '-'], text);
const differenceOf = (theirs, ours) =>
  typeof theirs === 'number'
    ? Math.abs(theirs - ours)
    : Math.max(...Object.entries(theirs).map(([key, value]) => differenceOf(value, ours[key])));

for (const kind of MODEL_KINDS) {
  const jobs = range(Number(process.argv[2] ?? 10)).flatMap((seed) => {
    const { text, agents = [], planning } = randomModel(kind, seed);
    const options = ['--steps', kind === 'levels' ? '10' : '3', '--seed', `${seed}`];
    const run = JSON.parse(gnn(text, 'run', '--json', ...options));
    // Rounding decides among tied actions, so pymdp follows the recorded ones.
    const script = gnn(text, 'render', ...options, '--actions', JSON.stringify(run.steps.map(({ action }) => action)));
    const direct = agents.map((agent) => ({ tensors: tensorsOf(agent), planning, steps: partOf(run, agent) }));
    return [
      ...direct.map((job) => ({ way: 'agents', job, ours: job.steps })),
      { way: 'scripts', job: script, ours: run.steps },
    ];
  });
  const python = process.env.MODELWRIGHT_PYTHON ?? 'python3';
  const results = JSON.parse(output(python, ['-c', PROGRAM], JSON.stringify(jobs.map(({ job }) => job))));
  for (const way of new Set(jobs.map((job) => job.way))) {
    const differences = jobs.flatMap((job, at) => (job.way === way ? differenceOf(results[at], job.ours) : []));
    const agreeing = differences.filter((difference) => difference < 1e-9).length;
    console.log(
      `${kind}: ${agreeing} of ${differences.length} ${way} agree; at most ${Math.max(...differences)} apart`,
    );
    if (agreeing < differences.length) process.exitCode = 1;
  }
}
