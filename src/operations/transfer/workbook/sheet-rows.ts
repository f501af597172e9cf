import { overLimit } from '../../../common/limits.js';
import type { SheetCell } from '../cells/sheet-cells.js';
import { LOAD_LIMITS } from '../limits.js';
import { damaged } from './archive.js';
import { cellValue, type StoredCell } from './cell-value.js';
import { columnOf } from './places.js';
import type { Sheet, Workbook } from './workbook.js';
import { isStringText, streamXml } from './xml.js';

export interface SheetRow {
  readonly line: number;
  /** Up to the last that is not empty. */
  readonly cells: SheetCell[];
  readonly isHidden: boolean;
}

/** Cells that are merged over several rows. */
export interface MergedRange {
  readonly column: number;
  readonly top: number;
  readonly bottom: number;
}

const MOST_COLUMNS = 16_384;
const MERGED = /<(?:[\w.-]+:)?mergeCell\s+ref\s*=\s*["']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)["']/g;
const LONGEST_MERGE_TAG = 200;

function setCell(cells: SheetCell[], column: number, cell: SheetCell): void {
  while (cells.length < column) cells.push('');
  cells[column] = cell;
}

/** The ranges stand after the rows, so they take a pass of their own. A pattern is many times quicker for that than a parser. */
export async function readMergedRanges({ archive }: Workbook, { part }: Sheet): Promise<MergedRange[]> {
  const ranges: MergedRange[] = [];
  let rest = '';
  for await (const chunk of archive.read(part, LOAD_LIMITS.sheetBytes)) {
    const text = rest + chunk;
    let end = Math.max(0, text.length - LONGEST_MERGE_TAG);
    for (const match of text.includes('mergeCell') ? text.matchAll(MERGED) : []) {
      const [tag, letters = '', top, bottom] = match;
      if (top !== bottom) ranges.push({ column: columnOf(letters), top: Number(top), bottom: Number(bottom) });
      end = Math.max(end, match.index + tag.length);
    }
    if (ranges.length > LOAD_LIMITS.mergedRanges)
      throw overLimit(`${archive.name} has too many merged cells`, LOAD_LIMITS.mergedRanges);
    rest = text.slice(end);
  }
  return ranges.sort((a, b) => a.top - b.top);
}

/** Gives the value of a merged cell to each row that it spans. The rows must come in order. */
function mergeFiller(ranges: readonly MergedRange[]): (row: SheetRow) => void {
  const spanning = new Map<number, { bottom: number; cell: SheetCell }>();
  let next = 0;
  return ({ line, cells }) => {
    for (let range = ranges[next]; range && range.top <= line; range = ranges[++next]) {
      const cell = range.top === line ? cells[range.column] : undefined;
      if (cell) spanning.set(range.column, { bottom: range.bottom, cell });
    }
    for (const [column, { bottom, cell }] of spanning) {
      if (line > bottom) spanning.delete(column);
      else setCell(cells, column, cell);
    }
  };
}

/** The rows that are not blank, in blocks that may be empty. */
export async function* readSheetRows(
  workbook: Workbook,
  sheet: Sheet,
  merged: readonly MergedRange[],
  onProgress?: (share: number) => void,
): AsyncGenerator<SheetRow[]> {
  const { archive } = workbook;
  const fillMerged = mergeFiller(merged);
  const rows: SheetRow[] = [];
  let row: SheetRow = { line: 0, cells: [], isHidden: false };
  let [column, cell]: [number, StoredCell | undefined] = [-1, undefined];
  const chunks = streamXml(archive.name, archive.read(sheet.part, LOAD_LIMITS.sheetBytes, onProgress), {
    open(name, { r, t = 'n', s, hidden }, parent) {
      // A row or a cell that does not say where it is follows the one before.
      if (name === 'c' && parent === 'row') {
        column = r ? columnOf(r) : column + 1;
        if (column < 0 || column >= MOST_COLUMNS) throw damaged(archive.name, 'a cell lies outside its sheet');
        cell = { type: t, style: Number(s ?? 0), value: undefined, formula: undefined };
      } else if (name === 'row' && parent === 'sheetData') {
        row = { line: Number(r) || row.line + 1, cells: [], isHidden: hidden === '1' || hidden === 'true' };
        column = -1;
      } else if (cell && name === 'v') cell.value ??= '';
      else if (cell && name === 'f') cell.formula = '';
    },
    text(text, within, parent) {
      if (!cell) return;
      if (within === 'v' || isStringText(within, parent)) cell.value = (cell.value ?? '') + text;
      else if (within === 'f') cell.formula += text;
    },
    close(name) {
      if (name === 'c' && cell) {
        const value = cellValue(cell, workbook);
        if (value !== '') setCell(row.cells, column, value);
        cell = undefined;
      } else if (name === 'row' && row.cells.length > 0) {
        fillMerged(row);
        rows.push(row);
        row = { ...row, cells: [] };
      }
    },
  });
  for await (const _ of chunks) yield rows.splice(0);
}
