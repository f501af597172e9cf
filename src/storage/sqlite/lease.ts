import type { Connection } from '../database.js';
import type { Cell, Sql } from '../sql.js';
import type { SqliteConnection } from './connection.js';
import { sqliteDialect } from './dialect.js';

/** Ends an attempt that will be run again. It is no `ModelwrightError`, so no handler of an action catches it. */
class Preempted extends Error {}

/** One writer's use of the writing connection. Once it has ended, a stray statement cannot join another's write. */
export class Lease implements Connection {
  readonly dialect = sqliteDialect;
  /** Settles when the writer has to make way for the writers before it. */
  readonly preempted: Promise<undefined>;
  readonly #connection: SqliteConnection;
  readonly #deadline: number | undefined;
  readonly #timer: NodeJS.Timeout | undefined;
  #announce: (value: undefined) => void = () => {};
  #endedBy: unknown;
  #hasEnded = false;

  /** `mostMs` is given when finished writers wait for this one. */
  constructor(connection: SqliteConnection, mostMs?: number) {
    this.#connection = connection;
    this.preempted = new Promise((resolve) => {
      this.#announce = resolve;
    });
    if (mostMs === undefined) return;
    this.#deadline = performance.now() + mostMs;
    this.#timer = setTimeout(() => this.#preempt(), mostMs);
  }

  get isPreempted(): boolean {
    return this.#endedBy instanceof Preempted;
  }

  /** The failure on which SQLite took the whole transaction back, as it may on a full disk. */
  get fatalError(): unknown {
    return this.isPreempted ? undefined : this.#endedBy;
  }

  async query(statement: Sql): Promise<Cell[][]> {
    // Statements alone never let the timer fire.
    if (this.#deadline !== undefined && performance.now() > this.#deadline) this.#preempt();
    this.#assertOpen();
    try {
      return this.#connection.queryNow(statement);
    } catch (error) {
      // Each later statement would otherwise commit by itself.
      if (!this.#connection.inTransaction) this.end(error);
      throw error;
    }
  }

  beforeSideEffect(): void {
    if (this.#deadline !== undefined) this.#preempt();
    this.#assertOpen();
  }

  end(reason?: unknown): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#endedBy = reason;
    clearTimeout(this.#timer);
  }

  #preempt(): void {
    this.end(new Preempted());
    this.#announce(undefined);
  }

  #assertOpen(): void {
    if (this.#hasEnded) throw this.#endedBy ?? new Error('A transaction was used after its end');
  }
}
