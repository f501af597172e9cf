import Big from 'big.js';

export const MOST_DECIMALS = 8;
/** A JavaScript number with more digits than this may have been rounded. */
export const EXACT_DOUBLE_DIGITS = 15;
const WHOLE = /^-?\d+$/;
/** No JavaScript number needs more characters than this. */
const LONGEST_SPELLING = 400;

/** A JSON number with too many digits for a JavaScript number. It keeps the digits as they were written. */
export class Numeral {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }

  valueOf(): number {
    return Number(this.#text);
  }

  /** Whether converting it to a JavaScript number would change its value. */
  get wouldRound(): boolean {
    const number = this.valueOf();
    if (WHOLE.test(this.#text)) return !Number.isSafeInteger(number);
    return String(number) !== this.#text && !spells(this.#text, number);
  }

  /** Whether it has more decimals than a Decimal holds, in which case it cannot be an id or a stored amount. */
  get isFloat(): boolean {
    const { c: digits, e: exponent } = new Big(this.#text);
    return digits.length - exponent - 1 > MOST_DECIMALS;
  }

  /** Whether it is a float printed with 17 digits, as some languages print every float. */
  get isPrintedFloat(): boolean {
    return this.isFloat && spells(this.#text, this.valueOf(), 17);
  }

  /** Gives a string, as for a Long or a Decimal, if a JavaScript number would lose digits that those types hold. */
  toJSON(): string | number {
    return this.wouldRound && !this.isFloat ? this.#text : this.valueOf();
  }
}

const spells = (text: string, number: number, digits?: number): boolean =>
  Number.isFinite(number) && text.length <= LONGEST_SPELLING && new Big(number.toPrecision(digits)).eq(text);

/** Returns a plain number, unless that would be rounded or has so many digits that a Decimal would refuse it. */
export function numberOrNumeral(text: string): number | Numeral {
  const numeral = new Numeral(text);
  if (numeral.wouldRound) return numeral;
  const isPlain = WHOLE.test(text) || numeral.isFloat || new Big(text).c.length <= EXACT_DOUBLE_DIGITS;
  return isPlain ? Number(text) : numeral;
}
