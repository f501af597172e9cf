import type { ScalarType, Value } from '../../common/scalar.js';
import type { Connection } from '../../storage/database.js';
import { type Cell, joinSql, Sql } from '../../storage/sql.js';

/** Few sizes make few statement texts, which the engines keep prepared. */
const ROWS_PER_STATEMENT = [64, 16, 4, 1];
const MOST_PARAMETERS = 1500;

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
  const { encode, param } = tx.dialect;
  const head = `INSERT INTO ${table.text} (${joinSql(columns.map(({ name }) => name)).text}) VALUES`;
  const marks = `(${columns.map(({ type }) => param(type, null).text).join()})`;
  const sharedCells = columns.slice(0, shared.length).map(({ type }, at) => encode(type, shared[at] ?? null));
  const types = columns.slice(shared.length).map(({ type }) => type);
  const returned: Cell[][] = [];
  let start = 0;
  for (const size of ROWS_PER_STATEMENT) {
    if (start + size > rows.length || (size > 1 && size * columns.length > MOST_PARAMETERS)) continue;
    const text = `${head} ${Array(size).fill(marks).join()} ${tail}`;
    for (; start + size <= rows.length; start += size) {
      const params: Cell[] = [];
      for (const row of rows.slice(start, start + size)) {
        for (const cell of sharedCells) params.push(cell);
        let at = 0;
        for (const type of types) params.push(encode(type, row[at++] ?? null));
      }
      returned.push(...(await tx.execute(new Sql(text, params))));
    }
  }
  return returned;
}
