import { parseExactJson } from '../../../common/json.js';
import { formatCount, isObject } from '../../../common/text.js';
import type { Diagnostics } from '../diagnostics.js';
import { LOAD_LIMITS } from '../limits.js';
import { type FileRow, LINE_END, type Pass, type Table, type TextFile } from './table.js';

async function* readLines(file: TextFile, pass: Pass, onTooLong: () => never): AsyncGenerator<string[]> {
  let [rest, endedInReturn] = ['', false];
  for await (const text of file.read(pass)) {
    const lines = text.slice(Number(endedInReturn && text.startsWith('\n'))).split(LINE_END);
    endedInReturn = text.endsWith('\r');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines;
    if (rest.length > LOAD_LIMITS.rowBytes) onTooLong();
  }
  yield [rest];
}

function parseRecord(text: string): Record<string, unknown> | string {
  try {
    const value = parseExactJson(text);
    return isObject(value) ? value : 'Each line must be one JSON object, in braces.';
  } catch (error) {
    return `Each line must be one whole JSON object, and this one is not valid JSON: ${(error as Error).message}.`;
  }
}

async function* readRows(file: TextFile, pass: Pass, diagnostics: Diagnostics): AsyncGenerator<FileRow[]> {
  let line = 0;
  let headings: string[] = [];
  const message = `The line has more than ${formatCount(LOAD_LIMITS.rowBytes)} bytes.`;
  for await (const lines of readLines(file, pass, () => diagnostics.stopAt({ line: line + 1, message }))) {
    const rows: FileRow[] = [];
    for (const text of lines) {
      line++;
      if (text.trim() === '') continue;
      const record = parseRecord(text.trim());
      if (typeof record === 'string') {
        rows.push({ line, headings, cells: [], fault: record });
        continue;
      }
      const keys = Object.keys(record);
      if (keys.length !== headings.length || keys.some((key, at) => key !== headings[at])) headings = keys;
      rows.push({ line, headings, cells: Object.values(record) });
    }
    if (rows.length > 0) yield rows;
  }
}

export const openJsonLines = (file: TextFile, diagnostics: Diagnostics): Table => ({
  format: 'jsonl',
  blocks: (pass) => readRows(file, pass, diagnostics),
});
