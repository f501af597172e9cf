import { zipSync } from 'fflate';

const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** A cell as XML. A style is the place of its format in `formats`, from 1. */
export const cell = (attributes, content) => ({ xml: `<c ${attributes}>${content}</c>` });
export const styled = (style, value) => cell(`s="${style}"`, `<v>${value}</v>`);

function cellXml(value) {
  if (value === null) return '<c/>';
  if (typeof value === 'number') return `<c><v>${value}</v></c>`;
  return value.xml ?? `<c t="inlineStr"><is><t>${value}</t></is></c>`;
}

const rowXml = (row) => (typeof row === 'string' ? row : `<row>${row.map(cellXml).join('')}</row>`);

const relationships = (list) =>
  `<Relationships>${list.map(([type, target], at) => `<Relationship Id="r${at}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`).join('')}</Relationships>`;

/** An .xlsx file. A sheet is a list of rows, or `{rows, merged, state}`. `rewrite` may change each part's XML. */
export function workbook(sheets, { formats = [], strings = [], settings = '', rewrite = (xml) => xml, level } = {}) {
  const list = Object.entries(sheets).map(([name, sheet]) => ({ name, ...(sheet.rows ? sheet : { rows: sheet }) }));
  const idOf = (format, at) => (typeof format === 'number' ? format : 164 + at);
  const codes = formats.map((format, at) =>
    typeof format === 'number' ? '' : `<numFmt numFmtId="${164 + at}" formatCode='${format}'/>`,
  );
  const parts = {
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    'xl/_rels/workbook.xml.rels': relationships([
      ...list.map((_, at) => ['worksheet', `/xl/sheet${at}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', 'strings.xml'],
    ]),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONSHIPS}">${settings}<sheets>${list.map(({ name, state = 'visible' }, at) => `<sheet name="${name}" state="${state}" r:id="r${at}"/>`).join('')}</sheets></workbook>`,
    'xl/styles.xml': `<styleSheet xmlns="${MAIN}"><numFmts>${codes.join('')}</numFmts><cellXfs><xf/>${formats.map((format, at) => `<xf numFmtId="${idOf(format, at)}"/>`).join('')}</cellXfs></styleSheet>`,
    'xl/strings.xml': `<sst xmlns="${MAIN}">${strings.map((xml) => `<si>${xml}</si>`).join('')}</sst>`,
  };
  for (const [at, { rows, merged = [] }] of list.entries())
    parts[`xl/sheet${at}.xml`] =
      `<worksheet xmlns="${MAIN}"><sheetData>${rows.map(rowXml).join('')}</sheetData><mergeCells>${merged.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</mergeCells></worksheet>`;
  const files = Object.entries(parts).map(([name, xml]) => [name, Buffer.from(rewrite(xml))]);
  return Buffer.from(zipSync(Object.fromEntries(files), { level: level ?? 1 }));
}
