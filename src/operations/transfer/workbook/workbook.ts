import { posix } from 'node:path';
import { cached } from '../../../common/collections.js';
import { ModelwrightError } from '../../../common/errors.js';
import { overLimit } from '../../../common/limits.js';
import { copyOfCell } from '../files/table.js';
import { LOAD_LIMITS } from '../limits.js';
import type { Archive } from './archive.js';
import { type NumberFormat, numberFormatOf } from './number-formats.js';
import { isStringText, localName, streamXml, unescapeText, type XmlHandler } from './xml.js';

export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

export interface CellStyle {
  readonly format: NumberFormat;
  /** The text was typed after an apostrophe. */
  readonly isQuoted: boolean;
}

/** All of a workbook but its cells. */
export interface Workbook {
  readonly archive: Archive;
  readonly sheets: readonly Sheet[];
  readonly strings: readonly string[];
  readonly styles: readonly CellStyle[];
  readonly countsFrom1904: boolean;
  /** The program that wrote it has left the formulas to the one that opens it. */
  readonly isUncalculated: boolean;
}

interface Relationship {
  readonly id: string | undefined;
  readonly type: string;
  readonly part: string;
}

const isSet = (flag: string | undefined): boolean => flag === '1' || flag === 'true';

async function readPart(archive: Archive, part: string | undefined, handler: XmlHandler): Promise<void> {
  if (part === undefined) return;
  for await (const _ of streamXml(archive.name, archive.read(part, LOAD_LIMITS.heldPartBytes), handler));
}

/** For the parts that are lists. They are read for their elements alone. */
function readElements(archive: Archive, part: string | undefined, open: XmlHandler['open']): Promise<void> {
  let count = 0;
  return readPart(archive, part, {
    open(...element) {
      if (++count > LOAD_LIMITS.listedElements)
        throw overLimit(
          `${part} in ${archive.name} has too many elements`,
          LOAD_LIMITS.listedElements,
          'Save it as CSV.',
        );
      open(...element);
    },
  });
}

async function relationshipsOf(archive: Archive, source: string): Promise<Relationship[]> {
  const [folder, found] = [posix.dirname(source), [] as Relationship[]];
  const list = posix.join(folder, '_rels', `${posix.basename(source)}.rels`);
  await readElements(archive, archive.has(list) ? list : undefined, (name, { Id: id, Type = '', Target = '' }) => {
    if (name === 'Relationship')
      found.push({ id, type: posix.basename(Type), part: posix.resolve('/', folder, Target).slice(1) });
  });
  return found;
}

async function readStrings(archive: Archive, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  let text = '';
  await readPart(archive, part, {
    open() {},
    text(more, within, parent) {
      if (isStringText(within, parent)) text += more;
    },
    close(name) {
      if (name !== 'si') return;
      strings.push(copyOfCell(unescapeText(text)));
      text = '';
    },
  });
  return strings;
}

async function readStyles(archive: Archive, part: string | undefined): Promise<CellStyle[]> {
  const [codes, formats] = [new Map<number, string | undefined>(), new Map<number, NumberFormat>()];
  const styles: CellStyle[] = [];
  await readElements(archive, part, (_, { numFmtId = '0', formatCode, quotePrefix }, parent) => {
    const id = Number(numFmtId);
    if (parent === 'numFmts') codes.set(id, formatCode);
    if (parent === 'cellXfs')
      styles.push({
        format: cached(formats, id, () => numberFormatOf(id, codes.get(id))),
        isQuoted: isSet(quotePrefix),
      });
  });
  return styles;
}

function notAWorkbook(archive: Archive, main: string | undefined): ModelwrightError {
  const kind = main?.endsWith('.bin')
    ? 'a binary workbook (.xlsb)'
    : archive.has('content.xml')
      ? 'an OpenDocument file (.ods)'
      : 'a zip archive without a sheet';
  return new ModelwrightError(
    'INVALID_FILE',
    `${archive.name} is ${kind}. Save the table as .xlsx or CSV, and load that.`,
  );
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const main = (await relationshipsOf(archive, '')).find(({ type }) => type === 'officeDocument')?.part;
  if (main === undefined || main.endsWith('.bin')) throw notAWorkbook(archive, main);
  const related = await relationshipsOf(archive, main);
  const sheetParts = new Map(related.flatMap(({ id, type, part }) => (type === 'worksheet' ? [[id, part]] : [])));
  const sheets: Sheet[] = [];
  let [countsFrom1904, isUncalculated] = [false, false];
  await readElements(archive, main, (name, attributes, parent) => {
    if (name === 'workbookPr' && parent === 'workbook') countsFrom1904 = isSet(attributes.date1904);
    if (name === 'calcPr') isUncalculated = isSet(attributes.fullCalcOnLoad);
    if (name !== 'sheet') return;
    const part = sheetParts.get(Object.entries(attributes).find(([key]) => localName(key) === 'id')?.[1]);
    const { name: title = '', state = 'visible' } = attributes;
    if (part !== undefined) sheets.push({ name: unescapeText(title), part, isHidden: state !== 'visible' });
  });
  if (sheets.length === 0) throw notAWorkbook(archive, main);
  const partOf = (wanted: string): string | undefined =>
    related.find(({ type, part }) => type === wanted && archive.has(part))?.part;
  const strings = await readStrings(archive, partOf('sharedStrings'));
  const styles = await readStyles(archive, partOf('styles'));
  return { archive, sheets, strings, styles, countsFrom1904, isUncalculated };
}
