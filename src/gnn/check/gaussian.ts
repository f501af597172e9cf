import type { Control, GaussianModel, Matrix } from '../generative.js';
import { GNN_LIMITS } from '../limits.js';
import { cholesky, diagonal, identity, solve, timesTransposed, transpose } from '../matrix.js';
import { product, sameShape, shapeText, toNested, withoutOnes } from '../tensor.js';
import type { GnnFindings } from './findings.js';
import { numbersOf } from './probabilities.js';
import { isControlSystem } from './roles.js';
import type { GnnScope } from './scope.js';

const isSymmetric = (matrix: Matrix): boolean =>
  matrix.every((row, i) => row.every((value, j) => Math.abs(value - (matrix[j]?.[i] ?? 0)) <= 1e-9 * Math.abs(value)));

export interface GaussianReading extends GaussianModel {
  /** How the model acts, or what it lacks for that. */
  readonly notes: readonly string[];
}

type ReadMatrix = (name: string, rows: number, columns: number) => Matrix | undefined;

const CONTROL_NAMES = ['G', 'B_u', 'control_matrix'];
const GOAL_NAMES = ['goal_mean', 'goal', 'x_goal', 'target'];
const NO_CONTROL = 'The model perceives but takes no actions: that needs a control matrix G, as in x′ = Fx + Gu.';

/** Says what is missing from a model that has only some of the linear-Gaussian matrices. */
export function missingGaussianPart(scope: GnnScope): string | undefined {
  const isControl = isControlSystem(scope);
  const missing = (isControl ? ['Q', 'R'] : ['F', 'H', 'Q', 'R']).filter((name) => !scope.values.has(name));
  if (missing.length === 0 || missing.length > 2) return undefined;
  const what = isControl
    ? 'A, B and C are a control system, x′ = Ax + Bu and y = Cx, which'
    : 'A linear-Gaussian model';
  return `${what} also needs ${missing.join(' and ')}.`;
}

/** The gain that brings the next mean closest to the goal. Undefined if several actions would do that equally. */
function leastSquaresGain(G: Matrix): Matrix | undefined {
  const columns = transpose(G);
  const lower = cholesky(timesTransposed(columns, columns));
  return lower && diagonal(lower).every((value) => value > 0)
    ? transpose(G.map((row) => solve(lower, row)))
    : undefined;
}

function readControl(
  scope: GnnScope,
  F: Matrix,
  matrix: ReadMatrix,
): { control?: Control; notes: string[] } | undefined {
  const states = F.length;
  const sizeOf = (name: string): number => (scope.values.has(name) ? (scope.tensor(name)?.data.length ?? 0) : 0);
  // G also names the expected free energy, and B the discrete transitions.
  const isFreeEnergy = (name: string): boolean =>
    /free ?energy/i.test(`${scope.terms.get(name)?.text} ${scope.variables.get(name)?.comment}`) &&
    product(scope.declaredShape(name) ?? [sizeOf(name)]) === sizeOf(name);
  const hasPlainB = isControlSystem(scope) || !scope.names.some((name) => /^A(?:$|_)/.test(name));
  const name = [...CONTROL_NAMES, ...(hasPlainB ? ['B'] : [])].find(
    (one) => sizeOf(one) >= states && !isFreeEnergy(one),
  );
  const goalName = GOAL_NAMES.find((one) => scope.values.has(one));
  const gains = scope.numbers('control_gain');
  if (!name && !(goalName && gains)) return { notes: [NO_CONTROL] };
  const inputs = name ? Math.min(Math.floor(sizeOf(name) / states), GNN_LIMITS.gaussianDimensions) : states;
  const G = name ? matrix(name, states, inputs) : identity(states);
  const notes = name ? [] : ['There is no control matrix G, so the action is added to the state.'];
  const hasConstant = sizeOf('u') === inputs && !goalName;
  const constant = hasConstant ? matrix('u', 1, inputs)?.[0] : Array<number>(inputs).fill(0);
  if (!G || !constant) return undefined;
  const without = (reason: string) => ({
    control: { G, constant },
    notes: [...notes, `Unless actions are given, ${reason}.`],
  });
  if (!goalName) return without(`the action is ${hasConstant ? 'always u' : 'zero'}: choosing one needs a goal_mean`);

  const goal = matrix(goalName, 1, states)?.[0];
  const isScalar = gains?.length === 1 && inputs === states;
  const scaled = isScalar ? identity(states).map((row) => row.map((one) => one * (gains[0] as number))) : undefined;
  const gain = gains ? (scaled ?? matrix('control_gain', inputs, states)) : leastSquaresGain(G);
  if (!goal || (gains && !gain)) return undefined;
  if (!gain)
    return without(`the action is zero: the columns of ${name} are dependent, so ${goalName} needs a control_gain`);
  notes.push(
    gains
      ? `The action is control_gain × (${goalName} − mean).`
      : `There is no control_gain, so the action is the one that brings the next mean closest to ${goalName}.`,
  );
  return { control: { G, constant, feedback: { goal, gain, drift: gains ? identity(states) : F } }, notes };
}

/** F gives the size of the state, and R that of an observation. Without a prior, the first state is N(0, I). */
export function readGaussian(scope: GnnScope, findings: GnnFindings): GaussianReading | undefined {
  const hasOwn = scope.values.has('F') && scope.values.has('H');
  const [dynamics, measurement] = hasOwn ? ['F', 'H'] : ['A', 'C'];
  const sideOf = (name: string): number => withoutOnes(scope.tensor(name)?.shape ?? [])[0] ?? 1;
  const [states, outputs] = [sideOf(dynamics), sideOf('R')];
  if (Math.max(states, outputs) > GNN_LIMITS.gaussianDimensions)
    return findings.cannotRun(`A linear-Gaussian model may have ${GNN_LIMITS.gaussianDimensions} dimensions at most.`);

  const matrix: ReadMatrix = (name, ...shape) => {
    const literal =
      scope.settings.get(name)?.tensor && !scope.values.has(name)
        ? scope.settings.get(name)?.tensor
        : numbersOf(scope, name, findings);
    if (!literal) return undefined;
    const [have, want] = [withoutOnes(literal.shape), withoutOnes(shape)];
    if (sameShape(have, want)) return toNested({ shape, data: literal.data }) as Matrix;
    const message = `${name} has the shape ${shapeText(have)}, but ${dynamics} and R call for ${shapeText(want)}.`;
    return findings.fatal('sizesDisagree', scope.lineOf(name), message);
  };
  const covariance = (name: string, size: number): Matrix | undefined => {
    const read = matrix(name, size, size);
    if (!read || (isSymmetric(read) && cholesky(read))) return read;
    const message = `${name} is a covariance, and must be symmetric and positive semi-definite.`;
    return findings.fatal('notCovariance', scope.lineOf(name), message);
  };

  const [F, H] = [matrix(dynamics, states, states), matrix(measurement, outputs, states)];
  const [Q, R] = [covariance('Q', states), covariance('R', outputs)];
  const mean = scope.values.has('prior_mean') ? matrix('prior_mean', 1, states)?.[0] : Array<number>(states).fill(0);
  const spread = scope.values.has('prior_cov') ? covariance('prior_cov', states) : identity(states);
  const acting = F && readControl(scope, F, matrix);
  return F && H && Q && R && mean && spread && acting && { F, H, Q, R, prior: { mean, covariance: spread }, ...acting };
}
