import { ModelwrightError } from '../../common/errors.js';
import type { Gaussian, GaussianModel, Matrix } from '../generative.js';
import {
  addMatrices,
  addVectors,
  cholesky,
  diagonal,
  identity,
  inner,
  solve,
  timesTransposed,
  timesVector,
  transformed,
  transpose,
} from '../matrix.js';
import { Random } from '../random.js';
import { sum } from '../tensor.js';

export interface GaussianStep {
  readonly observation: readonly number[];
  readonly prior: Gaussian;
  readonly posterior: Gaussian;
  /** The filter is exact, so this is −ln p(observation). */
  readonly variationalFreeEnergy: number;
  /** The true state, in a simulation. */
  readonly state?: readonly number[];
}

function kalmanUpdate({ H, R }: GaussianModel, prior: Gaussian, observation: readonly number[]): GaussianStep {
  const lower = cholesky(addMatrices(transformed(H, prior.covariance), R));
  const surprise = addVectors(observation, timesVector(H, prior.mean), -1);
  if (!lower || !diagonal(lower).every((value) => value > 0 && value < Infinity) || !surprise.every(Number.isFinite)) {
    throw new ModelwrightError(
      'VALIDATION_ERROR',
      'The filter cannot go on: its prediction is singular or has overflowed.',
      {
        hint: 'Give R some noise in every direction, and check that F does not make the state grow without bound.',
      },
    );
  }
  const gain = timesTransposed(prior.covariance, H).map((row) => solve(lower, row));
  // Joseph's form, which stays symmetric and positive under rounding.
  const kept = addMatrices(identity(prior.mean.length), timesTransposed(gain, transpose(H)), -1);
  const covariance = addMatrices(transformed(kept, prior.covariance), transformed(gain, R));
  const misfit = inner(surprise, solve(lower, surprise)) + surprise.length * Math.log(2 * Math.PI);
  return {
    observation,
    prior,
    posterior: { mean: addVectors(prior.mean, timesVector(gain, surprise)), covariance },
    variationalFreeEnergy: misfit / 2 + sum(diagonal(lower).map(Math.log)),
  };
}

/** As with D, the model's prior describes the state at the first observation. */
export function kalmanFilter(model: GaussianModel, observations: Matrix): GaussianStep[] {
  const { F, Q } = model;
  let { prior } = model;
  return observations.map((observation) => {
    const step = kalmanUpdate(model, prior, observation);
    prior = {
      mean: timesVector(F, step.posterior.mean),
      covariance: addMatrices(transformed(F, step.posterior.covariance), Q),
    };
    return step;
  });
}

export function simulateGaussian(model: GaussianModel, steps: number, seed: number): GaussianStep[] {
  const random = new Random(seed);
  const noisy = (covariance: Matrix): ((mean: readonly number[]) => number[]) => {
    const lower = cholesky(covariance) ?? [];
    return (mean) =>
      addVectors(
        mean,
        timesVector(
          lower,
          mean.map(() => random.normal()),
        ),
      );
  };
  const [moved, seen] = [noisy(model.Q), noisy(model.R)];
  const states: number[][] = [];
  const observations: number[][] = [];
  for (
    let state = noisy(model.prior.covariance)(model.prior.mean);
    states.length < steps;
    state = moved(timesVector(model.F, state))
  ) {
    states.push(state);
    observations.push(seen(timesVector(model.H, state)));
  }
  return kalmanFilter(model, observations).map((step, index) => ({ ...step, state: states[index] }));
}
