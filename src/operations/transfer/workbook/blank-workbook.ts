const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const PACKAGE = 'http://schemas.openxmlformats.org/package/2006';
const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const LONGEST_SHEET_NAME = 31;

export const SHEET_PART = 'xl/worksheets/sheet1.xml';
export const SHEET_END = '</sheetData></worksheet>';

/** The places of the styles in `cellXfs`. */
export const STYLE = { general: 0, heading: 1, text: 2, quoted: 3, whole: 4, date: 5, dateTime: 6, moment: 7 } as const;

function styles(timeZone: string): string {
  const dates = ['yyyy\\-mm\\-dd', 'yyyy\\-mm\\-dd\\ hh:mm:ss', `yyyy\\-mm\\-dd\\ hh:mm:ss&quot; ${timeZone}&quot;`];
  const style = (format: number, more = '', font = 0): string =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"${more}/>`;
  const all = [
    style(0),
    style(49, ' applyFont="1"', 1),
    style(49),
    style(49, ' quotePrefix="1"'),
    style(1),
    ...dates.map((_, at) => style(164 + at)),
  ];
  const font = (more: string): string => `<font>${more}<sz val="11"/><name val="Calibri"/></font>`;
  return `<styleSheet xmlns="${MAIN}">
<numFmts count="${dates.length}">${dates.map((code, at) => `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>`).join('')}</numFmts>
<fonts count="2">${font('')}${font('<b/>')}</fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="${all.length}">${all.join('')}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>`;
}

function relationships(targets: Readonly<Record<string, string>>): string {
  const each = Object.entries(targets).map(
    ([type, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${PACKAGE}/relationships">${each.join('')}</Relationships>`;
}

/** All the parts of a workbook with one sheet, but that sheet. Neither an entity's name nor a zone's needs escaping. */
export function partsBesideSheet(name: string, timeZone: string): [part: string, xml: string][] {
  const override = (part: string, type: string): string =>
    `<Override PartName="/${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  // Excel keeps this name for itself.
  const sheet = /^history$/i.test(name) ? `${name}_` : name.slice(0, LONGEST_SHEET_NAME);
  const parts = {
    '[Content_Types].xml': `<Types xmlns="${PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
${override('xl/workbook.xml', 'sheet.main')}${override(SHEET_PART, 'worksheet')}${override('xl/styles.xml', 'styles')}</Types>`,
    '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONSHIPS}"><bookViews><workbookView/></bookViews>
<sheets><sheet name="${sheet}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }),
    'xl/styles.xml': styles(timeZone),
  };
  return Object.entries(parts).map(([part, xml]) => [part, DECLARATION + xml]);
}

/** Up to the first row, which stays in view. A column's style is that of the cells that a user adds. */
export function sheetStart(columns: readonly { width: number; style: number }[]): string {
  const each = columns.map(
    ({ width, style }, at) =>
      `<col min="${at + 1}" max="${at + 1}" width="${width}" style="${style}" customWidth="1"/>`,
  );
  return `${DECLARATION}<worksheet xmlns="${MAIN}"><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols>${each.join('')}</cols><sheetData>`;
}
