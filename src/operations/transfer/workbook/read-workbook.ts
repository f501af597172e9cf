import { didYouMean } from '../../../common/near-name.js';
import { listSome, quote, sameName } from '../../../common/text.js';
import { bareName } from '../../../mdl/model/elements.js';
import type { Diagnostics } from '../diagnostics.js';
import type { FileRow, KnownFields, Pass, Table, WorkbookFile } from '../files/table.js';
import { LOAD_LIMITS } from '../limits.js';
import { Archive } from './archive.js';
import { type MergedRange, readMergedRanges, readSheetRows, type SheetRow } from './sheet-rows.js';
import { readWorkbook, type Sheet, type Workbook } from './workbook.js';

/** Inflated chunks are small, and a load is quicker with some hundreds of rows at a time. */
const ROWS_PER_BLOCK = 512;

interface Header {
  readonly sheet: Sheet;
  readonly line: number;
  readonly headings: readonly string[];
  readonly known: number;
  /** Every heading names a field. */
  readonly isWhole: boolean;
  readonly hasTitle: boolean;
}

/** The first of the rows near the top that name the most fields. */
async function findHeader(
  workbook: Workbook,
  sheet: Sheet,
  merged: readonly MergedRange[],
  fields: KnownFields,
): Promise<Header | undefined> {
  let [best, above]: [Header | undefined, number] = [undefined, 0];
  for await (const rows of readSheetRows(workbook, sheet, merged)) {
    for (const { line, cells } of rows) {
      // A sheet goes on past its last heading, and `--skip ""` may mean those columns.
      const headings = [...cells.map(String), ''];
      const filled = headings.filter(Boolean);
      const known = new Set(filled.filter((heading) => fields.isKnown(heading))).size;
      if (known > (best?.known ?? 0))
        best = { sheet, line, headings, known, isWhole: known === filled.length, hasTitle: above > 0 };
      if (++above > LOAD_LIMITS.linesAboveHeader || (best?.isWhole && best.known > 1)) return best;
    }
  }
  return best;
}

const namesOf = (sheets: readonly Sheet[]): string => listSome(sheets.map(({ name }) => quote(name)));

function isNamedAfter({ name }: Sheet, object: string): boolean {
  const bare = bareName(object);
  return [object, bare, `${bare}s`, `${bare}es`, bare.replace(/y$/, 'ies')].some((one) =>
    sameName(one, name.replaceAll(' ', '')),
  );
}

/** Of the sheets that show: the one with the object's name, or else the only one whose header fits. */
async function chooseSheet(workbook: Workbook, fields: KnownFields, diagnostics: Diagnostics): Promise<Sheet> {
  const { sheets } = workbook;
  const visible = sheets.filter(({ isHidden }) => !isHidden);
  const named = visible.length === 1 ? visible[0] : visible.find((sheet) => isNamedAfter(sheet, fields.object));
  if (named) return named;
  const headers: Header[] = [];
  for (const sheet of visible) headers.push(...[(await findHeader(workbook, sheet, [], fields)) ?? []].flat());
  const most = Math.max(...headers.map(({ known }) => known));
  // A single word may be a field's name by chance, as on a cover sheet.
  const fitting = headers
    .filter(({ known, isWhole }) => known === most || (isWhole && known > 1))
    .map(({ sheet }) => sheet);
  const [only, other] = fitting;
  if (only && !other) return only;
  const message = only
    ? `Several sheets could hold ${fields.object}: ${namesOf(fitting)}.`
    : `No header names a field in the sheets ${namesOf(sheets)}.`;
  return diagnostics.stopAt({ message, hint: only ? 'Name one with --sheet.' : fields.hint });
}

function sheetNamed({ sheets }: Workbook, name: string, diagnostics: Diagnostics): Sheet {
  const names = sheets.map((sheet) => sheet.name);
  return (
    sheets.find((sheet) => sameName(sheet.name.trim(), name.trim())) ??
    diagnostics.stopAt({
      message: `There is no sheet ${quote(name)}.${didYouMean(name, names)}`,
      hint: `The sheets are ${namesOf(sheets)}.`,
    })
  );
}

async function* rowsBelow(
  header: Header,
  blocks: AsyncIterable<SheetRow[]>,
  diagnostics: Diagnostics,
): AsyncGenerator<FileRow[]> {
  let { headings } = header;
  const isHeader = (cells: readonly unknown[]): boolean =>
    header.known > 1 && header.headings.every((heading, at) => (cells[at] ?? '') === heading);
  const rows: FileRow[] = [];
  for await (const block of blocks) {
    for (const { line, cells, isHidden } of block) {
      if (line <= header.line || isHeader(cells)) continue;
      if (isHidden)
        diagnostics.warn('hidden', { line, message: 'This row is hidden. Hidden rows are loaded like the others.' });
      if (cells.length > headings.length) headings = cells.map((_, at) => headings[at] ?? '');
      while (cells.length < headings.length) cells.push('');
      rows.push({ line, headings, cells });
    }
    if (rows.length >= ROWS_PER_BLOCK) yield rows.splice(0);
  }
  if (rows.length > 0) yield rows;
}

export async function openWorkbook(
  file: WorkbookFile,
  sheetName: string | undefined,
  fields: KnownFields,
  diagnostics: Diagnostics,
): Promise<Table> {
  const workbook = await readWorkbook(await Archive.open(file.path, file.name));
  const sheet =
    sheetName === undefined
      ? await chooseSheet(workbook, fields, diagnostics)
      : sheetNamed(workbook, sheetName, diagnostics);
  diagnostics.sheet = sheet.name;
  const merged = await readMergedRanges(workbook, sheet);
  const header =
    (await findHeader(workbook, sheet, merged, fields)) ??
    diagnostics.stopAt({ message: `No header names a field in the sheet ${quote(sheet.name)}.`, hint: fields.hint });
  const others = workbook.sheets.filter((one) => one !== sheet && !one.isHidden);
  if (sheetName === undefined && others.length > 0)
    diagnostics.warn('sheet', {
      message: `The sheet ${quote(sheet.name)} was read, and not ${namesOf(others)}.`,
      hint: '--sheet changes that.',
    });
  if (header.hasTitle) diagnostics.warnOfTitle(header.line);
  const rowsIn = (pass: Pass): AsyncIterable<SheetRow[]> =>
    readSheetRows(workbook, sheet, merged, (share) => file.onProgress?.(pass, share));
  return { format: 'xlsx', header, blocks: (pass) => rowsBelow(header, rowsIn(pass), diagnostics) };
}
