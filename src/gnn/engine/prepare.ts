import { ModelwrightError } from '../../common/errors.js';
import { listSome, plural } from '../../common/text.js';
import type { CheckedModel } from '../check/check.js';
import type { Coupling } from '../check/coupling.js';
import { isAboutSums, isError } from '../check/findings.js';
import { type DiscreteModel, type GaussianModel, jointActionCount } from '../generative.js';
import { titleOf } from '../syntax/tree.js';
import { type PlanningSettings, policyCount } from './agent.js';

export interface GnnRunOptions {
  /** For each step, an index for each modality; or, for a Kalman filter, the measured numbers. */
  readonly observations?: readonly (readonly number[])[];
  /** For each step, an action for each factor, which is taken in place of the agent's choice; or the control input. */
  readonly actions?: readonly (readonly number[])[];
  readonly steps?: number;
  readonly seed?: number;
  readonly policyLength?: number;
  readonly gamma?: number;
  readonly normalize?: boolean;
  /** Which part to run, of a model that has both. */
  readonly part?: 'discrete' | 'gaussian';
  /** Set by a caller that cannot couple the levels of a hierarchy. It says why, and they then run side by side. */
  readonly whyUncoupled?: string;
}

/** The part of a model that will run, with what its user should know about it. */
export type Prepared = { readonly notes: string[] } & (
  | ({ readonly engine: 'discrete'; readonly model: DiscreteModel } & PlanningSettings)
  | { readonly engine: 'kalman'; readonly model: GaussianModel }
);

function refusal(checked: CheckedModel, reason: string, hint?: string): ModelwrightError {
  const diagnostics = checked.diagnostics.filter(isError);
  const details = { hint, ...(diagnostics.length > 0 && { diagnostics }) };
  return new ModelwrightError('VALIDATION_ERROR', `${titleOf(checked.model)} ${reason}`, details);
}

function wantsGaussian({ gaussian, discrete }: CheckedModel, options: GnnRunOptions): boolean {
  if (options.part) return options.part === 'gaussian';
  if (!gaussian || !discrete.model) return gaussian !== undefined;
  const width = options.observations?.[0]?.length;
  const hasIndices = width === discrete.model.modalities.length && width !== gaussian.R.length;
  const isIndices = (row: readonly number[]): boolean =>
    row.length === discrete.model?.factors.length && row.every(Number.isInteger);
  const hasDiscreteActions = options.actions && (!gaussian.control || options.actions.every(isIndices));
  return !hasIndices && !hasDiscreteActions && (options.policyLength ?? options.gamma) === undefined;
}

function partialRunNote({ kind, gaussian }: CheckedModel, { factors, modalities }: DiscreteModel): string | undefined {
  if (kind === 'continuous')
    return `Only the discrete stand-in (A to D) is run.${gaussian ? ' Pass part: "gaussian" for the Kalman filter.' : ''}`;
  const learns = [...factors, ...modalities].some(({ counts }) => counts);
  return kind === 'learning' && !learns ? 'Only inference is run: there are no Dirichlet counts to learn.' : undefined;
}

/** Levels are not coupled if the observations give the upper level's outcomes themselves. */
function couplingFor({ coupling }: CheckedModel, plain: DiscreteModel, options: GnnRunOptions): Coupling {
  const isGiven = options.observations?.[0]?.length === plain.modalities.length;
  const reason = isGiven
    ? 'The observations give an outcome for every level. Leave out the upper ones to couple them.'
    : options.whyUncoupled;
  if (coupling?.model?.links && reason) return { notes: [`The levels run side by side, on one clock. ${reason}`] };
  return coupling ?? { notes: [] };
}

function discreteNotes(
  checked: CheckedModel,
  model: DiscreteModel,
  options: GnnRunOptions,
  policyLength: number,
): string[] {
  const { scope, discrete, gaussian, defaults } = checked;
  const notes = [partialRunNote(checked, model) ?? [], discrete.assumptions].flat();
  for (const [name, { order, ordersAgree, decidedBy }] of Object.entries(discrete.transitions)) {
    if (name === 'B_t') notes.push('B_t is run as a constant B: the file gives one tensor for all times.');
    if (decidedBy === 'convention' && ordersAgree === false)
      notes.push(`${name} sums to 1 in several axis orders that differ. It is read as ${order}.`);
  }
  for (const { setting, message } of defaults.overruled) if (options[setting] === undefined) notes.push(message);
  if (policyLength > 1 && model.habit?.length === jointActionCount(model))
    notes.push('E has a value for each action, which applies at every step of a policy.');
  const unused = [...scope.values.keys()].filter(
    (name) =>
      !discrete.used.has(name) &&
      !defaults.names.includes(name) &&
      !(model.links && name.startsWith('timescale_ratio')),
  );
  if (unused.length > 0 && !gaussian) notes.push(`These values play no part in the run: ${listSome(unused)}.`);
  return notes;
}

function gaussianNotes({ discrete, scope, gaussian }: CheckedModel): string[] {
  const notes = ['The linear-Gaussian part is run as a Kalman filter.', ...(gaussian?.notes ?? [])];
  if (discrete.model) notes.push('The discrete stand-in (A to D) is not run. Pass part: "discrete" for that.');
  if (!scope.values.has('prior_mean')) notes.push('There is no prior_mean, so it is zero.');
  if (!scope.values.has('prior_cov')) notes.push('There is no prior_cov, so it is the identity.');
  return notes;
}

function choosePart(checked: CheckedModel, options: GnnRunOptions): Prepared {
  const { discrete, gaussian, defaults, obstacles } = checked;
  const isGaussian = wantsGaussian(checked, options);
  if (isGaussian && gaussian) {
    if ((options.policyLength ?? options.gamma) !== undefined)
      throw new ModelwrightError('INVALID_ARGUMENT', 'A Kalman filter takes no policyLength or gamma.');
    if (options.actions && !gaussian.control)
      throw new ModelwrightError('INVALID_ARGUMENT', 'A Kalman filter takes no actions without a control matrix G.');
    return { engine: 'kalman', model: gaussian, notes: gaussianNotes(checked) };
  }
  if (isGaussian || !discrete.model) {
    const reasons = isGaussian ? ['It has no sound F, H, Q and R.'] : obstacles.slice(0, 5);
    throw refusal(checked, `cannot run. ${reasons.join(' ')}`);
  }
  const { policyLength = defaults.policyLength, gamma = defaults.gamma } = options;
  const { model = discrete.model, notes: coupled } = couplingFor(checked, discrete.model, options);
  policyCount(model, policyLength, options.policyLength === undefined ? defaults.policyLengthSource : undefined);
  const notes = [...coupled, ...discreteNotes(checked, model, options, policyLength)];
  return { engine: 'discrete', model, policyLength, gamma, notes };
}

/** Refuses a model with errors unless `normalize` is set. The notes then say what was fixed or ignored. */
export function prepare(checked: CheckedModel, options: GnnRunOptions): Prepared {
  const prepared = choosePart(checked, options);
  const errors = checked.diagnostics.filter(isError);
  if (errors[0] && !options.normalize) {
    const hint =
      'Mend the model, or pass normalize: true (--normalize) to divide each distribution by its sum and go on.';
    throw refusal(checked, `has ${plural(checked.errorCount, 'error')}. ${errors[0].message}`, hint);
  }
  const overlooked = errors.map((error) => `${isAboutSums(error) ? 'Normalised' : 'Passed over'}: ${error.message}`);
  prepared.notes.push(...overlooked.slice(0, 20));
  return prepared;
}

/** Prepares the discrete part of a model, for callers that cannot use a Kalman filter. */
export function prepareDiscrete(
  checked: CheckedModel,
  options: GnnRunOptions,
): Extract<Prepared, { engine: 'discrete' }> {
  const prepared = prepare(checked, { ...options, part: options.part ?? (checked.discrete.model && 'discrete') });
  if (prepared.engine === 'discrete') return prepared;
  throw new ModelwrightError('UNSUPPORTED', 'This needs a discrete model (A to D), not a linear-Gaussian one.');
}
