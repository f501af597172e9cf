import type { Value } from '../../../common/scalar.js';
import { markText } from '../../../common/text-mark.js';
import type { FileFormat } from './table.js';

/** A list is a set. Undefined is a field that the record does not have, or does not show. */
export type DumpedValue = Value | readonly string[] | undefined;

export interface DumpedColumn {
  readonly heading: string;
  readonly kind: 'text' | 'number' | 'date';
}

export interface RowWriter {
  readonly header: string;
  row(values: readonly DumpedValue[]): string;
  /** What goes into the file for the next stretch of that text. */
  encode(text: string, isLast: boolean): string | Uint8Array;
}

/** Includes every locale's delimiter, so that no spreadsheet splits a cell. */
const NEEDS_QUOTES = /[",;|\t\r\n]|^\s|\s$/;
const PLAIN_ITEM = /^\w([\w .@-]*\w)?$/;

function textCell(text: string): string {
  const marked = markText(text);
  return NEEDS_QUOTES.test(marked) ? `"${marked.replaceAll('"', '""')}"` : marked;
}

export const setText = (items: readonly string[]): string =>
  items.every((item) => PLAIN_ITEM.test(item)) ? items.join(';') : JSON.stringify(items);

/** A number may start with a minus, and is no formula. */
function csvCell(value: DumpedValue, { kind }: DumpedColumn): string {
  if (value === null || value === undefined) return '';
  if (typeof value !== 'object')
    return typeof value === 'string' && kind !== 'number' ? textCell(value) : String(value);
  if (value.length === 0) return '';
  return textCell(setText(value));
}

export function rowWriter(format: Exclude<FileFormat, 'xlsx'>, columns: readonly DumpedColumn[]): RowWriter {
  if (format === 'csv') {
    return {
      header: `${columns.map(({ heading }) => heading).join()}\n`,
      row: (values) => `${columns.map((column, at) => csvCell(values[at], column)).join()}\n`,
      encode: (text) => text,
    };
  }
  return {
    header: '',
    row: (values) => `${JSON.stringify(Object.fromEntries(columns.map(({ heading }, at) => [heading, values[at]])))}\n`,
    encode: (text) => text,
  };
}
