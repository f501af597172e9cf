import { getFormatDateInfo, isDateFormat, isPercentFormat, isValidFormat } from 'numfmt';
import { Calendar } from '../../../common/calendar.js';
import { readTimeZone } from '../../../common/time-zones.js';

export interface NumberFormat {
  readonly kind: 'general' | 'number' | 'percent' | 'date' | 'time';
  readonly code: string;
  /** A dump shows the zone after each moment, so that the cell means the same to whoever loads it. */
  readonly calendar?: Calendar;
}

export const GENERAL: NumberFormat = { kind: 'general', code: 'General' };

const each = (code: string, ...ids: number[]): [number, string][] => ids.map((id) => [id, code]);

/** The formats that a workbook names only by number, East Asian and Thai ones too. Of a date, only the kind matters. */
const BUILT_IN = new Map([
  ...each('0', 1, 59),
  ...each('0.00', 2, 60),
  ...each('#,##0', 3, 5, 6, 37, 38, 41, 42, 61),
  ...each('#,##0.00', 4, 7, 8, 39, 40, 43, 44, 62),
  ...each('0%', 9, 67),
  ...each('0.00%', 10, 68),
  ...each(
    'yyyy-mm-dd',
    14,
    15,
    16,
    17,
    22,
    27,
    28,
    29,
    30,
    31,
    36,
    50,
    51,
    52,
    53,
    54,
    55,
    56,
    57,
    58,
    71,
    72,
    73,
    74,
    77,
    81,
  ),
  ...each('h:mm AM/PM', 18),
  ...each('h:mm:ss AM/PM', 19),
  ...each('h:mm', 20, 32, 34, 75),
  ...each('h:mm:ss', 21, 33, 35, 76),
  ...each('mm:ss', 45, 78),
  ...each('[h]:mm:ss', 46, 79),
  ...each('mm:ss.0', 47, 80),
]);

function calendarShownBy(code: string): Calendar | undefined {
  const [, name] = /"\s*(UTC|[A-Za-z]+\/[\w/+-]+)"$/.exec(code) ?? [];
  const timeZone = name && readTimeZone(name);
  return typeof timeZone === 'string' ? Calendar.of({ timeZone }) : undefined;
}

/** A scientific format shows only the first digits of a long code, so it counts as none. */
const PLAIN = /^(general|@|[#0.]+e[+-]0+|)$/i;

export function numberFormatOf(id: number, code = BUILT_IN.get(id)): NumberFormat {
  if (code === undefined || PLAIN.test(code) || !isValidFormat(code)) return GENERAL;
  if (!isDateFormat(code)) return { kind: isPercentFormat(code) ? 'percent' : 'number', code };
  const { year, month, day } = getFormatDateInfo(code);
  return year || month || day ? { kind: 'date', code, calendar: calendarShownBy(code) } : { kind: 'time', code };
}
