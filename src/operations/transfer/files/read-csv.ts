import { formatCount, quote } from '../../../common/text.js';
import type { Diagnostics } from '../diagnostics.js';
import { LOAD_LIMITS } from '../limits.js';
import { type CsvFault, splitRecords } from './csv-records.js';
import { type FileRow, LINE_END, type Pass, type Table, type TextFile } from './table.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** Excel reads this as the delimiter, and does not show it. */
const SEP_LINE = /^"?sep=([^\r\n"])"?[,;\t]*[\r\n]/i;

const SYNTAX_FAULTS: Record<CsvFault, string> = {
  'open quote': 'A cell of this row starts with a quote that is never closed.',
  'text after quote': 'A cell of this row goes on after its closing quote. Inside quotes, a quote is written twice.',
};
const TOO_LONG = `The row has more than ${formatCount(LOAD_LIMITS.rowBytes)} bytes, or a quote that is never closed.`;

interface Header {
  readonly line: number;
  /** In characters. */
  readonly offset: number;
  readonly delimiter: string;
  readonly headings: string[];
  readonly known: number;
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
      // With another delimiter, or as a title, the line need not be CSV.
      const [headings = []] = splitRecords(head.slice(offset), delimiter, true, 1).records;
      const known = new Set(headings.filter(isKnown)).size;
      const splitsBetter = best?.offset === offset && known === best.known && headings.length > best.headings.length;
      if (known > (best?.known ?? 0) || splitsBetter) best = { line: index + 1, offset, delimiter, headings, known };
    }
    if (best && best.known > 1 && best.known === best.headings.filter(Boolean).length) break;
  }
  return best;
}

function linesOf(cells: readonly string[]): number {
  let lines = 1;
  for (const cell of cells) if (LINE_END.test(cell)) lines += cell.split(LINE_END).length - 1;
  return lines;
}

/** The records from the header on. A fault ends them. */
async function* readRecords(
  file: TextFile,
  pass: Pass,
  { offset, delimiter }: Header,
): AsyncGenerator<{ records: string[][]; fault?: string }> {
  let [rest, toSkip, wanted] = ['', offset, 0];
  for await (const text of file.read(pass)) {
    rest += text.slice(toSkip);
    toSkip = Math.max(0, toSkip - text.length);
    if (rest.length < wanted) continue;
    const { records, end, fault } = splitRecords(rest, delimiter, false);
    rest = rest.slice(end);
    yield { records, fault: fault ? SYNTAX_FAULTS[fault] : rest.length > LOAD_LIMITS.rowBytes ? TOO_LONG : undefined };
    // A long record is split again only when it has doubled, so that the time stays linear.
    wanted = Math.min(2 * rest.length, LOAD_LIMITS.rowBytes + 1);
  }
  const { records, fault } = splitRecords(rest, delimiter, true);
  yield { records, fault: fault && SYNTAX_FAULTS[fault] };
}

async function* readRows(
  file: TextFile,
  pass: Pass,
  header: Header,
  diagnostics: Diagnostics,
): AsyncGenerator<FileRow[]> {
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

  let line = header.line;
  for await (const { records, fault } of readRecords(file, pass, header)) {
    const rows: FileRow[] = [];
    for (const cells of records) {
      if (line > header.line && cells.some(Boolean) && !isHeader(cells)) rows.push(rowOf(line, cells));
      line += linesOf(cells);
    }
    if (rows.length > 0) yield rows;
    if (fault) diagnostics.stopAt({ line, message: fault });
  }
}

/** Undefined if no line near the top names a field. */
export function openCsv(
  file: TextFile,
  head: string,
  { delimiter, isKnown }: { delimiter?: string; isKnown: (heading: string) => boolean },
  diagnostics: Diagnostics,
): Table | undefined {
  const stated = delimiter ?? SEP_LINE.exec(head)?.[1];
  const header = findHeader(head, stated === undefined ? DELIMITERS : [stated], isKnown);
  if (!header) return undefined;
  if (/[^\s,;|"]/.test(head.slice(0, header.offset).replace(SEP_LINE, ''))) diagnostics.warnOfTitle(header.line);
  return {
    format: 'csv',
    header,
    delimiter: header.delimiter,
    blocks: (pass) => readRows(file, pass, header, diagnostics),
  };
}
