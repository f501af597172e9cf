/** Numbers in row-major order: the last axis varies fastest. */
export interface Tensor {
  readonly shape: readonly number[];
  readonly data: Float64Array;
}

export type Nested = number | readonly Nested[];

export const product = (sizes: readonly number[]): number => sizes.reduce((total, size) => total * size, 1);

export const withoutOnes = (shape: readonly number[]): number[] => shape.filter((size) => size !== 1);

export const sameShape = (a: readonly number[], b: readonly number[]): boolean =>
  a.length === b.length && a.every((size, axis) => size === b[axis]);

export const shapeText = (shape: readonly (number | string)[]): string => shape.join('×') || 'one number';

/** Enough digits to read, and none of the noise of binary fractions. */
export const rounded = (value: number, digits = 4): number => Number(value.toPrecision(digits));

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** Returns the index of the largest value, or the lowest such index if there is a tie. */
export function indexOfLargest(values: ArrayLike<number>): number {
  let best = 0;
  for (let index = 1; index < values.length; index++) {
    if ((values[index] as number) > (values[best] as number)) best = index;
  }
  return best;
}

/** The index on each axis of the element at a flat position. */
export function unravel(position: number, shape: readonly number[]): number[] {
  const indices = shape.map(() => 0);
  for (let axis = shape.length - 1, rest = position; axis >= 0; axis--) {
    indices[axis] = rest % (shape[axis] as number);
    rest = Math.floor(rest / (shape[axis] as number));
  }
  return indices;
}

export function toNested({ shape, data }: Tensor): Nested {
  const [length, ...inner] = shape;
  if (length === undefined) return data[0] as number;
  if (inner.length === 0) return Array.from(data);
  const size = product(inner);
  return Array.from({ length }, (_, index) =>
    toNested({ shape: inner, data: data.subarray(index * size, (index + 1) * size) }),
  );
}

/** Axis `n` of the result is axis `axes[n]` of the three-axis tensor. */
export function permute({ shape, data }: Tensor, axes: readonly number[]): Tensor {
  const strides = axes.map((axis) => product(shape.slice(axis + 1)));
  const permuted = axes.map((axis) => shape[axis] as number);
  const [outer = 1, middle = 1, inner = 1] = permuted;
  const [outerStride = 0, middleStride = 0, innerStride = 0] = strides;
  const result = new Float64Array(data.length);
  for (let i = 0, to = 0; i < outer; i++) {
    for (let j = 0; j < middle; j++) {
      const from = i * outerStride + j * middleStride;
      for (let k = 0; k < inner; k++) result[to++] = data[from + k * innerStride] as number;
    }
  }
  return { shape: permuted, data: result };
}

/** The sums over the first axis: one for each combination of the other axes. */
export function columnSums({ shape, data }: Tensor): Float64Array {
  const sums = new Float64Array(data.length / (shape[0] ?? 1));
  for (let from = 0; from < data.length; ) {
    for (let column = 0; column < sums.length; column++) {
      sums[column] = (sums[column] as number) + (data[from++] as number);
    }
  }
  return sums;
}

/**
 * The last bits of a sum depend on the order of its terms. Without this rounding, normalising would make equal numbers
 * unequal.
 */
const withoutSummingNoise = (total: number): number =>
  Math.abs(total - 1) < 0.01 ? Math.round(total * 2 ** 44) / 2 ** 44 : total;

/** Makes each column sum to 1. A column of zeros says nothing, and so becomes uniform. */
export function normalized(tensor: Tensor): Tensor {
  const sums = columnSums(tensor).map(withoutSummingNoise);
  const data = new Float64Array(tensor.data.length);
  const uniform = sums.length / data.length;
  for (let at = 0; at < data.length; ) {
    for (let column = 0; column < sums.length; column++, at++) {
      const total = sums[column] as number;
      data[at] = total > 0 ? (tensor.data[at] as number) / total : uniform;
    }
  }
  return { shape: tensor.shape, data };
}

/** softmax(precision · ln tensor) over the first axis. A zero stays zero, unless the precision is zero too. */
export function withPrecision(tensor: Tensor, precision = 1): Tensor {
  if (precision === 1) return tensor;
  const { shape, data } = tensor;
  // Dividing by each column's largest value keeps a high precision from rounding the whole column to zero.
  const largest = new Float64Array(data.length / (shape[0] ?? 1));
  for (const [at, value] of data.entries())
    largest[at % largest.length] = Math.max(largest[at % largest.length] as number, value);
  const powers = data.map((value, at) => (value / (largest[at % largest.length] as number)) ** precision);
  return normalized({ shape, data: powers });
}

export function column({ shape, data }: Tensor, index: number): Float64Array {
  const rows = shape[0] ?? 1;
  return Float64Array.from({ length: rows }, (_, row) => data[row * (data.length / rows) + index] as number);
}

/** The matrix at one index of the last axis of a three-axis tensor, such as the transitions of one action. */
export function lastAxisSlice({ shape, data }: Tensor, index: number): Tensor {
  const depth = shape.at(-1) ?? 1;
  const slice = new Float64Array(data.length / depth);
  for (let at = 0; at < slice.length; at++) slice[at] = data[at * depth + index] as number;
  return { shape: shape.slice(0, -1), data: slice };
}

/** Fills `result` with every product of one element from each vector. The last vector varies fastest. */
export function outerProduct(vectors: readonly Float64Array[], result: Float64Array): Float64Array {
  let filled = 1;
  result[0] = 1;
  for (const vector of vectors) {
    // Going backwards, each element is read before its place is written.
    for (let from = filled - 1; from >= 0; from--) {
      const weight = result[from] as number;
      for (let at = 0; at < vector.length; at++) result[from * vector.length + at] = weight * (vector[at] as number);
    }
    filled *= vector.length;
  }
  return result;
}
