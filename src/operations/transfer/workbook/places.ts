/** The letters of a column, which counts from 0. */
export const columnLetters = (column: number): string =>
  (column >= 26 ? columnLetters(Math.floor(column / 26) - 1) : '') + String.fromCharCode(65 + (column % 26));

/** The column of a reference such as `AB12`, from 0. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return column - 1;
}

/** As a spreadsheet names a cell or a whole row: `Orders!C5`, `'Q1 orders'!5:5`. The column counts from 1. */
export function placeInSheet(sheet: string, line: number, column: number | undefined): string {
  const name = /^[\p{L}\w]+$/u.test(sheet) ? sheet : `'${sheet.replaceAll("'", "''")}'`;
  return `${name}!${column === undefined ? `${line}:` : columnLetters(column - 1)}${line}`;
}
