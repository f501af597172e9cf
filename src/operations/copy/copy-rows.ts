import { insertRows } from '../../core/index.js';
import type { Connection } from '../../storage/database.js';
import type { TableDefinition } from '../../storage/dialect.js';
import { rowsPerPart } from '../../storage/sizes.js';
import { joinSql, named, type Sql, sql, TRUE } from '../../storage/sql.js';

const ROWS_PER_PAGE = 1024;

/** Between any two engines. Returns how many rows there were. */
export async function copyRows(source: Connection, target: Connection, table: TableDefinition): Promise<number> {
  const { columns } = table;
  const inserted = columns.map(({ name, type }) => ({ name: named(name), type }));
  const names = inserted.map(({ name }) => name);
  const keys = table.primaryKey.flatMap((key) =>
    columns.flatMap(({ name, type }, index) => (name === key ? [{ type, index }] : [])),
  );
  const order = joinSql(table.primaryKey.map(named));
  const sized = columns.flatMap(({ name, type }) => (type === 'text' || type === 'binary' ? [named(name)] : []));
  let [copied, isNext] = [0, TRUE];
  const select = (cells: Sql): Sql => sql`SELECT ${cells} FROM ${named(table.name)} WHERE ${isNext} ORDER BY ${order}`;
  for (;;) {
    const size = await rowsPerPart(source, ROWS_PER_PAGE, sized, select);
    const cells = await source.query(sql`${select(joinSql(names))} LIMIT ${size}`);
    const rows = cells.map((row) => columns.map(({ type }, index) => source.dialect.decode(type, row[index])));
    await insertRows(target, named(table.name), inserted, rows);
    copied += rows.length;
    const last = rows[size - 1];
    if (!last) return copied;
    isNext = sql`(${order}) > (${joinSql(keys.map(({ type, index }) => source.dialect.param(type, last[index] ?? null)))})`;
  }
}
