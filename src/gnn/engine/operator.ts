import type { Tensor } from '../tensor.js';

/** A tensor as a matrix of its first axis by the rest, ready to multiply vectors. */
export interface LinearOperator {
  /** The multiplications that one `apply` takes. */
  readonly cost: number;
  apply(vector: Float64Array, result: Float64Array): void;
}

class DenseOperator implements LinearOperator {
  readonly cost: number;

  constructor(readonly data: Float64Array) {
    this.cost = data.length;
  }

  apply(vector: Float64Array, result: Float64Array): void {
    const { data } = this;
    const width = vector.length;
    let row = 0;
    // Taking four rows at a time reads the vector once, and keeps four independent sums.
    for (; row + 4 <= result.length; row += 4) {
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let column = 0, at = row * width; column < width; column++, at++) {
        const weight = vector[column] as number;
        a += weight * (data[at] as number);
        b += weight * (data[at + width] as number);
        c += weight * (data[at + 2 * width] as number);
        d += weight * (data[at + 3 * width] as number);
      }
      result[row] = a;
      result[row + 1] = b;
      result[row + 2] = c;
      result[row + 3] = d;
    }
    for (; row < result.length; row++) {
      let total = 0;
      for (let column = 0; column < width; column++)
        total += (vector[column] as number) * (data[row * width + column] as number);
      result[row] = total;
    }
  }
}

/** Most rows of real models are one constant, zero or noise, with a few peaks. This multiplies only the peaks. */
class PeakOperator implements LinearOperator {
  readonly cost: number;
  readonly #floors: Float64Array;
  readonly #rows: Int32Array;
  readonly #columns: Int32Array;
  readonly #heights: Float64Array;

  constructor(data: Float64Array, floors: Float64Array, peaks: readonly number[]) {
    const width = data.length / floors.length;
    this.cost = 3 * peaks.length + floors.length + width;
    this.#floors = floors;
    this.#rows = Int32Array.from(peaks, (at) => at / width);
    this.#columns = Int32Array.from(peaks, (at) => at % width);
    this.#heights = Float64Array.from(peaks, (at) => (data[at] as number) - (floors[Math.floor(at / width)] as number));
  }

  apply(vector: Float64Array, result: Float64Array): void {
    const floors = this.#floors;
    const rows = this.#rows;
    const columns = this.#columns;
    const heights = this.#heights;
    let mass = 0;
    for (let column = 0; column < vector.length; column++) mass += vector[column] as number;
    for (let row = 0; row < floors.length; row++) result[row] = mass * (floors[row] as number);
    for (let peak = 0; peak < heights.length; peak++) {
      const row = rows[peak] as number;
      result[row] = (result[row] as number) + (heights[peak] as number) * (vector[columns[peak] as number] as number);
    }
  }
}

export function operatorOf({ shape: [rows = 1], data }: Tensor): LinearOperator {
  const width = data.length / rows;
  const floors = new Float64Array(rows);
  const peaks: number[] = [];
  for (let row = 0; row < rows; row++) {
    const end = (row + 1) * width;
    let floor = Infinity;
    for (let at = row * width; at < end; at++) floor = Math.min(floor, data[at] as number);
    for (let at = row * width; at < end; at++) if (data[at] !== floor) peaks.push(at);
    if (peaks.length > data.length / 4) return new DenseOperator(data);
    floors[row] = floor;
  }
  return new PeakOperator(data, floors, peaks);
}
