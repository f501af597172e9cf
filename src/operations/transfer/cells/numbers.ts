import type { Readings } from './convention.js';

export type DecimalMark = 'point' | 'comma';

/** No three digits after a point, which might be thousands. */
const PLAIN = /^-?\d+$/;
const PLAIN_FRACTION = /^-?\d+\.(?:\d\d?|\d{4,})$/;

/** Groups of three, or India's groups of two before the last. */
const numeralWith = (mark: string, between: string): RegExp =>
  new RegExp(
    `^(\\d*|[1-9]\\d{0,2}([${between} '’])(?:\\d{3}\\2)*\\d{3}|[1-9]\\d?,(?:\\d\\d,)+\\d{3})(?:[${mark}](\\d*))?(e[+-]?\\d+)?$`,
    'i',
  );
const NUMERALS = [
  ['point', numeralWith('.', ',')],
  ['comma', numeralWith(',', '.')],
] as const;

export const CURRENCY_SIGN = /\p{Sc}/u;
const SIGNED = /^(?:\((.*)\)|-(.*)|(.*)-|\+?(.*))$/s;

/** As a spreadsheet shows a number that is too long for its cell, and then saves it: 1.23457E+11. */
export function isRounded(cell: string): boolean {
  const [, fraction = '', exponent] = /^-?\d[.,](\d+)E\+(\d\d)$/.exec(cell) ?? [];
  return Number(exponent) > Math.max(10, fraction.length);
}

/** Returns the cell unchanged if it is not a number. */
export function readNumeral(cell: string): Readings<DecimalMark> {
  if (PLAIN.test(cell)) return cell;
  if (PLAIN_FRACTION.test(cell)) return [['point', cell]];
  const bare = cell.normalize('NFKC').replace(/[−–]/g, '-').replace(CURRENCY_SIGN, '').trim();
  const [, bracketed, minusFirst, minusLast, positive] = SIGNED.exec(bare) ?? [];
  const digits = (bracketed ?? minusFirst ?? minusLast ?? positive ?? '').trim();
  const readings = NUMERALS.flatMap(([mark, numeral]) => {
    const [, whole = '', , fraction = '', exponent = ''] = numeral.exec(digits) ?? [];
    if (whole + fraction === '') return [];
    const number = `${whole.replace(/\D/g, '') || '0'}${fraction && `.${fraction}`}${exponent}`;
    return [[mark, positive === undefined ? `-${number}` : number] as const];
  });
  return readings.length > 0 ? readings : cell;
}
