import * as z from 'zod';
import { LIMITS } from '../../common/limits.js';
import type { GnnRun } from '../../gnn/engine/run.js';
import { GNN_LIMITS } from '../../gnn/limits.js';
import { sizeOf } from '../reply-size.js';
import { argumentsOf, defineTool } from '../tool.js';
import { paged, truncateReply } from './replies.js';
import { loadSource, MODEL_SOURCE, OFFSET, READS, RUN_OPTIONS, WRITES_FILES } from './source.js';

const WHOLE_RUN = 'The command "modelwright --json gnn run" gives all of it.';
const PER_POLICY = ['infoGain', 'expectedFreeEnergy', 'policyPosterior'];
const LISTED_POLICY_ACTIONS = 1000;

const BRIEF = z.boolean().optional().describe('Leave out the lists over policies, so that more steps fit in a reply.');

const briefly = (step: object): object =>
  Object.fromEntries(Object.entries(step).filter(([field]) => !PER_POLICY.includes(field)));

function runReply(
  { steps, ...rest }: { readonly steps: readonly object[] },
  { offset, brief }: { offset: number; brief?: boolean },
): object {
  const header = truncateReply(
    { success: true, ...rest, stepCount: steps.length },
    WHOLE_RUN,
    LIMITS.replyCharacters / 4,
  );
  const room = LIMITS.replyCharacters - sizeOf(header) - 2000;
  const [first = {}] = steps;
  if (!brief && sizeOf(first) <= room) return paged(header, 'steps', steps, offset);
  const omitted = !brief && { omitted: PER_POLICY, hint: `One step is too large for a reply. ${WHOLE_RUN}` };
  const fitted = (step: object): object =>
    sizeOf(briefly(first)) <= room ? briefly(step) : truncateReply(briefly(step), WHOLE_RUN, room);
  return paged({ ...header, ...omitted }, 'steps', steps.map(fitted), offset);
}

async function policiesOf(run: GnnRun): Promise<object> {
  if (run.engine !== 'discrete' || run.policyCount * run.policyLength * run.factors.length > LISTED_POLICY_ACTIONS)
    return {};
  return { policies: (await import('../../gnn/engine/run.js')).listPolicies(run) };
}

const execute = defineTool({
  ...READS,
  name: 'execute_gnn_model',
  title: 'Run a GNN model',
  description:
    "Runs a model on given observations, or simulates it, with pymdp's numbers. Each step has prior, posterior, variationalFreeEnergy, expectedFreeEnergy (lower is better), policyPosterior and action; indices start at 0. Read `notes`: they say what was assumed or run only in part.",
  input: argumentsOf({ ...MODEL_SOURCE, ...RUN_OPTIONS, brief: BRIEF, offset: OFFSET }),
  async handle(args, context) {
    const { checked, siblings } = await loadSource(args, context);
    const run = (await import('../../gnn/engine/run.js')).runModel(checked, args);
    return runReply({ ...siblings, ...run, ...(await policiesOf(run)) }, args);
  },
});

const executeWithPymdp = defineTool({
  ...WRITES_FILES,
  usesHost: true,
  name: 'execute_pymdp_simulation',
  title: 'Run a GNN model with pymdp',
  description:
    "Runs the model's PyMDP script with the owner's Python, and reports how far it differs from the native run. It takes seconds; execute_gnn_model needs no Python.",
  input: argumentsOf({
    ...MODEL_SOURCE,
    ...RUN_OPTIONS,
    timeoutSeconds: z.number().min(0.1).max(GNN_LIMITS.pythonSeconds).default(120),
    brief: BRIEF,
    offset: OFFSET,
  }),
  async handle(args, context) {
    const { checked, siblings } = await loadSource(args, context);
    const { runWithPymdp } = await import('../../gnn/render/compare.js');
    return runReply(
      { ...siblings, ...(await runWithPymdp(checked, args, { seconds: args.timeoutSeconds, signal: context.signal })) },
      args,
    );
  },
});

const doctor = defineTool({
  ...READS,
  usesHost: true,
  openWorld: true,
  name: 'gnn_doctor',
  title: 'Diagnose the system',
  description:
    'Reports the machine, and whether Python, pymdp, Julia and the LLM endpoint are there. Checking, running and drawing need none of them.',
  input: argumentsOf({}),
  handle: async (_, { signal }) => (await import('../../gnn/doctor.js')).diagnose(signal),
});

export const runTools = [execute, executeWithPymdp, doctor];
