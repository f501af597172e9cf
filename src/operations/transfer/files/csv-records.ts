// csv-parse reads the same grammar, and the tests compare the two. It works byte by byte, and is several times slower.

const [QUOTE, CR, LF] = [0x22, 0x0d, 0x0a];

export type CsvFault = 'open quote' | 'text after quote';

export interface CsvRecords {
  readonly records: string[][];
  /** Where the first record that was not read starts. */
  readonly end: number;
  /** Why that record cannot be read. */
  readonly fault?: CsvFault;
}

/** The closing quote of a cell whose text starts at `start`, or -1. */
function closingQuote(text: string, start: number): number {
  let at = text.indexOf('"', start);
  while (at >= 0 && text.charCodeAt(at + 1) === QUOTE) at = text.indexOf('"', at + 2);
  return at;
}

/**
 * Splits text into records of cells. Spaces around a cell are dropped, and a quote inside a cell that does not start with one
 * is an ordinary character. Unless `isLast`, more text follows, so a record that may go on is left unread.
 */
export function splitRecords(text: string, delimiter: string, isLast: boolean, most = Infinity): CsvRecords {
  const separator = delimiter.charCodeAt(0);
  const endOfCell = (start: number): number => {
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === LF || code === CR || (code === separator && text.startsWith(delimiter, at))) return at;
    }
    return text.length;
  };
  const records: string[][] = [];
  let [end, at] = [0, 0];
  let cells: string[] = [];
  while (end < text.length && records.length < most) {
    let stop = endOfCell(at);
    let cell = text.slice(at, stop).trim();
    if (cell.charCodeAt(0) === QUOTE) {
      const start = text.indexOf('"', at) + 1;
      const closing = closingQuote(text, start);
      if (closing < 0) return { records, end, fault: isLast ? 'open quote' : undefined };
      stop = endOfCell(closing + 1);
      if (stop === text.length && !isLast) break;
      if (text.slice(closing + 1, stop).trim() !== '') return { records, end, fault: 'text after quote' };
      cell = text.slice(start, closing);
      if (cell.includes('"')) cell = cell.replaceAll('""', '"');
    }
    cells.push(cell);
    const code = text.charCodeAt(stop);
    if (code === separator) {
      at = stop + delimiter.length;
      continue;
    }
    if (!isLast && code !== LF && stop + 1 >= text.length) break;
    at = end = stop + (code === CR && text.charCodeAt(stop + 1) === LF ? 2 : 1);
    records.push(cells);
    cells = [];
  }
  return { records, end };
}
