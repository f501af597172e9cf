import type { ScalarType, Value } from '../common/scalar.js';
import type { Dialect } from './dialect.js';
import { type Cell, Sql } from './sql.js';

/** Few sizes make few statement texts, which the engines keep prepared. */
const ROWS_PER_STATEMENT = [64, 16, 4, 1];
const MOST_PARAMETERS = 1500;

export interface Rows {
  readonly types: readonly ScalarType[];
  /** The values of the first columns, which every row has in common and leaves out. */
  readonly shared: readonly Value[];
  readonly rows: readonly (readonly Value[])[];
}

function* asValueLists(
  { encode, param }: Pick<Dialect, 'encode' | 'param'>,
  { types, shared, rows }: Rows,
): Generator<Sql> {
  const marks = `(${types.map((type) => param(type, null).text).join()})`;
  const sharedCells = types.slice(0, shared.length).map((type, at) => encode(type, shared[at] ?? null));
  const ownTypes = types.slice(shared.length);
  let start = 0;
  for (const size of ROWS_PER_STATEMENT) {
    if (start + size > rows.length || (size > 1 && size * types.length > MOST_PARAMETERS)) continue;
    const text = `VALUES ${Array(size).fill(marks).join()}`;
    for (; start + size <= rows.length; start += size) {
      const params = new Array<Cell>(size * types.length);
      let next = 0;
      for (const row of rows.slice(start, start + size)) {
        for (const cell of sharedCells) params[next++] = cell;
        let at = 0;
        for (const type of ownTypes) params[next++] = encode(type, row[at++] ?? null);
      }
      yield new Sql(text, params);
    }
  }
}

/** A BigInt is slow to make and to bind, and SQLite stores a whole number in an integer column as the same value. */
function asSqliteLists({ encode, param }: Dialect, given: Rows): Iterable<Sql> {
  const encodeForColumn: Dialect['encode'] = (type, value) => {
    const number = value !== null && (type === 'long' || type === 'integer') ? Number(value) : undefined;
    return number !== undefined && Number.isSafeInteger(number) ? number : encode(type, value);
  };
  return asValueLists({ encode: encodeForColumn, param }, given);
}

/** An array for each column costs PostgreSQL and its driver a third less than a parameter for each value. */
function asArrays({ encode, param }: Dialect, { types, shared, rows }: Rows): Sql[] {
  const marks = types.map((type, at) =>
    at < shared.length ? param(type, null).text : `unnest(${param(type, null).text}[])`,
  );
  const params = types.map((type, at) =>
    at < shared.length
      ? encode(type, shared[at] ?? null)
      : rows.map((row) => encode(type, row[at - shared.length] ?? null)),
  );
  return [new Sql(`SELECT ${marks.join()}`, params)];
}

/** The rows in order, as what follows the columns of one INSERT or of several. */
export const rowValues = (dialect: Dialect, given: Rows): Iterable<Sql> =>
  dialect.byEngine<(dialect: Dialect, given: Rows) => Iterable<Sql>>({
    sqlite: asSqliteLists,
    postgres: given.rows.length > 1 ? asArrays : asValueLists,
  })(dialect, given);
