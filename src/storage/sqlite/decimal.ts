import Big from 'big.js';
import { DECIMAL_DIGITS } from '../../common/scalar.js';

const complement = (digits: string): string => digits.replace(/\d/g, (digit) => String(9 - Number(digit)));

/**
 * SQLite has no exact decimal, so one is stored as fixed-width text whose byte order is its numeric order, which
 * lets comparisons, sorting and indexes stay native. A negative number is `-` and the nines' complement of its digits.
 */
export function encodeDecimal(digits: string, wholeDigits: number = DECIMAL_DIGITS.whole): string {
  const negative = digits.startsWith('-');
  const point = digits.includes('.') ? digits.indexOf('.') : digits.length;
  const whole = digits.slice(Number(negative), point).padStart(wholeDigits, '0');
  const padded = `${whole}.${digits.slice(point + 1).padEnd(DECIMAL_DIGITS.fraction, '0')}`;
  return negative ? `-${complement(padded)}` : padded;
}

export const unfold = (stored: string): string => (stored.startsWith('-') ? complement(stored) : stored);

export function decodeDecimal(stored: string): string {
  const digits = unfold(stored);
  const sign = digits.startsWith('-') ? '-' : '';
  const point = digits.indexOf('.');
  if (point < 0) return digits;
  let start = sign.length;
  let end = digits.length;
  while (start < point - 1 && digits[start] === '0') start++;
  while (end > point + 1 && digits[end - 1] === '0') end--;
  return sign + digits.slice(start, end === point + 1 ? point : end);
}

const SCALE = 10n ** BigInt(DECIMAL_DIGITS.fraction);
/** A sum can outgrow the column that it came from. */
const SUM_WHOLE_DIGITS = 2 * DECIMAL_DIGITS.whole;

/** A stored integer or decimal as a count of hundred-millionths, which BigInt adds exactly and quickly. */
export function toUnits(cell: bigint | string): bigint {
  return typeof cell === 'bigint' ? cell * SCALE : BigInt(unfold(cell).replace('.', ''));
}

export function encodeUnits(units: bigint): string {
  return encodeDecimal(new Big(`${units}e-${DECIMAL_DIGITS.fraction}`).toFixed(), SUM_WHOLE_DIGITS);
}
