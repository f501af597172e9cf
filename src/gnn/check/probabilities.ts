import { columnSums, normalized, rounded, shapeText, sum, type Tensor, unravel, withoutOnes } from '../tensor.js';
import type { Evaluated } from './expression.js';
import type { GnnFindings } from './findings.js';
import type { GnnScope } from './scope.js';
import { fitsDeclaration } from './structure.js';

/** Files round their probabilities, so three times 0.333 must pass. */
const TOLERANCE = 1e-3 + 1e-9;

export const isOne = (total: number): boolean => Math.abs(total - 1) <= TOLERANCE;

export const sumsToOne = (tensor: Tensor): boolean => columnSums(tensor).every(isOne);

/** `[:,2] sums to 1.5`, for the first few columns that are wrong. */
export function wrongSums(tensor: Tensor, nameOf = (column: number[]) => `[:,${column.join(',')}]`): string {
  const sums = columnSums(tensor);
  if (sums.length === 1) return `it sums to ${rounded(sums[0] ?? 0)}`;
  const wrong = [...sums.keys()].filter((column) => !isOne(sums[column] ?? 0));
  const shown = wrong
    .slice(0, 3)
    .map((column) => `${nameOf(unravel(column, tensor.shape.slice(1)))} sums to ${rounded(sums[column] ?? 0)}`);
  return `${shown.join(', ')}${wrong.length > shown.length ? `, and ${wrong.length - shown.length} more are wrong` : ''}`;
}

function rowsSumToOne({ shape: [rows = 0, width = 0, ...more], data }: Tensor): boolean {
  const rowSums = Array.from({ length: rows }, (_, row) => sum(data.subarray(row * width, (row + 1) * width)));
  return more.length === 0 && width === rows && rowSums.every(isOne);
}

/** The numbers of a tensor that a run needs. */
export function numbersOf(scope: GnnScope, name: string, findings: GnnFindings): Evaluated | undefined {
  const tensor = scope.tensor(name);
  if (tensor) {
    // A literal was compared with its declaration earlier. F and G may be declared as the free energies.
    const declared = scope.values.get(name)?.tensor || /^[FG]$/.test(name) ? undefined : scope.declaredShape(name);
    if (declared?.length && !fitsDeclaration(name, tensor.shape, declared)) {
      const [have, want] = [tensor.shape, declared].map((shape) => shapeText(withoutOnes(shape)));
      findings.error(
        'misfitLiteral',
        scope.lineOf(name),
        `The value of ${name} has the shape ${have}, but is declared as ${want}.`,
      );
    }
    return tensor;
  }
  const value = scope.values.get(name);
  if (!value) return findings.cannotRun(`${name} has no value.`);
  if (value.fault) return findings.cannotRun(`The value of ${name} ${value.fault}.`);
  const advice = /\d\s*;\s*[-\d]/.test(value.text) ? ' Numbers are separated by commas, not semicolons.' : '';
  const message = `The value of ${name} is neither numbers nor a constructor such as eye(2) with known sizes, so it stays text.${advice}`;
  findings.warn('notNumbers', value.line, message);
  return findings.cannotRun(message);
}

export function hasNoNegative(scope: GnnScope, name: string, { data }: Tensor, findings: GnnFindings): boolean {
  let least = 0;
  for (let at = 0; at < data.length; at++) least = Math.min(least, data[at] as number);
  if (least < 0)
    findings.fatal('negative', scope.lineOf(name), `${name} holds ${least}, and may hold nothing negative.`);
  return least === 0;
}

/** Reports an error unless the tensor holds distributions over its first axis, and returns it normalised. */
export function asDistributions(scope: GnnScope, name: string, tensor: Tensor, findings: GnnFindings): Tensor {
  if (hasNoNegative(scope, name, tensor, findings) && !sumsToOne(tensor)) {
    const rule = tensor.shape.length > 1 ? `Each column of ${name} must sum to 1` : `${name} must sum to 1`;
    const advice = rowsSumToOne(tensor) ? ' Its rows do, so it may be transposed.' : '';
    findings.error('notNormalized', scope.lineOf(name), `${rule}, but ${wrongSums(tensor)}.${advice}`);
  }
  return normalized(tensor);
}
