import { queryNumber } from '../database.js';
import { raw, SchemaSql, Sql } from '../sql.js';
import { type BeginOptions, Conflict } from '../transaction.js';
import type { SqliteConnection } from './connection.js';
import type { ProcessTransaction } from './process-transaction.js';
import { charactersIn } from './time-slice.js';

/** A transaction with more takes long to commit, too. */
const MOST_BYTES = 2 ** 24;
const BYTES_PER_VALUE = 64;

const BEGIN = raw('BEGIN IMMEDIATE');
/** It changes when another connection commits. */
const DATA_VERSION = raw('PRAGMA data_version');

/** The writes of an open transaction, kept so that a process can repeat them and go on. The work itself runs only once. */
export class WriteLog {
  readonly #statements: Sql[] = [];
  #bytes = 0;

  get isFull(): boolean {
    return this.#bytes > MOST_BYTES;
  }

  add(statement: Sql): void {
    const { text, params } = statement;
    // The caller may use its list again.
    this.#statements.push(statement instanceof SchemaSql ? statement : new Sql(text, [...params]));
    this.#bytes += (1 + params.length) * BYTES_PER_VALUE + charactersIn(params);
  }

  /** The lock is free for a moment. If another program writes just then, this throws a `Conflict`. */
  async moveTo(tx: ProcessTransaction, from: SqliteConnection, options: BeginOptions): Promise<ProcessTransaction> {
    try {
      // The process starts while we still hold the lock.
      await tx.runAll([]);
      const version = await queryNumber(from, DATA_VERSION);
      from.rollBack();
      await tx.runAll([BEGIN]);
      // One that is long from the start has read nothing yet.
      if (!options.isLong && (await queryNumber(from, DATA_VERSION)) !== version)
        throw new Conflict({ ...options, isLong: true });
      await tx.runAll(this.#statements.splice(0));
      return tx;
    } catch (error) {
      await tx.rollBack();
      throw error;
    }
  }
}
