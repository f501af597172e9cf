import type { Cell, Executor, Sql } from './sql.js';
import type { Staging } from './staging.js';
import type { BeginOptions, Connection, OpenTransaction } from './transaction.js';

export type { Connection };

export interface DatabaseOptions {
  /** The longest that one statement may run. */
  readonly statementMs?: number;
  /** As for most commands. Then nobody else waits for the event loop. */
  readonly hasOneCaller?: boolean;
}

/**
 * One of the two engines. Its own `query` and `execute` run one statement in a transaction of its own. On PostgreSQL
 * such a write neither waits for an exclusive transaction nor conflicts with a writer.
 */
export interface Database extends Connection {
  /** For work that may run again after a conflict, use `transact`. */
  begin(options: BeginOptions): Promise<OpenTransaction>;
  /** Undefined if the database cannot have temporary tables. */
  beginStaging?(): Promise<Staging | undefined>;
  close(): Promise<void>;
}

/** The single number that a statement such as `SELECT count(*)` returns. */
export async function queryNumber(connection: Pick<Executor, 'query'>, statement: Sql): Promise<number> {
  const [row] = await connection.query(statement);
  return Number(row?.[0] ?? 0);
}

/** The first column of each row, as text. */
export async function queryColumn(connection: Pick<Executor, 'query'>, statement: Sql): Promise<string[]> {
  return (await connection.query(statement)).map(([cell]) => String(cell));
}

export async function runAll(connection: Executor, statements: readonly Sql[]): Promise<void> {
  for (const statement of statements) await connection.execute(statement);
}

export function optionalText(cell: Cell | undefined): string | undefined {
  return cell === null || cell === undefined ? undefined : String(cell);
}
