import { type CsvError, type Options, Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { quote } from '../../../common/text.js';
import type { Findings } from '../findings.js';
import { LOAD_LIMITS } from '../limits.js';
import { type FileRow, LINE_END, type Pass, type Table, type TextFile } from './table.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** Excel reads this as the delimiter, and does not show it. */
const SEP_LINE = /^"?sep=([^\r\n"])"?[,;\t]*[\r\n]/i;

const optionsFor = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ['\r\n', '\n', '\r'],
  trim: true,
  relax_column_count: true,
  // An inch mark in a cell without quotes.
  relax_quotes: true,
  max_record_size: LOAD_LIMITS.rowBytes,
});

interface Header {
  readonly line: number;
  /** In characters. */
  readonly offset: number;
  readonly delimiter: string;
  readonly headings: string[];
  readonly known: number;
}

function firstRecord(text: string, delimiter: string): string[] {
  try {
    return parse(text, { ...optionsFor(delimiter), to: 1 })[0] ?? [];
  } catch {
    // With another delimiter, or as a title, the line need not be CSV.
    return [];
  }
}

/** The first of the lines that name the most fields. */
function findHeader(
  head: string,
  delimiters: readonly string[],
  isKnown: (heading: string) => boolean,
): Header | undefined {
  const offsets = [0, ...[...head.matchAll(new RegExp(LINE_END, 'g'))].map((end) => end.index + end[0].length)];
  let best: Header | undefined;
  for (const [index, offset] of offsets.slice(0, LOAD_LIMITS.linesAboveHeader + 1).entries()) {
    for (const delimiter of delimiters) {
      const headings = firstRecord(head.slice(offset), delimiter);
      const known = new Set(headings.filter(isKnown)).size;
      const splitsBetter = best?.offset === offset && known === best.known && headings.length > best.headings.length;
      if (known > (best?.known ?? 0) || splitsBetter) best = { line: index + 1, offset, delimiter, headings, known };
    }
    if (best && best.known > 1 && best.known === best.headings.filter(Boolean).length) break;
  }
  return best;
}

/** Keeps its records until they are taken, where a stream would drop those before an error. */
class BlockParser extends Parser {
  readonly records: string[][] = [];

  override push(record: string[] | null): boolean {
    if (record) this.records.push(record);
    return true;
  }

  /** Undefined ends the text. */
  feed(text: string | undefined): Promise<Error | null | undefined> {
    return new Promise((resolve) => (text === undefined ? this.end(resolve) : this.write(text, resolve)));
  }
}

function syntaxFault(error: Error): string {
  const { code } = error as CsvError;
  if (code === 'CSV_MAX_RECORD_SIZE')
    return `The row has more than ${LOAD_LIMITS.rowBytes.toLocaleString('en-US')} bytes, or a quote that is never closed.`;
  if (code === 'CSV_QUOTE_NOT_CLOSED') return 'A cell of this row starts with a quote that is never closed.';
  return 'A cell of this row goes on after its closing quote. Inside quotes, a quote is written twice.';
}

/** The parser counts CR LF inside a cell as two. */
function linesOf(cells: readonly string[]): number {
  let lines = 1;
  for (const cell of cells) if (LINE_END.test(cell)) lines += cell.split(LINE_END).length - 1;
  return lines;
}

async function* textFrom(file: TextFile, pass: Pass, offset: number): AsyncGenerator<string | undefined> {
  let skipped = 0;
  for await (const text of file.read(pass)) {
    if (skipped + text.length > offset) yield text.slice(Math.max(0, offset - skipped));
    skipped += text.length;
  }
  yield undefined;
}

async function* readRows(file: TextFile, pass: Pass, header: Header, findings: Findings): AsyncGenerator<FileRow[]> {
  const { headings, delimiter } = header;
  const needed = headings.findLastIndex(Boolean) + 1;
  const rowOf = (line: number, cells: string[]): FileRow => {
    if (cells.length === headings.length || (cells.length >= needed && !cells.slice(headings.length).some(Boolean)))
      return { line, headings, cells };
    const cause = cells.length > needed ? ` A cell that holds ${quote(delimiter)} needs quotes around it.` : '';
    const fault = `The header has ${needed} cells, and this row ${cells.length}, starting with ${quote(cells[0])}.${cause}`;
    return { line, headings, cells: [], fault };
  };
  // Files that were joined end to end repeat their header.
  const isHeader = (cells: string[]): boolean => needed > 1 && headings.every((heading, at) => cells[at] === heading);

  const parser = new BlockParser(optionsFor(delimiter)).on('error', () => {});
  let line = header.line;
  for await (const text of textFrom(file, pass, header.offset)) {
    const error = await parser.feed(text);
    const rows: FileRow[] = [];
    for (const cells of parser.records.splice(0)) {
      if (line > header.line && cells.some(Boolean) && !isHeader(cells)) rows.push(rowOf(line, cells));
      line += linesOf(cells);
    }
    if (rows.length > 0) yield rows;
    if (error) findings.stopAt({ line, message: syntaxFault(error) });
  }
}

/** Undefined if no line near the top names a field. */
export function openCsv(
  file: TextFile,
  head: string,
  { delimiter, isKnown }: { delimiter?: string; isKnown: (heading: string) => boolean },
  findings: Findings,
): Table | undefined {
  const stated = delimiter ?? SEP_LINE.exec(head)?.[1];
  const header = findHeader(head, stated === undefined ? DELIMITERS : [stated], isKnown);
  if (!header) return undefined;
  if (/[^\s,;|"]/.test(head.slice(0, header.offset).replace(SEP_LINE, '')))
    findings.warn('title', { line: header.line, message: 'This is the header. What stands above it was skipped.' });
  return {
    format: 'csv',
    header,
    delimiter: header.delimiter,
    blocks: (pass) => readRows(file, pass, header, findings),
  };
}
