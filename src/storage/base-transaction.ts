import { logBug } from '../common/log.js';
import type { Dialect } from './dialect.js';
import { writeWhileReading } from './failures.js';
import { type Cell, raw, type Sql } from './sql.js';
import { type BeginOptions, isReading, type OpenTransaction, type Savepoint } from './transaction.js';

export const usedAfterEnd = (): Error => new Error('A transaction was used after its end');

/** The part of a transaction that is the same on every engine. */
export abstract class BaseTransaction implements OpenTransaction {
  abstract readonly dialect: Dialect;
  protected readonly options: BeginOptions;
  readonly #afterCommit: (() => unknown)[] = [];
  #depth = 0;

  constructor(options: BeginOptions) {
    this.options = options;
  }

  abstract query(statement: Sql): Promise<Cell[][]>;
  abstract beforeSideEffect(): void | Promise<void>;
  abstract rollBack(): Promise<void>;
  /** `mayAnswerEarly` is true if the caller needs no rows, and no savepoint could hide the statement's failure. */
  protected abstract write(statement: Sql, mayAnswerEarly?: boolean): Promise<Cell[][]>;
  protected abstract commitWrites(): Promise<void>;

  execute(statement: Sql, wanted?: 'no rows'): Promise<Cell[][]> {
    if (isReading(this.options.mode)) return Promise.reject(writeWhileReading());
    return this.write(statement, wanted !== undefined && this.#depth === 0);
  }

  async savepoint(): Promise<Savepoint> {
    // Naming it by its depth makes few statement texts, which the engines keep prepared.
    const depth = this.#depth++;
    const earlierWork = this.#afterCommit.length;
    await this.execute(raw(`SAVEPOINT level${depth}`));
    return {
      rollBack: async () => {
        await this.rollBackTo(raw(`ROLLBACK TO level${depth}`));
        this.#depth = depth + 1;
        this.#afterCommit.length = earlierWork;
      },
      release: async () => {
        await this.write(raw(`RELEASE level${depth}`));
        this.#depth = depth;
      },
    };
  }

  async afterCommit(work: () => unknown): Promise<void> {
    this.#afterCommit.push(work);
  }

  commit(): Promise<void> {
    const committed = this.commitWrites();
    return this.#afterCommit.length === 0 ? committed : committed.then(() => this.#runAfterCommit());
  }

  protected rollBackTo(statement: Sql): Promise<unknown> {
    return this.write(statement);
  }

  async #runAfterCommit(): Promise<void> {
    for (const work of this.#afterCommit) {
      try {
        await work();
      } catch (error) {
        logBug('Work after a commit failed', error);
      }
    }
  }
}
