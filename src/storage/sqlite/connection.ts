import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { cached } from '../../common/collections.js';
import { LIMITS } from '../../common/limits.js';
import type { Connection } from '../database.js';
import { lockTimeout, outcomeUnknown, storageFailure, tooComplex } from '../failures.js';
import { type Cell, raw, type Sql } from '../sql.js';
import { sqliteDialect } from './dialect.js';
import { registerFunctions } from './functions.js';

const PREPARED_STATEMENTS = 500;
const LONGEST_PREPARED_TEXT = 20_000;
const LONGEST_PAUSE_MS = 20;
const CHANGES_SCHEMA = /^(CREATE|ALTER|DROP) /;
const [BEGIN, COMMIT, ROLLBACK] = [raw('BEGIN'), raw('COMMIT'), raw('ROLLBACK')];
/** A commit that fails in these ways has not written its last page to the log. After any other, a crash may revive it. */
const NOT_COMMITTED = /^SQLITE_(FULL|IOERR_WRITE|CONSTRAINT|BUSY)/;

/** A commit syncs the log before any reader sees it. On macOS only F_FULLFSYNC empties the drive's own cache. */
export const DURABLE_COMMITS = [raw('PRAGMA synchronous = FULL'), raw('PRAGMA fullfsync = ON')];

function translate(error: unknown): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error;
  if (/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN|NOTADB|CORRUPT|PERM)/.test(error.code)) {
    return storageFailure(error.message, error);
  }
  return /too many|too large|too big|too complex|at most \d+ tables/.test(error.message) ? tooComplex(error) : error;
}

const isBusy = (error: unknown): boolean => error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY');

/** One connection, with its prepared statements. It waits for other processes without blocking the event loop. */
export class SqliteConnection implements Connection {
  readonly dialect = sqliteDialect;
  readonly #handle: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  constructor(file: string, options: { readonly: boolean }) {
    try {
      this.#handle = new Sqlite(file, { ...options, timeout: 0 });
    } catch (error) {
      throw translate(error);
    }
    this.#handle.defaultSafeIntegers(true);
    registerFunctions(this.#handle);
  }

  /** `waitingSince` is given if the wait for another process began before this call. */
  async query(statement: Sql, waitingSince?: number): Promise<Cell[][]> {
    for (let pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        return this.#run(statement);
      } catch (error) {
        if (!isBusy(error)) throw translate(error);
      }
      waitingSince ??= Date.now();
      if (Date.now() - waitingSince > LIMITS.lockWaitMs) throw lockTimeout();
      await sleep(pause);
    }
  }

  /** For a statement that cannot have to wait, because the connection holds the write lock. */
  queryNow(statement: Sql): Cell[][] {
    try {
      return this.#run(statement);
    } catch (error) {
      throw translate(error);
    }
  }

  get inTransaction(): boolean {
    return this.#handle.inTransaction;
  }

  /** For reading, and for a database in memory. Writers of a file go through `WriteQueue`. */
  async transaction<T>(work: (tx: Connection) => Promise<T>): Promise<T> {
    await this.query(BEGIN);
    try {
      const result = await work(this);
      await this.query(COMMIT);
      return result;
    } finally {
      this.rollBack();
    }
  }

  commit(): void {
    try {
      this.#run(COMMIT);
    } catch (error) {
      if (!(error instanceof Sqlite.SqliteError) || NOT_COMMITTED.test(error.code)) throw translate(error);
      throw outcomeUnknown('the disk did not confirm the write', error);
    }
  }

  rollBack(): void {
    if (this.inTransaction) this.#run(ROLLBACK);
  }

  close(): void {
    this.#handle.close();
  }

  #run({ text, params }: Sql): Cell[][] {
    // Each of these visits every prepared statement, and one that is prepared lives until it is collected.
    if (params.length === 0 && CHANGES_SCHEMA.test(text)) {
      this.#handle.exec(text);
      return [];
    }
    if (this.#statements.size > PREPARED_STATEMENTS) this.#statements.clear();
    const prepare = (): Sqlite.Statement => {
      const prepared = this.#handle.prepare(text);
      return prepared.reader ? prepared.raw() : prepared;
    };
    const statement = text.length > LONGEST_PREPARED_TEXT ? prepare() : cached(this.#statements, text, prepare);
    if (statement.reader) return statement.all(params) as Cell[][];
    statement.run(params);
    return [];
  }
}
