import type { Dialect } from './dialect.js';
import type { Cell, Sql } from './sql.js';

export interface Connection {
  readonly dialect: Dialect;
  /** Runs one statement and returns its rows, each a list of cells in the order selected. */
  query(statement: Sql): Promise<Cell[][]>;
  /** Call in a transaction before doing what cannot be repeated. If it throws, the transaction starts again. */
  beforeSideEffect?(): void;
}

/**
 * - `read` sees one snapshot and never waits for a writer.
 * - `long read` is the same on connections of its own, so that other reads never wait for it.
 * - `write` is serializable with every other write.
 * - `sole write` keeps all other writers out, so it meets no conflict.
 * - `exclusive` does too, and has no limit of time, so it may change tables.
 */
export type TransactionMode = 'read' | 'long read' | 'write' | 'sole write' | 'exclusive';

/** One of the two engines. Its own `query` reads, outside any transaction. */
export interface Database extends Connection {
  /** The absolute path of a SQLite file. */
  readonly file?: string;
  /** Commits when `work` returns and rolls back when it throws. After a conflict, `work` runs again from the start. */
  transaction<T>(mode: TransactionMode, work: (tx: Connection) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** The single number that a statement such as `SELECT count(*)` returns. */
export async function queryNumber(connection: Connection, statement: Sql): Promise<number> {
  const [row] = await connection.query(statement);
  return Number(row?.[0] ?? 0);
}

/** The first column of each row, as text. */
export async function queryColumn(connection: Connection, statement: Sql): Promise<string[]> {
  return (await connection.query(statement)).map(([cell]) => String(cell));
}

export async function runAll(connection: Connection, statements: readonly Sql[]): Promise<void> {
  for (const statement of statements) await connection.query(statement);
}

export function optionalText(cell: Cell | undefined): string | undefined {
  return cell === null || cell === undefined ? undefined : String(cell);
}
