import { isNumeric } from '../../common/scalar.js';
import type { ParsedRow } from './parsed-rows.js';
import { plainLetters } from './spelling/words.js';

const LABEL =
  /^(grand |sub)?(totals?|totaal|totale|sum|summe|somme|gesamt|gesamtergebnis|eindtotaal|total general) ?:?$/;

/** A row with no id that has a label such as "Total", numbers, and nothing else. */
export function isTotalsRow({ row, columns, type, label }: ParsedRow): boolean {
  const filled = row.cells.flatMap((cell, at) => (cell === '' ? [] : [{ cell: String(cell), column: columns[at] }]));
  const [first, ...others] = filled;
  if (label !== undefined || !first || !LABEL.test(plainLetters(first.cell)) || others.length === 0) return false;
  return others.every(({ column }) => {
    const member = column?.kind === 'field' ? column.fields.get(type)?.member : undefined;
    return member ? member.kind === 'attribute' && isNumeric(member.storedAs) : true;
  });
}
