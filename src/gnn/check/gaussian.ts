import type { GaussianModel, Matrix } from '../generative.js';
import { GNN_LIMITS } from '../limits.js';
import { cholesky, identity } from '../matrix.js';
import { sameShape, shapeText, toNested, withoutOnes } from '../tensor.js';
import type { GnnFindings } from './findings.js';
import { numbersOf } from './probabilities.js';
import type { GnnScope } from './scope.js';

const isSymmetric = (matrix: Matrix): boolean =>
  matrix.every((row, i) => row.every((value, j) => Math.abs(value - (matrix[j]?.[i] ?? 0)) <= 1e-9 * Math.abs(value)));

/** F gives the size of the state, and R that of an observation. Without a prior, the first state is N(0, I). */
export function readGaussian(scope: GnnScope, findings: GnnFindings): GaussianModel | undefined {
  const sideOf = (name: string): number => withoutOnes(scope.values.get(name)?.tensor?.shape ?? [])[0] ?? 1;
  const [states, outputs] = [sideOf('F'), sideOf('R')];
  if (Math.max(states, outputs) > GNN_LIMITS.gaussianDimensions)
    return findings.cannotRun(`A linear-Gaussian model may have ${GNN_LIMITS.gaussianDimensions} dimensions at most.`);

  const matrix = (name: string, ...shape: [number, number]): Matrix | undefined => {
    const literal = numbersOf(scope, name, findings);
    if (!literal) return undefined;
    const [have, want] = [withoutOnes(literal.shape), withoutOnes(shape)];
    if (sameShape(have, want)) return toNested({ shape, data: literal.data }) as Matrix;
    const message = `${name} has the shape ${shapeText(have)}, but F and R call for ${shapeText(want)}.`;
    return findings.fatal('sizesDisagree', scope.lineOf(name), message);
  };
  const covariance = (name: string, size: number): Matrix | undefined => {
    const read = matrix(name, size, size);
    if (!read || (isSymmetric(read) && cholesky(read))) return read;
    const message = `${name} is a covariance, and must be symmetric and positive semi-definite.`;
    return findings.fatal('notCovariance', scope.lineOf(name), message);
  };

  const [F, H] = [matrix('F', states, states), matrix('H', outputs, states)];
  const [Q, R] = [covariance('Q', states), covariance('R', outputs)];
  const mean = scope.values.has('prior_mean') ? matrix('prior_mean', 1, states)?.[0] : Array<number>(states).fill(0);
  const spread = scope.values.has('prior_cov') ? covariance('prior_cov', states) : identity(states);
  return F && H && Q && R && mean && spread && { F, H, Q, R, prior: { mean, covariance: spread } };
}
