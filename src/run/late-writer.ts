import { isDeepStrictEqual } from 'node:util';
import type { Connection, Database } from '../storage/database.js';
import { type Cell, type Sql, VolatileSql } from '../storage/sql.js';
import type { Budget } from './budget.js';
import { RUN_LIMITS } from './limits.js';

/** Ends an attempt whose reads no longer hold. It is no `ModelwrightError`, so no handler of an action catches it. */
export class Outdated extends Error {}

interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

function defer<T>(): Deferred<T> {
  let settle: Omit<Deferred<T>, 'promise'> = { resolve: () => {}, reject: () => {} };
  const promise = new Promise<T>((resolve, reject) => {
    settle = { resolve, reject };
  });
  // Whoever waited may have given up.
  promise.catch(() => {});
  return { promise, ...settle };
}

/** A read transaction that stays open until it is ended. */
class Snapshot {
  readonly #opened = defer<Connection>();
  readonly #finished = defer<void>();
  readonly #closed: Promise<void>;
  #isOpen = false;

  constructor(database: Database) {
    this.#closed = database.transaction('long read', (tx) => {
      this.#isOpen = true;
      this.#opened.resolve(tx);
      return this.#finished.promise;
    });
    this.#closed.catch(this.#opened.reject);
  }

  get connection(): Promise<Connection> {
    return this.#opened.promise;
  }

  async end(): Promise<void> {
    this.#finished.resolve();
    if (this.#isOpen) await this.#closed;
  }

  /** Throws the error of a statement as the engine words it. */
  async fail(error: unknown): Promise<never> {
    this.#finished.reject(error);
    await this.#closed;
    throw error;
  }
}

/**
 * The first attempt of a run. It reads from a snapshot, holding no lock, and notes what it was told. At its first
 * write it waits for a write transaction, where it goes on if the same reads still give the same rows.
 */
export class LateWriter {
  readonly #database: Database;
  readonly #budget: Budget;
  readonly #isCurrent: (tx: Connection) => Promise<boolean>;
  readonly #wanted = defer<void>();
  readonly #granted = defer<Connection>();
  readonly #reads: { statement: Sql; rows: Cell[][] }[] = [];
  #cells = 0;
  #isDecided = false;
  #snapshot: Snapshot | undefined;

  /** `isCurrent` says whether a transaction still has the model that the run started with. */
  constructor(database: Database, budget: Budget, isCurrent: (tx: Connection) => Promise<boolean>) {
    this.#database = database;
    this.#budget = budget;
    this.#isCurrent = isCurrent;
  }

  /** Settles at the first write. */
  get wantsToWrite(): Promise<void> {
    return this.#wanted.promise;
  }

  async read(statement: Sql): Promise<Cell[][]> {
    const snapshot = this.#snapshot ?? (await this.#open());
    const tx = await snapshot.connection;
    const rows = await tx.query(statement).catch((error: unknown) => {
      this.#snapshot = undefined;
      return snapshot.fail(error);
    });
    if (statement instanceof VolatileSql) return rows;
    this.#cells += 1 + statement.params.length + rows.length * (rows[0]?.length ?? 0);
    if (this.#cells <= RUN_LIMITS.recheckedCells) this.#reads.push({ statement, rows });
    return rows;
  }

  /** Gives the connection back. A later read takes a new snapshot. */
  async releaseSnapshot(): Promise<void> {
    const snapshot = this.#snapshot;
    this.#snapshot = undefined;
    await snapshot?.end();
  }

  async writer(): Promise<Connection> {
    await this.releaseSnapshot();
    this.#wanted.resolve();
    return this.#granted.promise;
  }

  /** True if the attempt goes on in this transaction. It can in only one: otherwise it ends as `Outdated`. */
  async resumeIn(tx: Connection): Promise<boolean> {
    if (!this.#isDecided && (await this.#stillHolds(tx))) {
      this.#isDecided = true;
      this.#reads.length = 0;
      this.#granted.resolve(tx);
      return true;
    }
    this.refuse();
    return false;
  }

  refuse(): void {
    this.#isDecided = true;
    this.#granted.reject(new Outdated());
  }

  async #stillHolds(tx: Connection): Promise<boolean> {
    if (this.#cells > RUN_LIMITS.recheckedCells || !(await this.#isCurrent(tx))) return false;
    for (const { statement, rows } of this.#reads) {
      if (this.#budget.isDue) await this.#budget.pause();
      if (!isDeepStrictEqual(await tx.query(statement), rows)) return false;
    }
    return true;
  }

  async #open(): Promise<Snapshot> {
    const snapshot = new Snapshot(this.#database);
    this.#snapshot = snapshot;
    if (await this.#isCurrent(await this.#budget.wait(snapshot.connection))) return snapshot;
    throw new Outdated();
  }
}
