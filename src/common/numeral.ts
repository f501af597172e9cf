import Big from 'big.js';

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

  /** Text, as a Long or a Decimal is. A floating-point number that was printed in full loses nothing as a number. */
  toJSON(): string | number {
    const number = this.valueOf();
    return /\.\d{9}/.test(this.#text) && spells(this.#text, number, 17) ? number : this.#text;
  }
}

const spells = (text: string, number: number, digits?: number): boolean =>
  Number.isFinite(number) && text.length <= LONGEST_SPELLING && new Big(number.toPrecision(digits)).eq(text);

/** The number that JSON text spells, unless it would print as another. */
export function numberOrNumeral(text: string): number | Numeral {
  const number = Number(text);
  const isKept = /^-?\d+$/.test(text) ? Number.isSafeInteger(number) : String(number) === text || spells(text, number);
  return isKept ? number : new Numeral(text);
}
