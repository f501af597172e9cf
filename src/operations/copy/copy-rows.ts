import type { Value } from '../../common/scalar.js';
import { insertRows } from '../../core/index.js';
import type { Connection } from '../../storage/database.js';
import type { TableDefinition } from '../../storage/dialect.js';
import { joinSql, named, sql, TRUE } from '../../storage/sql.js';

const PAGE = { first: 16, mostRows: 1024, characters: 8 * 1024 * 1024 };

/** Pages grow while rows are small, so that memory stays flat even where they hold files. */
function nextPageSize(rows: readonly Value[][]): number {
  let characters = 0;
  for (const row of rows) for (const value of row) characters += typeof value === 'string' ? value.length : 8;
  return Math.min(4 * rows.length, PAGE.mostRows, Math.ceil((rows.length * PAGE.characters) / characters));
}

/** Between any two engines. Returns how many rows there were. */
export async function copyRows(source: Connection, target: Connection, table: TableDefinition): Promise<number> {
  const { columns } = table;
  const inserted = columns.map(({ name, type }) => ({ name: named(name), type }));
  const names = inserted.map(({ name }) => name);
  const keys = table.primaryKey.flatMap((key) =>
    columns.flatMap(({ name, type }, index) => (name === key ? [{ type, index }] : [])),
  );
  const order = joinSql(table.primaryKey.map(named));
  let [copied, size, isNext] = [0, PAGE.first, TRUE];
  for (;;) {
    const cells = await source.query(
      sql`SELECT ${joinSql(names)} FROM ${named(table.name)} WHERE ${isNext} ORDER BY ${order} LIMIT ${size}`,
    );
    const rows = cells.map((row) => columns.map(({ type }, index) => source.dialect.decode(type, row[index])));
    await insertRows(target, named(table.name), inserted, rows);
    copied += rows.length;
    const last = rows[size - 1];
    if (!last) return copied;
    isNext = sql`(${order}) > (${joinSql(keys.map(({ type, index }) => source.dialect.param(type, last[index] ?? null)))})`;
    size = nextPageSize(rows);
  }
}
