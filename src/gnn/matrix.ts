import type { Matrix } from './generative.js';

type Vector = readonly number[];

export const inner = (a: Vector, b: Vector): number =>
  a.reduce((total, value, index) => total + value * (b[index] ?? 0), 0);

export const addVectors = (a: Vector, b: Vector, scale = 1): number[] =>
  a.map((value, index) => value + scale * (b[index] ?? 0));

export const addMatrices = (a: Matrix, b: Matrix, scale = 1): Matrix =>
  a.map((row, index) => addVectors(row, b[index] ?? [], scale));

export const transpose = (matrix: Matrix): Matrix =>
  (matrix[0] ?? []).map((_, column) => matrix.map((row) => row[column] ?? 0));

export const timesVector = (matrix: Matrix, vector: Vector): number[] => matrix.map((row) => inner(row, vector));

/** a · bᵀ, which needs no columns. */
export const timesTransposed = (a: Matrix, b: Matrix): Matrix => a.map((row) => timesVector(b, row));

/** a · covariance · aᵀ: the covariance of a transformed variable. */
export const transformed = (a: Matrix, covariance: Matrix): Matrix =>
  timesTransposed(timesTransposed(a, covariance), a);

export const identity = (size: number): Matrix =>
  Array.from({ length: size }, (_, row) => Array.from({ length: size }, (_, column) => Number(row === column)));

export const diagonal = (matrix: Matrix): number[] => matrix.map((row, index) => row[index] ?? 0);

/** The lower triangle L of L · Lᵀ, with short rows. Undefined unless the matrix is positive semi-definite. */
export function cholesky(matrix: Matrix): Matrix | undefined {
  const lower: number[][] = [];
  for (const [i, given] of matrix.entries()) {
    const row: number[] = [];
    const noise = 1e-12 * Math.abs(given[i] ?? 0);
    for (const [j, above] of lower.entries()) {
      const rest = (given[j] ?? 0) - inner(row, above);
      const pivot = above[j] ?? 0;
      if (pivot === 0 && Math.abs(rest) > noise) return undefined;
      row.push(pivot === 0 ? 0 : rest / pivot);
    }
    const rest = (given[i] ?? 0) - inner(row, row);
    if (!(rest >= -noise)) return undefined;
    lower.push([...row, rest > noise ? Math.sqrt(rest) : 0]);
  }
  return lower;
}

/** Solves L · Lᵀ · x = b. */
export function solve(lower: Matrix, b: Vector): number[] {
  const x: number[] = [];
  for (const [i, row] of lower.entries()) x.push(((b[i] ?? 0) - inner(x, row)) / (row[i] ?? 1));
  for (let i = lower.length - 1; i >= 0; i--) {
    const row = lower[i] ?? [];
    const solved = (x[i] ?? 0) / (row[i] ?? 1);
    x[i] = solved;
    for (let j = 0; j < i; j++) x[j] = (x[j] ?? 0) - (row[j] ?? 0) * solved;
  }
  return x;
}
