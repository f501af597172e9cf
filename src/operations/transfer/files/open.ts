import { quote } from '../../../common/text.js';
import type { Diagnostics } from '../diagnostics.js';
import { openCsv } from './read-csv.js';
import { openJsonLines } from './read-json-lines.js';
import { type FileFormat, type InputFile, type KnownFields, LINE_END, readHead, type Table } from './table.js';

export interface FileOptions {
  /** By default these are detected from the file's first lines. */
  readonly format?: FileFormat;
  readonly delimiter?: string;
  readonly sheet?: string;
}

export async function openTable(
  file: InputFile,
  { format, delimiter, sheet }: FileOptions,
  fields: KnownFields,
  diagnostics: Diagnostics,
): Promise<Table> {
  if ('path' in file)
    return (await import('../workbook/read-workbook.js')).openWorkbook(file, sheet, fields, diagnostics);
  const head = await readHead(file);
  if (head.trim() === '' && format !== 'jsonl') diagnostics.stopAt({ message: 'The file is empty.' });
  if (format === 'xlsx' || sheet !== undefined)
    diagnostics.stopAt({
      message: 'The file is no workbook.',
      hint: 'If it is CSV, pass --format csv and no --sheet.',
    });
  const first = head.trim().split(LINE_END, 1).join();
  if (first.includes('\0'))
    diagnostics.stopAt({ message: 'The file has NUL characters.', hint: 'If it is UTF-16, pass --encoding utf-16le.' });
  if (format !== 'csv' && /^\s*\[\s*[{\]]/.test(head)) {
    const hint = 'JSON Lines has one object on each line, with no brackets around them and no commas between.';
    diagnostics.stopAt({ line: 1, message: 'The file is one JSON list.', hint });
  }
  if (format === 'jsonl' || (format === undefined && /^\s*\{/.test(head))) return openJsonLines(file, diagnostics);
  const table = openCsv(file, head, { delimiter, isKnown: (heading) => fields.isKnown(heading) }, diagnostics);
  if (table) return table;
  return diagnostics.stopAt({
    message: `No header names a field: the file starts with ${quote(first)}.`,
    hint: fields.hint,
  });
}
