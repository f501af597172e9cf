import Big from 'big.js';

export const MOST_DECIMALS = 8;
/** Beyond this many digits a JavaScript number may be the rounded form of another. */
export const EXACT_DOUBLE_DIGITS = 15;
const WHOLE = /^-?\d+$/;
/** No JavaScript number has a longer spelling. */
const LONGEST_SPELLING = 400;

/** A number of JSON text that has too many digits to be trusted to a JavaScript number. It keeps them as written. */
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

  /** As a JavaScript number it would print as another. */
  get wouldRound(): boolean {
    const number = this.valueOf();
    if (WHOLE.test(this.#text)) return !Number.isSafeInteger(number);
    return String(number) !== this.#text && !spells(this.#text, number);
  }

  /** It has more decimals than a Decimal holds, so it is no id and no stored amount. */
  get isFloat(): boolean {
    const { c: digits, e: exponent } = new Big(this.#text);
    return digits.length - exponent - 1 > MOST_DECIMALS;
  }

  /** It is a JavaScript number, printed with the 17 digits that some languages always give one. */
  get isPrintedFloat(): boolean {
    return this.isFloat && spells(this.#text, this.valueOf(), 17);
  }

  /** Text, as a Long or a Decimal is, where a number would lose digits of one. */
  toJSON(): string | number {
    return this.wouldRound && !this.isFloat ? this.#text : this.valueOf();
  }
}

const spells = (text: string, number: number, digits?: number): boolean =>
  Number.isFinite(number) && text.length <= LONGEST_SPELLING && new Big(number.toPrecision(digits)).eq(text);

/** The number that JSON text spells, unless it would be rounded, or be refused by a Decimal as one that may have been. */
export function numberOrNumeral(text: string): number | Numeral {
  const numeral = new Numeral(text);
  if (numeral.wouldRound) return numeral;
  const isPlain = WHOLE.test(text) || numeral.isFloat || new Big(text).c.length <= EXACT_DOUBLE_DIGITS;
  return isPlain ? Number(text) : numeral;
}
