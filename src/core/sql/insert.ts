import type { ScalarType, Value } from '../../common/scalar.js';
import type { Connection } from '../../storage/database.js';
import type { Dialect } from '../../storage/dialect.js';
import { type Rows, rowValues } from '../../storage/row-values.js';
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

/** An INSERT into some columns of a table. Whoever keeps it saves making the statement for a single row again. */
export class Insert {
  readonly #head: string;
  readonly #tail: string;
  readonly #types: readonly ScalarType[];
  readonly #forOneRow: string;

  constructor({ param }: Dialect, table: Sql, columns: readonly InsertColumn[], tail = '') {
    this.#head = `INSERT INTO ${table.text} (${joinSql(columns.map(({ name }) => name)).text})`;
    this.#tail = tail;
    this.#types = columns.map(({ type }) => type);
    this.#forOneRow = `${this.#head} VALUES (${this.#types.map((type) => param(type, null).text).join()}) ${tail}`;
  }

  /** Inserts any number of rows, in order. */
  run(tx: Connection, rows: readonly (readonly Value[])[], shared: readonly Value[] = []): Promise<Cell[][]> {
    if (rows.length !== 1) return this.#runMany(tx, { types: this.#types, shared, rows });
    const values = shared.concat(...rows);
    const params = this.#types.map((type, at) => tx.dialect.encode(type, values[at] ?? null));
    return tx.execute(new Sql(this.#forOneRow, params), this.#tail === '' ? 'no rows' : undefined);
  }

  async #runMany(tx: Connection, rows: Rows): Promise<Cell[][]> {
    const returned: Cell[][] = [];
    for (const { text, params } of rowValues(tx.dialect, rows))
      for (const row of await tx.execute(new Sql(`${this.#head} ${text} ${this.#tail}`, params))) returned.push(row);
    return returned;
  }
}

export const insertRows = (
  tx: Connection,
  table: Sql,
  columns: readonly InsertColumn[],
  rows: readonly (readonly Value[])[],
  { shared, tail }: InsertOptions = {},
): Promise<Cell[][]> => new Insert(tx.dialect, table, columns, tail).run(tx, rows, shared);
