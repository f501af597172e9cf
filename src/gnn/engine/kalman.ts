import { ModelwrightError } from '../../common/errors.js';
import type { Control, Gaussian, GaussianModel, Matrix } from '../generative.js';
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
  /** The control input u, in a model that has a control matrix. */
  readonly action?: readonly number[];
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

function actionOf({ constant, feedback }: Control, mean: readonly number[]): readonly number[] {
  if (!feedback) return constant;
  return timesVector(feedback.gain, addVectors(feedback.goal, timesVector(feedback.drift, mean), -1));
}

/** Fx + Gu. */
function moved({ F, control }: GaussianModel, state: readonly number[], action?: readonly number[]): number[] {
  const drifted = timesVector(F, state);
  return control && action ? addVectors(drifted, timesVector(control.G, action)) : drifted;
}

/** Returns a function that takes one step. As with D, the model's prior describes the state at the first observation. */
export function kalmanFilter(
  model: GaussianModel,
): (observation: readonly number[], taken?: readonly number[]) => GaussianStep {
  const { F, Q, control } = model;
  let { prior } = model;
  return (observation, taken) => {
    const step = kalmanUpdate(model, prior, observation);
    const action = control && (taken ?? actionOf(control, step.posterior.mean));
    prior = {
      mean: moved(model, step.posterior.mean, action),
      covariance: addMatrices(transformed(F, step.posterior.covariance), Q),
    };
    return action ? { ...step, action } : step;
  };
}

export function simulateGaussian(model: GaussianModel, steps: number, seed: number, actions?: Matrix): GaussianStep[] {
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
  const [disturbed, seen, filter] = [noisy(model.Q), noisy(model.R), kalmanFilter(model)];
  let state = noisy(model.prior.covariance)(model.prior.mean);
  return Array.from({ length: steps }, (_, index) => {
    const step = { ...filter(seen(timesVector(model.H, state)), actions?.[index]), state };
    state = disturbed(moved(model, state, step.action));
    return step;
  });
}
