import { GNN_LIMITS } from '../limits.js';
import type { GnnAssignment } from './tree.js';

const NUMBER = /([+\-−]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?: *\/ *(\d+\.?\d*))?/y;
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const codeOf = (char: string): number => char.charCodeAt(0);
const [ZERO, POINT, COMMA, CLOSE, SPACE] = [codeOf('0'), codeOf('.'), codeOf(','), codeOf(')'), codeOf(' ')];

/** Reads nested lists of numbers in one pass, and measures them as it goes. */
class LiteralReader {
  readonly #text: string;
  readonly #numbers: Float64Array;
  #count = 0;
  #at = 0;
  /** The length of the lists at each depth, and the number of items so far in each open list. */
  readonly #shape: number[] = [];
  readonly #open: number[] = [];
  #numberDepth: number | undefined;
  #fault: string | undefined;

  constructor(text: string) {
    this.#text = text;
    this.#numbers = new Float64Array(Math.ceil(text.length / 2));
  }

  read(): Pick<GnnAssignment, 'tensor' | 'fault'> {
    const text = this.#text;
    let mayBeNumber = true;
    let outermost = 0;
    while (this.#at < text.length) {
      const char = text[this.#at];
      if (char === ' ' || char === '\n' || char === '\t' || char === '\u00a0') this.#at++;
      else if (char === ',') {
        if (mayBeNumber) return {};
        mayBeNumber = true;
        this.#at++;
      } else if (char === ')' || char === ']' || char === '}') {
        if (!this.#close()) return {};
        mayBeNumber = false;
      } else {
        const depth = this.#open.length;
        if (depth === 0 && ++outermost > 1) return {};
        if (depth > 0) this.#open[depth - 1] = (this.#open[depth - 1] as number) + 1;
        const opens = char === '(' || char === '[' || char === '{';
        if (opens && depth === GNN_LIMITS.axes) return { fault: `has more than ${GNN_LIMITS.axes} levels of brackets` };
        if (opens) this.#enter();
        else if (!mayBeNumber || !this.#readNumber(depth)) return {};
        mayBeNumber = opens;
      }
    }
    if (this.#count === 0) return {};
    if (this.#fault) return { fault: this.#fault };
    return { tensor: { shape: this.#shape, data: this.#numbers.slice(0, this.#count) } };
  }

  #enter(): void {
    this.#open.push(0);
    this.#at++;
  }

  #close(): boolean {
    const length = this.#open.pop();
    if (!length) return false;
    const depth = this.#open.length;
    const expected = (this.#shape[depth] ?? length) as number;
    if (length !== expected) this.#fault ??= `is ragged: a list of ${length} stands beside a list of ${expected}`;
    this.#shape[depth] = expected;
    this.#at++;
    return true;
  }

  #readNumber(depth: number): boolean {
    const value = this.#plainDecimal(this.#at) ?? this.#anyNumber();
    if (!Number.isFinite(value)) return false;
    this.#numberDepth ??= depth;
    if (depth !== this.#numberDepth) this.#fault ??= 'is ragged: numbers stand beside lists';
    this.#numbers[this.#count++] = value;
    if (depth > 0) this.#open[depth - 1] = (this.#open[depth - 1] as number) + this.#readPlainRun();
    return true;
  }

  /**
   * Reads the plain decimals that follow in the same list, and returns their count. This is the hot path for large
   * models.
   */
  #readPlainRun(): number {
    const text = this.#text;
    const before = this.#count;
    while (text.charCodeAt(this.#at) === COMMA) {
      const value = this.#plainDecimal(this.#at + (text.charCodeAt(this.#at + 1) === SPACE ? 2 : 1));
      if (value === undefined) break;
      this.#numbers[this.#count++] = value;
    }
    return this.#count - before;
  }

  /** Reads a plain decimal without making a string. Up to 15 digits, the division gives exactly what `Number` would. */
  #plainDecimal(start: number): number | undefined {
    let digits = 0;
    let whole = 0;
    let beforePoint = -1;
    for (let at = start; digits <= EXACT_DIGITS; at++) {
      const code = this.#text.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) {
        whole = whole * 10 + (code - ZERO);
        digits++;
      } else if (code === POINT && beforePoint < 0) beforePoint = digits;
      else if (digits > 0 && (code === COMMA || code === CLOSE)) {
        this.#at = at;
        return whole / (POWERS_OF_TEN[beforePoint < 0 ? 0 : digits - beforePoint] as number);
      } else break;
    }
    return undefined;
  }

  #anyNumber(): number {
    NUMBER.lastIndex = this.#at;
    const [, numerator, denominator = '1'] = NUMBER.exec(this.#text) ?? [];
    this.#at = NUMBER.lastIndex;
    return Number(numerator?.replace('−', '-')) / Number(denominator);
  }
}

/** Returns a tensor or an error, or neither if the text is not numbers. Every level of brackets is an axis. */
export const readLiteral = (text: string): Pick<GnnAssignment, 'tensor' | 'fault'> => new LiteralReader(text).read();
