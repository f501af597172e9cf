export const FILE_FORMATS = ['csv', 'jsonl', 'xlsx'] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

/** Why the file is being read: to find its header, for `scanFile`, or to load it. */
export type Pass = 'peek' | 'scan' | 'load';

/** Text that can be read from its start any number of times. */
export interface TextFile {
  /** For messages. */
  readonly name: string;
  read(pass: Pass): AsyncIterable<string>;
}

export interface WorkbookFile {
  /** For messages. */
  readonly name: string;
  /** A zip is read from its end, so it has to be on disk. */
  readonly path: string;
  onProgress?(pass: Pass, share: number): void;
}

export type InputFile = TextFile | WorkbookFile;

/** What tells a header from other rows. */
export interface KnownFields {
  readonly object: string;
  readonly hint: string;
  isKnown(heading: string): boolean;
}

export interface FileRow {
  readonly line: number;
  /** The same list for as long as the rows have the same headings. */
  readonly headings: readonly string[];
  /** Text in CSV, a `SheetCell` in a workbook, and any JSON value in JSON Lines. */
  readonly cells: readonly unknown[];
  /** Why the row has no cells. */
  readonly fault?: string;
}

export interface Table {
  readonly format: FileFormat;
  /** JSON Lines has none. */
  readonly header?: Pick<FileRow, 'line' | 'headings'>;
  readonly delimiter?: string;
  /** The rows that are not blank, some hundreds at a time. */
  blocks(pass: Pass): AsyncIterable<FileRow[]>;
}

export const LINE_END = /\r\n|\r|\n/;

/** For a cell that outlives its block. The cell itself may be a slice that keeps the block's whole text in memory. */
export const copyOfCell = (cell: string): string => JSON.parse(JSON.stringify(cell));

/** Enough for any title and header. */
const HEAD_CHARACTERS = 64 * 1024;

export async function readHead(file: TextFile): Promise<string> {
  let head = '';
  for await (const text of file.read('peek')) {
    head += text;
    if (head.length >= HEAD_CHARACTERS) break;
  }
  return head;
}
