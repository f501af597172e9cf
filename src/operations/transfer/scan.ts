import { hasType, type Member } from '../../mdl/model/domain.js';
import type { CellReader } from './cells/cell-reader.js';
import type { Column, Columns } from './columns.js';
import type { Table } from './files/table.js';
import { LOAD_LIMITS } from './limits.js';

/** The highest of the ids, and of each AutoNumber, in the rows that have an id. */
export interface HighestNumbers {
  id: number;
  readonly numbers: Map<Member, number>;
}

/** Returns undefined if the cell is not a valid id or AutoNumber. */
export function keptNumber(cell: unknown): number | undefined {
  const number = /^[1-9]\d*$/.test(String(cell).trim()) ? Number(cell) : Infinity;
  return number <= LOAD_LIMITS.highestKeptId ? number : undefined;
}

const membersOf = (column: Column): Member[] =>
  column.kind === 'field' ? [...new Set([...column.fields.values()].map(({ member }) => member))] : [];

/** Reads the whole file to find its highest numbers, and how it writes numbers and dates. Most files never need this. */
export async function scanFile(table: Table, columns: Columns, cellReader: CellReader): Promise<HighestNumbers> {
  const highest: HighestNumbers = { id: 0, numbers: new Map() };
  let layout: { columns: readonly Column[]; members: Member[][]; idAt: number } | undefined;
  for await (const rows of table.blocks('scan')) {
    for (const row of rows) {
      const own = columns.of(row, table.header !== undefined);
      if (layout?.columns !== own)
        layout = { columns: own, members: own.map(membersOf), idAt: own.findIndex(({ kind }) => kind === 'id') };
      const id = layout.idAt < 0 ? undefined : keptNumber(row.cells[layout.idAt]);
      highest.id = Math.max(highest.id, id ?? 0);
      row.cells.forEach((cell, at) => {
        for (const member of layout?.members[at] ?? []) {
          if (member.kind === 'attribute' && typeof cell === 'string') cellReader.observe(member, cell);
          if (id !== undefined && hasType(member, 'AutoNumber'))
            highest.numbers.set(member, Math.max(highest.numbers.get(member) ?? 0, keptNumber(cell) ?? 0));
        }
      });
    }
  }
  return highest;
}
