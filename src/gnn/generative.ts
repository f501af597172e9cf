import { product, type Tensor } from './tensor.js';

/** A hidden state factor. Its tensors are normalised, and in pymdp's axis order. */
export interface Factor {
  /** Such as `s_f0` and `B_f0`. */
  readonly name: string;
  readonly tensorName: string;
  readonly states: readonly string[];
  /** An uncontrolled factor has a single action. */
  readonly actions: readonly string[];
  /** B: next state, previous state, action. */
  readonly transition: Tensor;
  /** D. */
  readonly prior: Float64Array;
  /**
   * Dirichlet counts with the shape of B. If they are given, B drives the simulated world, and the agent has to learn
   * it.
   */
  readonly counts?: Tensor;
  /** The name under which a run reports the counts, if not `tensorName`. */
  readonly countsName?: string;
}

export interface Modality {
  /** Such as `o_m0` and `A_m0`. */
  readonly name: string;
  readonly tensorName: string;
  readonly outcomes: readonly string[];
  /** The factors on the trailing axes of A. */
  readonly factors: readonly number[];
  /** A: outcome, then a state of each factor. */
  readonly likelihood: Tensor;
  /** C, as logarithms. */
  readonly preferences: Float64Array;
  /** Dirichlet counts shaped as A. */
  readonly counts?: Tensor;
  readonly countsName?: string;
  /** The sensory precision ω. The agent uses softmax(ω ln A), and a simulated world uses A. */
  readonly precision?: number;
}

/** A modality whose outcome is not observed: it is the state in which a lower factor starts each sequence. */
export interface LevelLink {
  readonly modality: number;
  readonly lower: number;
  /** The steps of the run that one sequence lasts. The modality's factors move once in that time. */
  readonly period: number;
}

/** The world of several agents, each of which has its own copy of the factors and modalities that it shares. */
export interface SharedWorld {
  readonly world: DiscreteModel;
  /** For each copy, its index in the world. */
  readonly factors: readonly number[];
  readonly modalities: readonly number[];
  /** For each factor of the world, the copies whose actions make up its action. The first varies slowest. */
  readonly controls: readonly (readonly number[])[];
}

export interface DiscreteModel {
  readonly factors: readonly Factor[];
  readonly modalities: readonly Modality[];
  /** E: a probability for each policy, or for each joint action. */
  readonly habit?: Float64Array;
  /** The links between the levels of a hierarchy, from the bottom up. */
  readonly links?: readonly LevelLink[];
  readonly shared?: SharedWorld;
}

/** The modalities for which an observation holds an index. */
export function observedModalities({ modalities, links, shared }: DiscreteModel): readonly Modality[] {
  return shared?.world.modalities ?? modalities.filter((_, at) => !links?.some(({ modality }) => modality === at));
}

/** For each modality, the place of its outcome in an observation, or −1 if it is not observed. */
export function observationPlaces(model: DiscreteModel): readonly number[] {
  const observed = observedModalities(model);
  return model.shared?.modalities ?? model.modalities.map((modality) => observed.indexOf(modality));
}

/** For each factor, the number of steps between its moves. */
export function periodsOf({ factors, modalities, links }: DiscreteModel): number[] {
  return factors.map((_, at) => links?.find(({ modality }) => modalities[modality]?.factors.includes(at))?.period ?? 1);
}

export type Matrix = readonly (readonly number[])[];

export interface Gaussian {
  readonly mean: readonly number[];
  readonly covariance: Matrix;
}

/** How a linear-Gaussian model acts. Without a goal, the action is constant. */
export interface Control {
  readonly G: Matrix;
  readonly constant: readonly number[];
  /** The action is `gain` · (goal − `drift` · mean). */
  readonly feedback?: { readonly goal: readonly number[]; readonly gain: Matrix; readonly drift: Matrix };
}

/** x' = Fx + Gu + N(0, Q), and y = Hx + N(0, R). */
export interface GaussianModel {
  readonly F: Matrix;
  readonly H: Matrix;
  readonly Q: Matrix;
  readonly R: Matrix;
  readonly prior: Gaussian;
  readonly control?: Control;
}

export const actionCounts = ({ factors }: DiscreteModel): number[] => factors.map(({ actions }) => actions.length);

export const jointActionCount = (model: DiscreteModel): number => product(actionCounts(model));

/** Returns the policy length that gives exactly `count` policies, if there is one. */
export function lengthOfPolicies(count: number, jointActions: number): number | undefined {
  const length = count === jointActions ? 1 : Math.round(Math.log(count) / Math.log(jointActions));
  return length >= 1 && jointActions ** length === count ? length : undefined;
}
