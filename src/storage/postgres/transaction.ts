import { LIMITS } from '../../common/limits.js';
import { BaseTransaction, usedAfterEnd } from '../base-transaction.js';
import { outcomeUnknown } from '../failures.js';
import { type Cell, raw, type Sql, sql } from '../sql.js';
import { hasFallibleSubquery } from '../subqueries.js';
import { type BeginOptions, Conflict, isReading } from '../transaction.js';
import { watchStatement } from '../watch.js';
import type { Client } from './client.js';
import type { Contention } from './contention.js';
import { postgresDialect } from './dialect.js';
import { CONFLICTS, isCausedByValues, LOCK_NOT_AVAILABLE, stateOf, translate, UNIQUE_VIOLATION } from './errors.js';
import type { Outcome, TransactionId } from './outcome.js';

/** A network that falls silent would otherwise keep the caller for many minutes. */
const COMMIT_IN_TIME = { text: 'COMMIT', query_timeout: LIMITS.statementMs };

/**
 * Gives the `TransactionId`, and has COMMIT wait for the disk. Every value of `synchronous_commit` but `off` does, and
 * some wait for a standby too, so those stay.
 */
const START_WRITING = raw(`SELECT pg_current_xact_id()::text, now()::text, pg_postmaster_start_time()::text,
  CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`);

/** Bounds the memory of writes that are sent ahead. */
const MOST_UNANSWERED = 4;

/** A connection that is lent for one transaction. */
export interface Loan {
  readonly client: Client;
  /** The server ends a statement after this long. */
  readonly limitMs: number;
  readonly contention: Contention;
  findOutcome(transaction: TransactionId): Promise<Outcome>;
  giveBack(isReusable: boolean): void;
}

/** After a statement has failed, the server takes no other, so all that follow throw the same error. */
export class PostgresTransaction extends BaseTransaction {
  readonly dialect = postgresDialect;
  /** Settles when the server has answered the beginning. Statements need not wait for it, and so share its round trip. */
  readonly begun: Promise<void>;
  readonly #loan: Loan;
  #id: TransactionId | undefined;
  #failure: unknown;
  #hasEnded = false;
  /** These never reject: an error is kept as the transaction's failure. */
  readonly #unanswered = new Set<Promise<unknown>>();
  #cancelling: Promise<void> | undefined;

  constructor(loan: Loan, options: BeginOptions, beginning: string) {
    super(options);
    this.#loan = loan;
    const { client } = loan;
    const fail = (error: unknown): void => void this.#fail(error);
    const sent = client.begin(beginning).then(() => {}, fail);
    this.begun = isReading(options.mode)
      ? sent
      : client.run(START_WRITING, true).then(([row = []]) => {
          const [id = '', startedAt = '', serverStartedAt = ''] = row.map(String);
          this.#id = { id, startedAt, serverStartedAt };
        }, fail);
  }

  query(statement: Sql): Promise<Cell[][]> {
    return hasFallibleSubquery(statement) ? this.#queryInSavepoint(statement) : this.#run(statement, true);
  }

  async *queryInParts(statement: Sql, size: number): AsyncGenerator<Cell[][]> {
    // A cursor is otherwise planned for its first rows.
    await this.#run(raw('SET LOCAL cursor_tuple_fraction = 1'), false);
    await this.#run(sql`DECLARE parts NO SCROLL CURSOR FOR ${statement}`, false);
    for (;;) {
      const rows = await this.#run(raw(`FETCH ${size} FROM parts`), false);
      if (rows.length > 0) yield rows;
      if (rows.length < size) break;
    }
    await this.#run(raw('CLOSE parts'), false);
  }

  async beforeSideEffect(): Promise<void> {
    await Promise.all(this.#unanswered);
    this.#assertUsable();
  }

  /** Waits for the write lock, unless the caller leaves. A conflict is left for the first statement to meet. */
  async locked(): Promise<void> {
    await this.#watch(this.begun);
    if (!this.#failure || this.#failure instanceof Conflict) return;
    await this.rollBack();
    throw this.#failure;
  }

  #assertUsable(): void {
    // A statement that came after the end would run with another schema, or in another's transaction.
    if (this.#failure || this.#hasEnded) throw this.#failure ?? usedAfterEnd();
  }

  async rollBack(): Promise<void> {
    if (this.#hasEnded) throw usedAfterEnd();
    const ended = this.#end('ROLLBACK');
    // Nobody waits for a reader's end, but the next writer may need this one's locks.
    if (!isReading(this.options.mode)) await ended;
    if (this.#failure instanceof Conflict) throw this.#failure;
  }

  protected write(statement: Sql, mayAnswerEarly = false): Promise<Cell[][]> {
    const running = this.#run(statement, statement.params.length > 0);
    if (!mayAnswerEarly || this.#failure || this.#hasEnded || this.#unanswered.size >= MOST_UNANSWERED) return running;
    const forget = (): boolean => this.#unanswered.delete(answered);
    const answered: Promise<unknown> = running.then(forget, forget);
    this.#unanswered.add(answered);
    return Promise.resolve([]);
  }

  protected override async rollBackTo(statement: Sql): Promise<unknown> {
    const failure = this.#failure;
    if (!(failure instanceof Conflict || this.#cancelling)) this.#failure = undefined;
    return this.write(statement);
  }

  protected async commitWrites(): Promise<void> {
    await Promise.all([this.begun, ...this.#unanswered]);
    if (this.#failure) {
      await this.rollBack();
      throw this.#failure;
    }
    if (this.#hasEnded) throw usedAfterEnd();
    // What was read stands even if the connection is lost now, so nobody waits for the answer.
    if (!this.#id) return void this.#end('COMMIT');
    this.#hasEnded = true;
    const answer = await this.#loan.client.send(COMMIT_IN_TIME).catch((error: unknown) => ({ error }));
    if ('error' in answer) return this.#recover(this.#id, answer.error);
    this.#loan.giveBack(true);
    if (answer.command !== 'COMMIT') throw new Error('The transaction was rolled back after an unreported failure');
    if (this.#isCompeting) this.#loan.contention.noteCommit();
  }

  /** Whether a failure with this SQLSTATE means that another writer got in between. */
  protected hasRaced(state: string): boolean {
    // Writers look for duplicates first.
    if (this.#isCompeting) return state === UNIQUE_VIOLATION || state === LOCK_NOT_AVAILABLE;
    // Only a wait for a staging transaction is cut short before the deadline.
    const { mode, deadline = 0 } = this.options;
    return mode !== 'write' && state === LOCK_NOT_AVAILABLE && Date.now() < deadline;
  }

  get #isCompeting(): boolean {
    return this.options.mode === 'write' && !this.options.isApart && this.#id !== undefined;
  }

  /**
   * A query has nothing to keep, so its savepoint is rolled back whatever happens, and all shares one round trip. Where
   * the savepoint itself fails, so does the query or the next statement.
   */
  async #queryInSavepoint(statement: Sql): Promise<Cell[][]> {
    this.#assertUsable();
    void this.#succeeds('SAVEPOINT fallible');
    const rows = this.#run(statement, true, isCausedByValues);
    void this.#succeeds('ROLLBACK TO fallible; RELEASE fallible');
    return rows;
  }

  /** `survives` tells by its SQLSTATE whether the transaction can go on after an error. */
  async #run(statement: Sql, isRepeated: boolean, survives?: (state: string) => boolean): Promise<Cell[][]> {
    this.#assertUsable();
    // A change of tables may be rolled back, and the same text then meet a column of another type.
    const running = this.#loan.client.run(statement, isRepeated && this.options.mode !== 'exclusive');
    try {
      const rows = await this.#watch(running);
      // A statement before it may have failed without reaching the server.
      if (this.#failure) throw this.#failure;
      return rows;
    } catch (error) {
      await this.begun;
      throw !this.#failure && survives?.(stateOf(error)) ? translate(error) : this.#fail(error);
    }
  }

  #watch<T>(running: Promise<T>): Promise<T> {
    if (!this.options.signal) return running;
    return running.finally(watchStatement(this.options, (reason) => this.#cancel(running, reason)));
  }

  /**
   * A cancellation hits whatever the session runs when it arrives. So the transaction is never ended, which would let a
   * pooler pass the session on, and its connection is closed instead.
   */
  #cancel(running: Promise<unknown>, reason: Error): void {
    if (this.#hasEnded || this.#failure) return;
    this.#failure = reason;
    this.#cancelling = this.#loan.client.cancelAndClose(running);
  }

  #fail(error: unknown): unknown {
    if (this.#failure) return this.#failure;
    const state = stateOf(error);
    const isConflict = !isReading(this.options.mode) && (this.hasRaced(state) || CONFLICTS.has(state));
    if (isConflict) this.#loan.contention.noteConflict();
    this.#failure = isConflict ? new Conflict(this.options) : translate(error, this.#loan.limitMs);
    return this.#failure;
  }

  async #end(statement: 'COMMIT' | 'ROLLBACK'): Promise<void> {
    this.#hasEnded = true;
    if (this.#cancelling) await this.#cancelling;
    this.#loan.giveBack(!this.#cancelling && (await this.#succeeds(statement)));
  }

  #succeeds(statement: string): Promise<boolean> {
    const answer = this.#loan.client.send(statement);
    // A reader's caller goes on at once. If it then blocks the event loop, the transaction would keep its locks.
    this.#loan.client.flush();
    return answer.then(
      () => true,
      () => false,
    );
  }

  /** COMMIT was sent. Unless the answer names a conflict, only the server can say what became of it. */
  async #recover(id: TransactionId, cause: unknown): Promise<void> {
    this.#loan.giveBack(await this.#succeeds('ROLLBACK'));
    if (CONFLICTS.has(stateOf(cause))) throw this.#fail(cause);
    const outcome = await this.#loan.findOutcome(id);
    if (outcome === 'aborted') throw translate(cause);
    if (outcome === 'committed') return;
    throw outcomeUnknown(
      'the connection to PostgreSQL was lost during the commit, and the server could not tell',
      cause,
    );
  }
}
