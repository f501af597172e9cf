import type { ScalarType, Value } from '../../common/scalar.js';
import type { Connection } from '../../storage/database.js';
import { rowValues } from '../../storage/row-values.js';
import { type Cell, joinSql, Sql } from '../../storage/sql.js';

export interface InsertColumn {
  readonly name: Sql;
  readonly type: ScalarType;
}

export interface InsertOptions {
  /** The values of the first columns, which every row has in common and leaves out. */
  readonly shared?: readonly Value[];
  /** Ends each statement. What it returns is gathered. */
  readonly tail?: string;
}

/** Inserts any number of rows, in order. */
export async function insertRows(
  tx: Connection,
  table: Sql,
  columns: readonly InsertColumn[],
  rows: readonly (readonly Value[])[],
  { shared = [], tail = '' }: InsertOptions = {},
): Promise<Cell[][]> {
  const head = `INSERT INTO ${table.text} (${joinSql(columns.map(({ name }) => name)).text})`;
  const returned: Cell[][] = [];
  for (const { text, params } of rowValues(tx.dialect, { types: columns.map(({ type }) => type), shared, rows }))
    for (const row of await tx.execute(new Sql(`${head} ${text} ${tail}`, params))) returned.push(row);
  return returned;
}
