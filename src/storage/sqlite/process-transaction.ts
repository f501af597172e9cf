import { BaseTransaction, usedAfterEnd } from '../base-transaction.js';
import { outcomeUnknown, statementTimeout } from '../failures.js';
import { meteredRows } from '../result-size.js';
import type { Cell, Sql } from '../sql.js';
import { type BeginOptions, isReading } from '../transaction.js';
import { watchStatement } from '../watch.js';
import { sqliteDialect } from './dialect.js';
import { packStatement, type Reply, type Request, unpackError } from './messages.js';
import type { StatementProcess } from './statement-process.js';

/** A process that is lent for one transaction. */
export interface ProcessLoan {
  readonly process: StatementProcess;
  readonly limitMs: number;
  noteTime(statement: Sql, ms: number): void;
  giveBack(): void;
}

/** A transaction in another process. To stop a statement, the process is killed, and SQLite forgets the transaction. */
export class ProcessTransaction extends BaseTransaction {
  readonly dialect = sqliteDialect;
  readonly #loan: ProcessLoan;
  /** The process takes one request at a time. */
  #previous: Promise<unknown> = Promise.resolve();
  #failure: unknown;
  #hasEnded = false;

  constructor(loan: ProcessLoan, options: BeginOptions) {
    super(options);
    this.#loan = loan;
  }

  query(statement: Sql): Promise<Cell[][]> {
    return this.write(statement);
  }

  /** Takes one round trip, and one limit of time. */
  async runAll(statements: readonly Sql[]): Promise<void> {
    await this.#inTurn(() => this.#run(statements));
  }

  beforeSideEffect(): void {
    if (this.#failure || this.#hasEnded) throw this.#failure ?? usedAfterEnd();
  }

  rollBack(): Promise<void> {
    return this.#end(async () => {});
  }

  protected async write(statement: Sql): Promise<Cell[][]> {
    const { rows, ms } = await this.#inTurn(() => this.#run([statement]));
    this.#loan.noteTime(statement, ms);
    // The other process cannot tell how full this one's heap is.
    return meteredRows(rows);
  }

  protected commitWrites(): Promise<void> {
    return this.#end(async () => {
      if (isReading(this.options.mode)) return;
      if (this.#failure) throw this.#failure;
      this.#loan.process.assertAlive();
      // Nothing of ours stops a commit.
      const { error } = await this.#send({ ending: 'commit' }).catch((cause: unknown) => {
        throw outcomeUnknown('the process that wrote it ended during the commit', cause);
      });
      if (error) throw unpackError(error);
    });
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.#hasEnded) return Promise.reject(this.#failure ?? usedAfterEnd());
    const result = this.#previous.then(work);
    this.#previous = result.catch(() => {});
    return result;
  }

  async #run(statements: readonly Sql[]): Promise<Reply> {
    if (this.#failure) throw this.#failure;
    const { process, limitMs } = this.#loan;
    const overtime = (ms: number): Error | undefined =>
      ms > limitMs ? statementTimeout(limitMs) : this.options.overtime?.();
    const endWatch = watchStatement(this.options, (reason) => process.kill(reason), overtime);
    let reply: Reply | undefined;
    try {
      reply = await this.#send({ statements: statements.map(packStatement) });
      if (reply.error) throw unpackError(reply.error);
      return reply;
    } catch (error) {
      // Each later statement would otherwise commit by itself.
      if (!reply?.inTransaction) this.#failure = error;
      throw error;
    } finally {
      endWatch();
    }
  }

  #send(request: Omit<Request, 'writes'>): Promise<Reply> {
    return this.#loan.process.send({ ...request, writes: !isReading(this.options.mode) });
  }

  /** Whatever `finish` does, the process is left outside any transaction, or killed. */
  #end(finish: () => Promise<void>): Promise<void> {
    const ended = this.#inTurn(async () => {
      try {
        await finish();
      } finally {
        const reply = await this.#send({ ending: 'rollback' }).catch(() => undefined);
        if (reply?.inTransaction) this.#loan.process.kill(new Error('A rollback failed'));
        this.#loan.giveBack();
      }
    });
    this.#hasEnded = true;
    return ended;
  }
}
