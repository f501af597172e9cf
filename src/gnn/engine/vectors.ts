/** pymdp's floor under logarithms in 64-bit mode. It decides what an impossible observation leads to. */
export const FLOOR = Number.EPSILON;

export const ln = (value: number): number => Math.log(Math.max(value, FLOOR));

export function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] as number) * (b[at] as number);
  return total;
}

/** The entropy in nats. Distributions often repeat a value, so its logarithm is computed only once. */
export function entropy(probabilities: Float64Array): number {
  let total = 0;
  let previous = 0;
  let term = 0;
  for (let at = 0; at < probabilities.length; at++) {
    const probability = probabilities[at] as number;
    if (probability !== previous) {
      previous = probability;
      term = probability * ln(probability);
    }
    total -= term;
  }
  return total;
}

/** Applies softmax in place. */
export function softmax(values: Float64Array): Float64Array {
  let largest = -Infinity;
  let total = 0;
  for (let at = 0; at < values.length; at++) largest = Math.max(largest, values[at] as number);
  for (let at = 0; at < values.length; at++) {
    const weight = Math.exp((values[at] as number) - largest);
    values[at] = weight;
    total += weight;
  }
  for (let at = 0; at < values.length; at++) values[at] = (values[at] as number) / total;
  return values;
}

/** Several times quicker than `Array.from`, which goes through an iterator. */
export function toNumberArray(values: Float64Array): number[] {
  const list: number[] = [];
  for (let at = 0; at < values.length; at++) list.push(values[at] as number);
  return list;
}
