import { invalidArgument } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { CheckedModel } from '../check/check.js';
import type { ModelKind } from '../check/roles.js';
import type { TransitionReading } from '../check/transitions.js';
import { actionCounts, type DiscreteModel, type GaussianModel, observedModalities } from '../generative.js';
import { titleOf } from '../syntax/tree.js';
import { type Nested, product, toNested, unravel } from '../tensor.js';
import { Agent, type DiscreteStep, type PlanningSettings, policyCount } from './agent.js';
import { discreteCost, gaussianCost, refuseLongRun } from './cost.js';
import { type GaussianStep, kalmanFilter, simulateGaussian } from './kalman.js';
import { type GnnRunOptions, prepare } from './prepare.js';
import { World } from './world.js';

interface RunHeader {
  readonly modelName: string;
  readonly kind: ModelKind;
  /** Notes on what was left out of the run, supplied or fixed. */
  readonly notes: readonly string[];
  /** Present in a simulation. */
  readonly seed?: number;
}

export interface DiscreteRun extends RunHeader, PlanningSettings {
  readonly engine: 'discrete';
  readonly policyCount: number;
  readonly transitions: Readonly<Record<string, TransitionReading>>;
  readonly factors: readonly { name: string; states: readonly string[]; actions: readonly string[] }[];
  readonly modalities: readonly { name: string; outcomes: readonly string[]; factors: readonly number[] }[];
  /** The Dirichlet counts after the last step, by the tensor that they are about. Those of B are in pymdp's order. */
  readonly learnedCounts?: Readonly<Record<string, Nested>>;
  readonly steps: readonly DiscreteStep[];
}

export interface GaussianRun extends RunHeader {
  readonly engine: 'kalman';
  readonly steps: readonly GaussianStep[];
}

export type GnnRun = DiscreteRun | GaussianRun;

type Rows = NonNullable<GnnRunOptions['observations']>;

/** `row` must hold one index below each of `sizes`. */
export function checkIndices(what: string, row: readonly number[], sizes: readonly number[], per: string): void {
  if (row.length !== sizes.length)
    throw invalidArgument(
      `${what} has ${plural(row.length, 'value')}, but needs ${sizes.length}: one for each ${per}.`,
    );
  for (const [at, index] of row.entries()) {
    const size = sizes[at] ?? 0;
    if (!Number.isInteger(index) || index < 0 || index >= size)
      throw invalidArgument(`${what}[${at}] is ${index}, but must be a whole number from 0 to ${size - 1}.`);
  }
}

export const outcomeCounts = (model: DiscreteModel): number[] =>
  observedModalities(model).map(({ outcomes }) => outcomes.length);

/** An action may leave out the agents' further copies of a shared factor, if they have nothing to choose. */
export function actionFor({ factors, shared }: DiscreteModel, row: readonly number[]): readonly number[] {
  const further = row.length === shared?.world.factors.length ? factors.slice(row.length) : [];
  return further.every(({ actions }) => actions.length === 1) ? [...row, ...further.map(() => 0)] : row;
}

/** Returns the number of steps to run, after checking that the options fit the model. */
export function stepCount(checked: CheckedModel, model: DiscreteModel | GaussianModel, options: GnnRunOptions): number {
  const { observations, actions } = options;
  if (observations && (options.steps ?? observations.length) !== observations.length)
    throw invalidArgument('Give observations, or steps to simulate, but not both.');
  const count = observations?.length ?? options.steps ?? actions?.length ?? checked.defaults.steps;
  if (actions && actions.length !== count)
    throw invalidArgument(`There are ${count} steps, but actions has ${actions.length}.`);
  for (const [step, row] of observations?.entries() ?? []) {
    if ('factors' in model) checkIndices(`observations[${step}]`, row, outcomeCounts(model), 'modality');
    else if (row.length !== model.R.length)
      throw invalidArgument(
        `observations[${step}] has ${plural(row.length, 'value')}, but H measures ${model.R.length}.`,
      );
  }
  for (const [step, row] of actions?.entries() ?? []) {
    if ('factors' in model) checkIndices(`actions[${step}]`, actionFor(model, row), actionCounts(model), 'factor');
    else if (row.length !== model.control?.constant.length)
      throw invalidArgument(
        `actions[${step}] has ${plural(row.length, 'value')}, but G takes ${model.control?.constant.length}.`,
      );
  }
  return count;
}

function simulate(agent: Agent, world: World, steps: number, actions: Rows | undefined): DiscreteStep[] {
  return Array.from({ length: steps }, (_, index) => {
    const step = Object.assign(agent.step(world.observe(), actions?.[index]), { state: world.state });
    world.move(step.action);
    return step;
  });
}

function learnedCounts({ observationModels, dynamics }: Agent): Pick<DiscreteRun, 'learnedCounts'> {
  const entries = [
    ...observationModels.map(({ modality, counts }) => ({ name: modality.countsName ?? modality.tensorName, counts })),
    ...dynamics.map(({ factor, counts }) => ({ name: factor.countsName ?? factor.tensorName, counts })),
  ].flatMap(({ name, counts }) => (counts ? [[name, toNested(counts)] as const] : []));
  return entries.length > 0 ? { learnedCounts: Object.fromEntries(entries) } : {};
}

/** Follows the given observations or, without any, simulates a world from the model. */
export function runModel(checked: CheckedModel, options: GnnRunOptions = {}): GnnRun {
  const prepared = prepare(checked, options);
  const { observations, actions, seed = checked.defaults.seed } = options;
  const count = stepCount(checked, prepared.model, options);
  const header = {
    modelName: titleOf(checked.model),
    kind: checked.kind,
    notes: prepared.notes,
    ...(!observations && { seed }),
  };
  if (prepared.engine === 'kalman') {
    refuseLongRun(gaussianCost(prepared.model), count);
    const filter = kalmanFilter(prepared.model);
    const steps =
      observations?.map((observation, index) => filter(observation, actions?.[index])) ??
      simulateGaussian(prepared.model, count, seed, actions);
    return { ...header, engine: 'kalman', steps };
  }

  const { model, policyLength, gamma } = prepared;
  refuseLongRun(discreteCost(model, policyLength), count);
  const agent = new Agent(model, prepared);
  const taken = actions?.map((row) => actionFor(model, row));
  const steps =
    observations?.map((observation, index) => agent.step(observation, taken?.[index])) ??
    simulate(agent, new World(model, seed), count, taken);
  return {
    ...header,
    engine: 'discrete',
    policyLength,
    gamma,
    policyCount: policyCount(model, policyLength),
    transitions: checked.discrete.transitions,
    factors: model.factors.map(({ name, states, actions }) => ({ name, states, actions })),
    modalities: observedModalities(model).map(({ name, outcomes, factors }) => ({ name, outcomes, factors })),
    ...learnedCounts(agent),
    steps,
  };
}

/** `policies[policy][step][factor]`, in the order of every list over policies. */
export function listPolicies({ factors, policyCount, policyLength }: DiscreteRun): number[][][] {
  const counts = factors.map(({ actions }) => actions.length);
  const sequence = Array<number>(policyLength).fill(product(counts));
  return Array.from({ length: policyCount }, (_, policy) =>
    unravel(policy, sequence).map((joint) => unravel(joint, counts)),
  );
}
