import { Zip, ZipDeflate } from 'fflate';
import type { Calendar } from '../../../common/calendar.js';
import { overLimit } from '../../../common/limits.js';
import { EXACT_DOUBLE_DIGITS } from '../../../common/numeral.js';
import { markText } from '../../../common/text-mark.js';
import { type DumpedColumn, type DumpedValue, type RowWriter, setText } from '../files/write-rows.js';
import { LOAD_LIMITS } from '../limits.js';
import { partsBesideSheet, SHEET_END, SHEET_PART, STYLE, sheetStart } from './blank-workbook.js';
import { columnLetters } from './places.js';
import { serialOf } from './serial-dates.js';

const USE_CSV = 'Dump it as CSV or JSON Lines.';
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' };
/** What XML cannot hold as it is, and an underscore that would be read as the start of an escape. */
const NEEDS_ESCAPE = /[&<>\ufffe\uffff]|[^\t\n -\uffff]|_(?=x[\dA-Fa-f]{4})/g;

const escaped = (character: string): string =>
  ENTITIES[character] ?? `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;

/** A string is never run. The quoted style keeps it text when a user edits the cell, and has `load` keep its spaces. */
function textCell(text: string, style?: number): string {
  const own = style ?? (markText(text) !== text || text.trim() !== text ? STYLE.quoted : STYLE.text);
  return `s="${own}" t="inlineStr"><is><t xml:space="preserve">${text.replace(NEEDS_ESCAPE, escaped)}</t></is>`;
}

function numberCell(digits: string): string {
  if (digits.replace(/^-?[0.]*|\./g, '').length > EXACT_DOUBLE_DIGITS) return textCell(digits);
  // The general format shows a long whole number as 1.23457E+11.
  return `s="${digits.includes('.') ? STYLE.general : STYLE.whole}"><v>${digits}</v>`;
}

/** `iso` has an offset if it is a moment. It stays text if a cell would not give it back, as in an hour that comes twice. */
function dateCell(iso: string, calendar: Calendar): string {
  const isMoment = iso.endsWith('Z');
  const date = new Date(isMoment || !iso.includes('T') ? iso : `${iso}Z`);
  const wallClock = isMoment ? calendar.toWallClock(date) : date;
  const serial = serialOf(wallClock);
  if (serial === undefined || (isMoment && calendar.fromWallClock(wallClock).getTime() !== date.getTime()))
    return textCell(iso);
  return `s="${isMoment ? STYLE.moment : iso.includes('T') ? STYLE.dateTime : STYLE.date}"><v>${serial}</v>`;
}

/** Zips the parts, and then the sheet as its text comes. */
function packer(parts: readonly [part: string, xml: string][]): RowWriter['encode'] {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  const add = (part: string): ZipDeflate => {
    const file = new ZipDeflate(part, { level: 3 });
    zip.add(file);
    return file;
  };
  for (const [part, xml] of parts) add(part).push(Buffer.from(xml), true);
  const sheet = add(SHEET_PART);
  let size = 0;
  return (text, isLast) => {
    const bytes = Buffer.from(isLast ? text + SHEET_END : text);
    size += bytes.length;
    if (size > LOAD_LIMITS.sheetBytes)
      throw overLimit('The sheet would have too many bytes', LOAD_LIMITS.sheetBytes, USE_CSV);
    sheet.push(bytes, isLast);
    if (isLast) zip.end();
    return Buffer.concat(chunks.splice(0));
  };
}

export function workbookWriter(
  name: string,
  columns: readonly DumpedColumn[],
  records: number,
  calendar: Calendar,
): RowWriter {
  if (records >= LOAD_LIMITS.sheetRows)
    throw overLimit('The sheet would have too many rows', LOAD_LIMITS.sheetRows, USE_CSV);
  const letters = columns.map((_, at) => columnLetters(at));
  let line = 0;
  const rowOf = (cells: readonly (string | undefined)[]): string => {
    line++;
    return `<row r="${line}">${cells.map((cell, at) => (cell ? `<c r="${letters[at]}${line}" ${cell}</c>` : '')).join('')}</row>`;
  };
  const cellOf = ({ heading, kind }: DumpedColumn, value: DumpedValue, id: DumpedValue): string | undefined => {
    if (value === null || value === undefined) return undefined;
    if (typeof value === 'boolean') return `t="b"><v>${Number(value)}</v>`;
    if (typeof value === 'object' && value.length === 0) return undefined;
    const text = typeof value === 'object' ? setText(value) : String(value);
    if (text.length > LOAD_LIMITS.cellCharacters)
      throw overLimit(
        `${heading} of the record ${id} has too many characters for a cell`,
        LOAD_LIMITS.cellCharacters,
        USE_CSV,
      );
    return kind === 'number' ? numberCell(text) : kind === 'date' ? dateCell(text, calendar) : textCell(text);
  };
  // A date or a number that is wider than its column shows as ####.
  const widths = { text: 20, number: 18, date: 22 + calendar.timeZone.length };
  const start = sheetStart(
    columns.map(({ heading, kind }) => ({
      width: Math.max(widths[kind], heading.length + 2),
      style: kind === 'text' ? STYLE.text : STYLE.general,
    })),
  );
  return {
    header: start + rowOf(columns.map(({ heading }) => textCell(heading, STYLE.heading))),
    row: (values) => rowOf(columns.map((column, at) => cellOf(column, values[at], values[0]))),
    encode: packer(partsBesideSheet(name, calendar.timeZone)),
  };
}
