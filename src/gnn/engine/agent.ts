import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import {
  actionCounts,
  type DiscreteModel,
  jointActionCount,
  lengthOfPolicies,
  observationPlaces,
} from '../generative.js';
import { GNN_LIMITS } from '../limits.js';
import { indexOfLargest, outerProduct, unravel } from '../tensor.js';
import { type Beliefs, ObservationModel, TransitionModel } from './agent-models.js';
import { Levels } from './levels.js';
import { inferStates, isImpossible } from './perception.js';
import { Planner } from './planner.js';
import { ln, softmax, toNumberArray } from './vectors.js';

/** Policies this close to the most probable are reported as tied with it. */
const TIE = 1e-9;

/** One step of a discrete run. Lists over factors, modalities and policies are in pymdp's order. */
export interface DiscreteStep {
  readonly observation: readonly number[];
  readonly prior: readonly (readonly number[])[];
  readonly posterior: readonly (readonly number[])[];
  readonly variationalFreeEnergy: number;
  readonly infoGain: readonly number[];
  readonly expectedFreeEnergy: readonly number[];
  readonly policyPosterior: readonly number[];
  readonly action: readonly number[];
  /** The first actions of the best policies, if several are tied. */
  readonly tiedActions: readonly (readonly number[])[];
  readonly impossibleObservation?: true;
  /** The true state, in a simulation. */
  readonly state?: readonly number[];
}

export interface PlanningSettings {
  readonly policyLength: number;
  readonly gamma: number;
}

/** `source` is the name in the file that gave the length, if one did. */
export function policyCount(model: DiscreteModel, policyLength: number, source?: string): number {
  const hint = source ? `The length comes from ${source}. Lower it, or pass policyLength.` : 'Lower policyLength.';
  if (policyLength > GNN_LIMITS.policyLength)
    throw overLimit('The policies are too long', GNN_LIMITS.policyLength, hint);
  const actions = jointActionCount(model);
  const count = actions ** policyLength;
  if (count <= GNN_LIMITS.policies) return count;
  const exact = Number.isSafeInteger(count) ? count : count.toExponential(2);
  const what = `${actions} actions and a policy length of ${policyLength} make ${exact} policies`;
  throw overLimit(what, GNN_LIMITS.policies, hint);
}

/** E with a value for each policy. A habit over actions applies at every step of a policy. */
export function habitOverPolicies(model: DiscreteModel, policyLength: number): Float64Array {
  const { habit } = model;
  const result = new Float64Array(policyCount(model, policyLength));
  if (!habit) return result.fill(1 / result.length);
  if (habit.length === result.length) return habit;
  const actions = jointActionCount(model);
  if (habit.length === actions) return outerProduct(Array<Float64Array>(policyLength).fill(habit), result);
  const message = `E has ${habit.length} values, but a policy length of ${policyLength} makes ${result.length} policies.`;
  throw new ModelwrightError('INVALID_ARGUMENT', message, {
    hint: `E is for a policyLength of ${lengthOfPolicies(habit.length, actions)}.`,
  });
}

/** Perceives, plans and acts as pymdp's JAX agent does, with deterministic choice among whole policies. */
export class Agent {
  readonly observationModels: readonly ObservationModel[];
  readonly dynamics: readonly TransitionModel[];
  /** The beliefs before the next observation. */
  prior: Beliefs;
  /** The modalities that are observed, and the place of each one's outcome in an observation. */
  readonly #observed: readonly ObservationModel[];
  readonly #places: readonly number[];
  readonly #levels: Levels | undefined;
  readonly #planner: Planner;
  readonly #logHabit: Float64Array;
  readonly #policyPosterior: Float64Array;
  readonly #actionCounts: readonly number[];
  readonly #policiesPerAction: number;
  readonly #gamma: number;
  #previous: { posterior: Beliefs; action: readonly number[] } | undefined;

  constructor(model: DiscreteModel, { policyLength, gamma }: PlanningSettings) {
    this.#logHabit = habitOverPolicies(model, policyLength).map(ln);
    this.#policyPosterior = new Float64Array(this.#logHabit.length);
    this.#actionCounts = actionCounts(model);
    this.#policiesPerAction = jointActionCount(model) ** (policyLength - 1);
    this.#gamma = gamma;
    this.observationModels = model.modalities.map((modality) => new ObservationModel(modality));
    this.dynamics = model.factors.map((factor) => new TransitionModel(factor));
    const places = observationPlaces(model);
    this.#observed = this.observationModels.filter((_, at) => places[at] !== -1);
    this.#places = places.filter((place) => place !== -1);
    this.#levels = model.links && new Levels(model, this.observationModels);
    const prior = model.factors.map((factor) => factor.prior);
    this.prior = this.#levels?.descend(prior) ?? prior;
    this.#planner = new Planner(this.observationModels, this.dynamics, policyLength);
  }

  /** `taken` replaces the agent's own choice, to follow a recorded run. */
  step(observation: readonly number[], taken?: readonly number[]): DiscreteStep {
    const { prior } = this;
    const outcomes = this.#places.map((place) => observation[place] as number);
    const logLikelihoods = this.#observed.map((one, at) => one.logLikelihood(outcomes[at] as number));
    const { posterior: perceived, freeEnergy } = inferStates(this.#observed, prior, logLikelihoods);
    const posterior = this.#levels?.ascend(prior, perceived) ?? perceived;
    const { best, tiedActions } = this.#decide(posterior);
    const action = taken ?? best;
    const step = {
      observation,
      prior: prior.map(toNumberArray),
      posterior: posterior.map(toNumberArray),
      variationalFreeEnergy: freeEnergy,
      infoGain: toNumberArray(this.#planner.infoGain),
      expectedFreeEnergy: toNumberArray(this.#planner.expectedFreeEnergy),
      policyPosterior: toNumberArray(this.#policyPosterior),
      action,
      tiedActions,
    };
    const wasImpossible = isImpossible(this.#observed, prior, logLikelihoods);
    this.#learn(outcomes, posterior, action);
    const advanced = this.dynamics.map((one, factor) =>
      one.advance(posterior[factor] as Float64Array, action[factor] as number),
    );
    this.prior = this.#levels?.advance(posterior, action, advanced) ?? advanced;
    return wasImpossible ? { ...step, impossibleObservation: true } : step;
  }

  #decide(posterior: Beliefs): { best: number[]; tiedActions: number[][] } {
    this.#planner.evaluate(posterior);
    const { expectedFreeEnergy } = this.#planner;
    const probabilities = this.#policyPosterior;
    for (let policy = 0; policy < probabilities.length; policy++) {
      probabilities[policy] = (this.#logHabit[policy] as number) - this.#gamma * (expectedFreeEnergy[policy] as number);
    }
    const best = indexOfLargest(softmax(probabilities));
    const bar = (probabilities[best] as number) - TIE;
    if (Number.isNaN(bar))
      throw new ModelwrightError('VALIDATION_ERROR', 'C or gamma is so large that the numbers overflow.');
    const tied: number[] = [];
    for (let policy = 0; policy < probabilities.length; policy++) {
      const first = Math.floor(policy / this.#policiesPerAction);
      if ((probabilities[policy] as number) >= bar && tied.at(-1) !== first) tied.push(first);
    }
    const actionOf = (joint: number): number[] => unravel(joint, this.#actionCounts);
    return {
      best: actionOf(Math.floor(best / this.#policiesPerAction)),
      tiedActions: tied.length > 1 ? tied.map(actionOf) : [],
    };
  }

  #learn(outcomes: readonly number[], posterior: Beliefs, action: readonly number[]): void {
    for (const [index, observationModel] of this.#observed.entries())
      observationModel.learn(outcomes[index] as number, posterior);
    const previous = this.#previous;
    for (const [factor, dynamics] of previous ? this.dynamics.entries() : []) {
      const [before, after] = [previous?.posterior[factor], posterior[factor]] as [Float64Array, Float64Array];
      dynamics.learn(before, previous?.action[factor] as number, after);
    }
    this.#previous = { posterior, action };
  }
}
