/** Mulberry32. It is short enough for the generated Python script to repeat, so a seed gives the same run in both. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed >>> 0;
  }

  /** From 0 up to, but not including, 1. */
  uniform(): number {
    this.#state = (this.#state + 0x6d2b79f5) >>> 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  index(probabilities: Float64Array): number {
    let rest = this.uniform();
    for (const [index, probability] of probabilities.entries()) {
      rest -= probability;
      if (rest < 0) return index;
    }
    return probabilities.findLastIndex((probability) => probability > 0);
  }
}
