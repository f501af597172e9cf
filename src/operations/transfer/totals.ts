import { isNumeric } from '../../common/scalar.js';
import { plainLetters } from './cells/words.js';
import type { ParsedRow } from './parsed-rows.js';

const LABEL =
  /^(grand |sub)?(totals?|totaal|totale|sum|summe|somme|gesamt|gesamtergebnis|eindtotaal|total general) ?:?$/;

/** A row with no id that has a label such as "Total", numbers, and nothing else. */
export function isTotalsRow({ source, columns, type, fileId }: ParsedRow): boolean {
  const filled = source.cells.flatMap((cell, at) => (cell === '' ? [] : [{ cell: String(cell), column: columns[at] }]));
  const [first, ...others] = filled;
  if (fileId !== undefined || !first || !LABEL.test(plainLetters(first.cell)) || others.length === 0) return false;
  return others.every(({ column }) => {
    const member = column?.kind === 'field' ? column.fields.get(type)?.member : undefined;
    return member ? member.kind === 'attribute' && isNumeric(member.storedAs) : true;
  });
}
