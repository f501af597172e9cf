import { BaseTransaction, usedAfterEnd } from '../base-transaction.js';
import { type Cell, raw, type Sql } from '../sql.js';
import type { BeginOptions, OpenTransaction } from '../transaction.js';
import { isReading, withDeadline } from '../transaction.js';
import { sqliteDialect } from './dialect.js';
import type { ConnectionPool, Loan } from './pool.js';

const BEGIN = raw('BEGIN');

/** Has a connection to itself: for reading a file, and for all work on a database in memory. */
export class PooledTransaction extends BaseTransaction {
  readonly dialect = sqliteDialect;
  #loan: Loan | undefined;

  static async begin(pool: ConnectionPool, options: BeginOptions): Promise<OpenTransaction> {
    const loan = await pool.take(isReading(options.mode) ? options : withDeadline(options));
    try {
      loan.connection.runNow(BEGIN);
    } catch (error) {
      loan.giveBack();
      throw error;
    }
    return new PooledTransaction(loan, options);
  }

  private constructor(loan: Loan, options: BeginOptions) {
    super(options);
    this.#loan = loan;
  }

  query(statement: Sql): Promise<Cell[][]> {
    return this.#loan?.connection.query(statement) ?? Promise.reject(usedAfterEnd());
  }

  beforeSideEffect(): void {}

  async rollBack(): Promise<void> {
    this.#end(false);
  }

  protected write(statement: Sql): Promise<Cell[][]> {
    return this.#loan?.connection.execute(statement) ?? Promise.reject(usedAfterEnd());
  }

  protected async commitWrites(): Promise<void> {
    this.#end(true);
  }

  #end(commits: boolean): void {
    if (!this.#loan) throw usedAfterEnd();
    const { connection, giveBack } = this.#loan;
    this.#loan = undefined;
    try {
      if (commits) connection.commit();
    } finally {
      // The next user gets it only after this step, and so after the rollback.
      giveBack();
      connection.rollBack();
    }
  }
}
