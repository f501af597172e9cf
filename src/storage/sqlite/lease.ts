import { BaseTransaction, usedAfterEnd } from '../base-transaction.js';
import type { Cell, Sql } from '../sql.js';
import { type BeginOptions, Conflict } from '../transaction.js';
import type { SqliteConnection } from './connection.js';
import { sqliteDialect } from './dialect.js';
import type { ProcessTransaction } from './process-transaction.js';
import type { StatementRunner } from './statement-runner.js';
import { Overrun } from './time-slice.js';
import { WriteLog } from './write-log.js';

/** How a writer's turn ended. `failed` means that SQLite took the whole transaction back, as it may on a full disk. */
export type Ending = 'commit' | 'roll back' | 'preempted' | { readonly failed: unknown };

export interface Turn {
  /** Settles when the group of writers is on disk. */
  readonly committed: Promise<void>;
  /** Given when finished writers wait for this one, or more are expected. Past this time, by `performance.now`, it must make way. */
  readonly endsAt: number | undefined;
  end(ending: Ending): void;
}

/**
 * One writer's use of the writing connection. Once it has ended, a stray statement cannot join another's write. A writer
 * that turns out long moves to a process, and keeps its turn until it has ended there.
 */
export class Lease extends BaseTransaction {
  readonly dialect = sqliteDialect;
  readonly #connection: SqliteConnection;
  readonly #turn: Turn;
  readonly #runner: StatementRunner;
  readonly #begunAt = performance.now();
  /** Only a writer that nobody waits for can move. */
  readonly #log: WriteLog | undefined;
  #moved: Promise<ProcessTransaction> | undefined;
  #hasEnded = false;
  #failure: unknown;

  constructor(connection: SqliteConnection, runner: StatementRunner, options: BeginOptions, turn: Turn) {
    super(options);
    this.#connection = connection;
    this.#runner = runner;
    this.#turn = turn;
    if (turn.endsAt === undefined && runner.mayLeaveEventLoop(options)) this.#log = new WriteLog();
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
    if (this.#moved) return this.#endMoved(this.#moved, false);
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
    if (this.#moved) return this.#endMoved(this.#moved, true);
    this.#end('commit');
    return this.#turn.committed;
  }

  async #run(statement: Sql, onlyReads: boolean): Promise<Cell[][]> {
    const turn = this.#runner.waitForTurn(this.options, this.#begunAt);
    if (turn) return turn.then(() => this.#run(statement, onlyReads));
    // Statements alone never let the queue's timer fire.
    if (this.#turn.endsAt !== undefined && performance.now() > this.#turn.endsAt) this.preempt();
    this.#assertOpen();
    if (this.#log && (this.#log.isFull || this.options.isLong)) this.#move(this.#log);
    if (this.#moved) return (await this.#moved).execute(statement);
    try {
      const rows = this.#runner.run(this.#connection, statement, onlyReads, this.options);
      if (!onlyReads) this.#log?.add(statement);
      return rows;
    } catch (error) {
      if (error instanceof Overrun) {
        if (this.#log) this.#move(this.#log);
        else this.preempt();
        return this.#run(statement, onlyReads);
      }
      // Each later statement would otherwise commit by itself.
      if (!this.#connection.inTransaction) this.#end({ failed: error }, error);
      throw error;
    }
  }

  #move(log: WriteLog): void {
    this.#moved ??= log.moveTo(this.#runner.inProcess(this.options), this.#connection, this.options);
    // Its failure is met by the next statement, or at the end.
    this.#moved.catch(() => {});
  }

  async #endMoved(moved: Promise<ProcessTransaction>, commits: boolean): Promise<void> {
    this.#hasEnded = true;
    try {
      const tx = await moved;
      await (commits ? tx.commit() : tx.rollBack());
    } catch (error) {
      if (commits || error instanceof Conflict) throw error;
    } finally {
      // Nothing is left for the queue to commit.
      this.#turn.end('roll back');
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
