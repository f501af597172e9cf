import { overLimit } from '../../common/limits.js';

/** `docs/microflows.md` gives the same figures to users. */
export const EXPRESSION_LIMITS = {
  textCharacters: 16 * 1024 * 1024,
  /** A Decimal is exact up to this many digits, and rounded beyond them. */
  decimalDigits: 200,
  decimalExponent: 1000,
} as const;

export function checkTextLength(length: number): void {
  const { textCharacters } = EXPRESSION_LIMITS;
  if (length > textCharacters) throw overLimit('A text has too many characters', textCharacters);
}
