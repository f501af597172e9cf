import { ModelwrightError } from '../../common/errors.js';
import type { CheckedModel } from '../check/check.js';
import type { DiscreteStep } from '../engine/agent.js';
import type { GnnRunOptions } from '../engine/prepare.js';
import { type DiscreteRun, runModel } from '../engine/run.js';
import { type ProgramLimits, PYTHON_VARIABLE, runPython } from './programs.js';
import { renderPymdp } from './pymdp.js';

const COMPARED = ['prior', 'posterior', 'variationalFreeEnergy', 'expectedFreeEnergy', 'policyPosterior'] as const;

type PymdpStep = Pick<DiscreteStep, (typeof COMPARED)[number] | 'observation' | 'action'>;

function largestDifference(ours: readonly PymdpStep[], theirs: readonly PymdpStep[]): number {
  const [expected = [], actual = []] = [ours, theirs].map((steps) =>
    steps.flatMap((step) => COMPARED.map((field) => step[field]).flat(2)),
  );
  return expected.reduce((largest, value, at) => Math.max(largest, Math.abs(value - (actual[at] ?? Infinity))), 0);
}

function stepsIn(output: string): PymdpStep[] {
  try {
    return [...JSON.parse(output.trim().split('\n').at(-1) ?? '').steps];
  } catch (cause) {
    throw new ModelwrightError('EXTERNAL_FAILURE', 'Python ended without printing a run.', { cause });
  }
}

/**
 * Runs the PyMDP script, then the native engine on the same observations and actions. Rounding breaks ties differently,
 * so independent runs could not be compared.
 */
export async function runWithPymdp(checked: CheckedModel, options: GnnRunOptions, limits: ProgramLimits) {
  const { script, notes } = renderPymdp(checked, options);
  const output = await runPython(script, limits).catch((error: unknown) => {
    if (!(error instanceof ModelwrightError) || !/was not found|No module named/.test(error.message)) throw error;
    throw new ModelwrightError('NOT_CONFIGURED', error.message, {
      hint: `Install inferactively-pymdp 1.x, and name its Python in ${PYTHON_VARIABLE}. execute_gnn_model needs neither.`,
    });
  });
  const steps = stepsIn(output);
  const followed = { observations: steps.map((step) => step.observation), actions: steps.map((step) => step.action) };
  const native = runModel(checked, { ...options, ...followed, part: 'discrete' }) as DiscreteRun;
  return {
    modelName: native.modelName,
    notes,
    largestDifferenceFromNative: largestDifference(native.steps, steps),
    steps,
  };
}
