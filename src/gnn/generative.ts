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
}

export interface DiscreteModel {
  readonly factors: readonly Factor[];
  readonly modalities: readonly Modality[];
  /** E: a probability for each policy, or for each joint action. */
  readonly habit?: Float64Array;
}

export type Matrix = readonly (readonly number[])[];

export interface Gaussian {
  readonly mean: readonly number[];
  readonly covariance: Matrix;
}

/** x' = Fx + N(0, Q), and y = Hx + N(0, R). */
export interface GaussianModel {
  readonly F: Matrix;
  readonly H: Matrix;
  readonly Q: Matrix;
  readonly R: Matrix;
  readonly prior: Gaussian;
}

export const actionCounts = ({ factors }: DiscreteModel): number[] => factors.map(({ actions }) => actions.length);

export const jointActionCount = (model: DiscreteModel): number => product(actionCounts(model));

/** Returns the policy length that gives exactly `count` policies, if there is one. */
export function lengthOfPolicies(count: number, jointActions: number): number | undefined {
  const length = count === jointActions ? 1 : Math.round(Math.log(count) / Math.log(jointActions));
  return length >= 1 && jointActions ** length === count ? length : undefined;
}
