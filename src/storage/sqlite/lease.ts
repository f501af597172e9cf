import { BaseTransaction, usedAfterEnd } from '../base-transaction.js';
import type { Cell, Sql } from '../sql.js';
import { type BeginOptions, Conflict } from '../transaction.js';
import type { SqliteConnection } from './connection.js';
import { sqliteDialect } from './dialect.js';

/** How a writer's turn ended. `failed` means that SQLite took the whole transaction back, as it may on a full disk. */
export type Ending = 'commit' | 'roll back' | 'preempted' | { readonly failed: unknown };

export interface Turn {
  /** Settles when the group of writers is on disk. */
  readonly committed: Promise<void>;
  /** Given when finished writers wait for this one. Past this time, by `performance.now`, it must make way. */
  readonly endsAt: number | undefined;
  end(ending: Ending): void;
}

/** One writer's use of the writing connection. Once it has ended, a stray statement cannot join another's write. */
export class Lease extends BaseTransaction {
  readonly dialect = sqliteDialect;
  readonly #connection: SqliteConnection;
  readonly #turn: Turn;
  #hasEnded = false;
  #failure: unknown;

  constructor(connection: SqliteConnection, options: BeginOptions, turn: Turn) {
    super(options);
    this.#connection = connection;
    this.#turn = turn;
  }

  query(statement: Sql): Promise<Cell[][]> {
    return this.#run(statement, true);
  }

  beforeSideEffect(): void {
    if (this.#turn.endsAt !== undefined) this.preempt();
    this.#assertOpen();
  }

  async rollBack(): Promise<void> {
    if (this.#failure instanceof Conflict) throw this.#failure;
    if (this.#hasEnded) return;
    this.#end('roll back');
    // The writer may have been refused because of an earlier write of its group, which is gone if the commit fails.
    await this.#turn.committed.catch(() => {
      throw new Conflict(this.options);
    });
  }

  /** Its next attempt has a transaction to itself, and so is not preempted again. */
  preempt(): void {
    if (!this.#hasEnded) this.#end('preempted', new Conflict({ ...this.options, mode: 'sole write' }));
  }

  protected write(statement: Sql): Promise<Cell[][]> {
    return this.#run(statement, false);
  }

  protected commitWrites(): Promise<void> {
    if (this.#hasEnded) return Promise.reject(this.#failure ?? usedAfterEnd());
    this.#end('commit');
    return this.#turn.committed;
  }

  async #run(statement: Sql, onlyReads: boolean): Promise<Cell[][]> {
    // Statements alone never let the queue's timer fire.
    if (this.#turn.endsAt !== undefined && performance.now() > this.#turn.endsAt) this.preempt();
    this.#assertOpen();
    try {
      return this.#connection.runNow(statement, onlyReads);
    } catch (error) {
      // Each later statement would otherwise commit by itself.
      if (!this.#connection.inTransaction) this.#end({ failed: error }, error);
      throw error;
    }
  }

  #end(ending: Ending, failure?: unknown): void {
    this.#hasEnded = true;
    this.#failure = failure;
    this.#turn.end(ending);
  }

  #assertOpen(): void {
    if (this.#hasEnded) throw this.#failure ?? usedAfterEnd();
  }
}
