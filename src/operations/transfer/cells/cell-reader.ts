import Big from 'big.js';
import { cached } from '../../../common/collections.js';
import { DECIMAL_DIGITS, InvalidValue, isBytes, isNumeric } from '../../../common/scalar.js';
import { quote } from '../../../common/text.js';
import { unmarkText } from '../../../common/text-mark.js';
import type { QueryContext } from '../../../core/index.js';
import { type AttributeMember, type Domain, hasType } from '../../../mdl/model/domain.js';
import type { Diagnostics } from '../diagnostics.js';
import type { Table } from '../files/table.js';
import { Convention } from './convention.js';
import { type DateOrder, type DateReadings, dateOrderOf, readDate } from './dates.js';
import { CURRENCY_SIGN, type DecimalMark, isRounded, readNumeral } from './numbers.js';
import { FaultyCell, type SheetNumber } from './sheet-cells.js';
import { optionFinder, truthOf } from './words.js';

/** Whether 15% is 0.15 or 15. */
type Percent = 'fraction' | 'points';

export interface CellOptions {
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
  readonly firstYear?: number;
  readonly percent?: Percent;
  /** Words that stand for no value, in any case. */
  readonly empty?: readonly string[];
}

/** A year of two digits is more often in the past, as a birth date is, than far in the future. */
const YEARS_BACK = 80;
/** Longer cells are not tried against the patterns. */
export const LONGEST_NUMBER_OR_DATE = 120;
/** A number with so many digits was calculated, as 10/3 is, and not typed. */
const CALCULATED_DIGITS = 12;
const DAY_NUMBER = /^\d{5}([.,]\d+)?$/;
const MAY_COMPOSE = /[\p{M}\u1160-\u11ff]/u;

/** Text as the same file would hold it on any system: macOS splits accents off, and Windows adds CR to line breaks. */
export function tidyText(text: string): string {
  const composed = MAY_COMPOSE.test(text) ? text.normalize() : text;
  return composed.includes('\r') ? composed.replaceAll('\r\n', '\n') : composed;
}

/** Converts cells as people write them to the form that the record tools take. It does not validate them. */
export class CellReader {
  readonly #domain: Domain;
  readonly #options: CellOptions;
  readonly #diagnostics: Diagnostics;
  readonly #locale: string | undefined;
  readonly #localeOrder: DateOrder | undefined;
  readonly #firstYear: number;
  readonly #marks: Convention<DecimalMark>;
  readonly #orders: Convention<DateOrder>;
  readonly #percents: Convention<Percent>;
  readonly #emptyWords: ReadonlySet<string>;
  /** In JSON and in comma-separated files, 1.234 has a decimal point unless the file shows otherwise. */
  readonly #usualMark: DecimalMark | undefined;
  readonly #currencies = new Map<AttributeMember, string>();
  readonly #optionFinders = new Map<AttributeMember, ReturnType<typeof optionFinder>>();
  #isScanned = false;

  constructor({ schema, now, calendar }: QueryContext, table: Table, options: CellOptions, diagnostics: Diagnostics) {
    this.#domain = schema.domain;
    this.#locale = calendar.locale;
    this.#localeOrder = calendar.locale === undefined ? undefined : dateOrderOf(calendar.locale);
    this.#options = options;
    this.#diagnostics = diagnostics;
    this.#firstYear = options.firstYear ?? now.getUTCFullYear() - YEARS_BACK;
    this.#marks = new Convention('--decimal', options.decimal);
    this.#orders = new Convention('--date-order', options.dateOrder);
    this.#percents = new Convention('--percent', options.percent);
    this.#emptyWords = new Set(options.empty?.map((word) => word.trim().toLowerCase()));
    this.#usualMark = table.format === 'jsonl' || table.delimiter === ',' ? 'point' : undefined;
  }

  get needsScan(): boolean {
    return this.#marks.needsScan || this.#orders.needsScan;
  }

  meansEmpty(cell: unknown): boolean {
    if (this.#emptyWords.size === 0) return false;
    const text = cell instanceof FaultyCell ? cell.shown : cell;
    return typeof text === 'string' && this.#emptyWords.has(unmarkText(text).trim().toLowerCase());
  }

  /** Learns how the file writes numbers and dates. */
  observe(member: AttributeMember, cell: string): void {
    this.#isScanned = true;
    if (cell.length > LONGEST_NUMBER_OR_DATE) return;
    if (isNumeric(member.storedAs)) this.#marks.observe(member, readNumeral(cell.replace('%', '').trim()));
    else if (member.storedAs === 'instant') this.#orders.observe(member, this.#dateReadings(cell.trim()).readings);
  }

  /** With `isDumped`, an enumeration's name wins over another value's caption. */
  read(member: AttributeMember, cell: string, isDumped: boolean): unknown {
    if (hasType(member, 'Enumeration')) return this.#readOption(member, cell.trim(), isDumped);
    const type = member.storedAs;
    if (type === 'text' || isBytes(type) || cell.length > LONGEST_NUMBER_OR_DATE) return cell;
    if (type === 'boolean') return truthOf(cell.trim()) ?? cell;
    return type === 'instant' ? this.#readDate(member, cell.trim()) : this.#readNumber(member, cell.trim());
  }

  readSheetNumber(member: AttributeMember, cell: SheetNumber, line: number): unknown {
    if (!isNumeric(member.storedAs))
      return this.read(member, member.storedAs === 'text' ? cell.show() : cell.digits, false);
    const digits = cell.isPercent ? this.#readPercent(member, new Big(cell.digits).times(100)) : cell.digits;
    if (digits instanceof InvalidValue || member.storedAs !== 'decimal' || digits.length < CALCULATED_DIGITS)
      return digits;
    const number = new Big(digits);
    const rounded = number.round(DECIMAL_DIGITS.fraction);
    if (number.c.length < CALCULATED_DIGITS || rounded.eq(number)) return digits;
    const message = `${member.name} holds ${DECIMAL_DIGITS.fraction} decimals, so numbers such as ${digits} were rounded to that.`;
    this.#diagnostics.warn(`rounded ${member.id}`, { line, message });
    return rounded.toFixed();
  }

  /** A whole number cannot hold the fraction. */
  #readPercent(member: AttributeMember, points: Big): string | InvalidValue {
    const readings = [
      ['fraction', points.times('0.01').toFixed()],
      ['points', points.toFixed()],
    ] as const;
    return this.#percents.choose(
      member,
      `${points.toFixed()}%`,
      readings,
      member.storedAs === 'decimal' ? undefined : 'points',
    );
  }

  #readOption(member: AttributeMember, cell: string, isDumped: boolean): string | InvalidValue {
    const find = cached(this.#optionFinders, member, () =>
      optionFinder(this.#domain.enumerationValues(member.definition) ?? []),
    );
    const names = find(cell);
    if (names.length <= 1 || (isDumped && names.includes(cell))) return names.length === 1 ? (names[0] ?? cell) : cell;
    return new InvalidValue(`is ${quote(cell)}, which is the name or the caption of ${names.join(' and of ')}`);
  }

  #readNumber(member: AttributeMember, cell: string): string | InvalidValue {
    const [, points] = /^([^%]+)%$/.exec(cell) ?? [];
    if (points !== undefined) {
      const read = this.#readNumber(member, points.trim());
      if (read instanceof InvalidValue) return read;
      return /^-?\d+(\.\d+)?$/.test(read) ? this.#readPercent(member, new Big(read)) : cell;
    }
    if (cell.includes('E+') && isRounded(cell)) {
      const advice = ' Give the column a format that shows every digit, and save it again.';
      return new InvalidValue(`is ${quote(cell)}, which a spreadsheet has rounded`, advice);
    }
    const sign = CURRENCY_SIGN.exec(cell)?.[0];
    if (sign && sign !== cached(this.#currencies, member, () => sign))
      return new InvalidValue(`is ${quote(cell)}, where an earlier row has ${this.#currencies.get(member)}`);
    const usual = member.storedAs === 'decimal' ? this.#usualMark : undefined;
    return this.#marks.choose(member, cell, readNumeral(cell), usual);
  }

  #dateReadings(cell: string): DateReadings {
    return readDate(cell, this.#firstYear, this.#options.dateOrder === 'ymd', this.#locale);
  }

  #readDate(member: AttributeMember, cell: string): string | InvalidValue {
    if (DAY_NUMBER.test(cell)) {
      const advice = ' Give the column a date format, and save it again.';
      return new InvalidValue(`is ${quote(cell)}, which is a spreadsheet's count of days, and no date`, advice);
    }
    const { readings, usual, lacksCentury } = this.#dateReadings(cell);
    const date = this.#orders.choose(member, cell, readings, usual ?? this.#localeOrder);
    const isAmbiguous = typeof readings !== 'string' && readings.some(([, other]) => other !== date);
    if (isAmbiguous && !usual && this.#isScanned && this.#orders.isOpen && typeof date === 'string') {
      const message = `The file does not show the order of day and month, so ${quote(cell)} was read as in ${this.#locale}: ${date}.`;
      this.#diagnostics.warn('date order', { message, hint: '--date-order changes that.' });
    }
    if (lacksCentury && typeof date === 'string' && this.#options.firstYear === undefined) {
      const years = `${this.#firstYear} to ${this.#firstYear + 99}`;
      const message = `Years of two digits were read as ${years}: ${quote(cell)} as ${date}.`;
      this.#diagnostics.warn('century', { message, hint: '--first-year and --date-order change that.' });
    }
    return date;
  }
}
