import { joinSql, named, raw, type Sql, sql } from './sql.js';
import type { OpenTransaction } from './transaction.js';

export interface TableCopy {
  readonly table: string;
  /** By column: an expression over the staged row, to store in place of its value. */
  readonly changes: ReadonlyMap<string, Sql>;
  /** The rows come in the order of the table's indexes. */
  readonly isInOrder?: boolean;
}

/**
 * A transaction for many inserts, which lets other writers go on while it gathers them. It first writes to temporary
 * tables, and only to those. Then it copies them to the real ones, and commits while no other writer is under way.
 *
 * From `startCopy` on, SQLite keeps other writers out, and PostgreSQL only those that need one of the same rows or unique
 * values. A unique index or a foreign key that refuses a row, before or in the copy, gives a `Conflict`.
 */
export interface Staging extends OpenTransaction {
  /** Until `startCopy`, each name stands for an empty table with the same columns and unique indexes, and no foreign keys. */
  stage(tables: readonly string[]): Promise<void>;
  startCopy(): Promise<void>;
  /** Takes `count` consecutive numbers from a sequence, and returns the first. */
  takeRange(sequence: string, count: number): Promise<bigint>;
  /** For a table whose rows the engine numbers: what to add to the staged ids to make them new ones. */
  takeRowIds(table: string): Promise<bigint>;
  /** The tables may refer to each other in any order. */
  copy(tables: readonly TableCopy[]): Promise<void>;
  /** Call before the commit. A writer that read before it and wrote after it could miss the new rows, such as in a cascade. */
  keepWritersOut(): Promise<void>;
}

/** `from` and `to` go before the table's name, to tell the staged table from the real one. */
export function copySql({ table, changes }: TableCopy, columns: readonly string[], from: string, to: string): Sql {
  const values = joinSql(columns.map((column) => changes.get(column) ?? named(column)));
  return sql`INSERT INTO ${raw(to)}${named(table)} (${joinSql(columns.map(named))})
    SELECT ${values} FROM ${raw(from)}${named(table)}`;
}
