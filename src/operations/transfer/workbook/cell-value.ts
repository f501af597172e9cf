import Big from 'big.js';
import { format as formatNumber } from 'numfmt';
import { EXACT_DOUBLE_DIGITS } from '../../../common/numeral.js';
import { markText } from '../../../common/text-mark.js';
import { FaultyCell, type SheetCell, SheetNumber } from '../cells/sheet-cells.js';
import { damaged } from './archive.js';
import { GENERAL, type NumberFormat } from './number-formats.js';
import { dateOfSerial, isoText } from './serial-dates.js';
import type { CellStyle, Workbook } from './workbook.js';
import { unescapeText } from './xml.js';

/** A cell as the sheet's XML has it. */
export interface StoredCell {
  readonly type: string;
  readonly style: number;
  value: string | undefined;
  formula: string | undefined;
}

const SHORT_WHOLE = /^-?\d{1,15}$/;
const TOO_LONG = 10 ** EXACT_DOUBLE_DIGITS;
/** A long number with no more digits before its zeros is a round figure, and no long code that has lost its end. */
const ROUND_FIGURE_DIGITS = 10;

/** As in CSV, where quotes keep the spaces around a text, and an apostrophe marks one that looks like something else. */
const textCell = (text: string, style: CellStyle | undefined): string =>
  style?.isQuoted ? markText(text) : text.trim();

/** A double's digits past the fifteenth are noise, which no spreadsheet shows. */
function digitsOf(number: number): string | FaultyCell {
  const rounded = new Big(number.toPrecision(EXACT_DOUBLE_DIGITS));
  if (Math.abs(number) < TOO_LONG || rounded.c.length <= ROUND_FIGURE_DIGITS) return rounded.toFixed();
  if (Number.isSafeInteger(number) && number % 10 !== 0) return String(number);
  const cause = `a number of more than ${EXACT_DOUBLE_DIGITS} digits, whose last ones a spreadsheet drops`;
  return new FaultyCell(rounded.toFixed(), cause, 'Give the column the format Text, and enter it again.');
}

const dateCell = (wallClock: string, { calendar }: NumberFormat): string =>
  calendar?.parseToText(wallClock) ?? wallClock;

function numberCell(value: string, format: NumberFormat, { countsFrom1904 }: Workbook): SheetCell {
  const { kind, code } = format;
  if (kind === 'general' && SHORT_WHOLE.test(value)) return value;
  const number = Number(value);
  if (!Number.isFinite(number)) return value;
  if (kind === 'time') return formatNumber(code, number, { throws: false, nbsp: false });
  if (kind === 'date') {
    const date = dateOfSerial(number, countsFrom1904);
    if (date !== undefined) return dateCell(date, format);
    return new FaultyCell(
      value,
      'which has the format of a date, and is no day of the calendar',
      'Correct the cell or its format.',
    );
  }
  const digits = digitsOf(number);
  if (digits instanceof FaultyCell) return digits;
  const show = (): string =>
    kind === 'general' ? digits : formatNumber(code, number, { throws: false, nbsp: false }).trim();
  return new SheetNumber(digits, kind === 'percent', show);
}

/** A strict workbook has its dates as ISO text, with the noise of a double in their seconds. */
function isoCell(value: string, format: NumberFormat): string {
  const [, day, clock, fraction = '0'] = /^(?:(\d{4}-\d\d-\d\d)T|T?)(\d\d:\d\d:\d\d)(\.\d+)?$/.exec(value) ?? [];
  const time = Date.parse(`${day ?? '1970-01-01'}T${clock}Z`) + Math.round(Number(fraction) * 1000);
  if (Number.isNaN(time)) return value;
  return day && format.kind !== 'time' ? dateCell(isoText(time), format) : new Date(time).toJSON().slice(11, 19);
}

export function cellValue({ type, style: styleIndex, value, formula }: StoredCell, workbook: Workbook): SheetCell {
  if (formula !== undefined) {
    // XlsxWriter puts 0 where the result would be.
    const isMissing =
      value === undefined ||
      (value === '' && type !== 'str') ||
      (value === '0' && type === 'n' && workbook.isUncalculated);
    if (isMissing)
      return new FaultyCell(
        `=${formula}`,
        'a formula whose result is not in the file',
        'Open the workbook in a spreadsheet, recalculate it, and save it.',
      );
  }
  const style = workbook.styles[styleIndex];
  if (type === 'inlineStr' || type === 'str') return textCell(unescapeText(value ?? ''), style);
  const text = value?.trim();
  if (!text) return '';
  switch (type) {
    case 's': {
      const shared = workbook.strings[Number(text)];
      if (shared === undefined) throw damaged(workbook.archive.name, 'a cell names a shared string that is missing');
      return textCell(shared, style);
    }
    case 'b':
      return text === '1' || text === 'true' ? 'TRUE' : 'FALSE';
    case 'e':
      return new FaultyCell(text, "a spreadsheet's error value", `Correct it, or pass --empty "${text}".`);
    case 'd':
      return isoCell(text, style?.format ?? GENERAL);
    default:
      return numberCell(text, style?.format ?? GENERAL, workbook);
  }
}
