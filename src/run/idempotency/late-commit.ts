import { type Connection, type Database, runAll, type TransactionMode } from '../../storage/database.js';
import { type Cell, raw, type Sql } from '../../storage/sql.js';
import { conflictAfterSending } from '../failures.js';

type Work<T> = (tx: Connection) => Promise<T>;

export interface LateCommitSteps<Result> {
  /** All that a call does. It must use only the given database, and one transaction at a time. */
  run(database: LateCommit<Result>): Promise<Result>;
  /** Once it is true, the call cannot run again after a conflict. */
  hasActedOutside(): boolean;
  /** The last work of the call's transaction. */
  beforeCommit(tx: Connection, result: Result): Promise<void>;
}

const onlyReads = (mode: TransactionMode): boolean => mode === 'read' || mode === 'long read';

async function inSavepoint<T>(tx: Connection, work: Work<T>): Promise<T> {
  await tx.query(raw('SAVEPOINT joined'));
  try {
    const value = await work(tx);
    await tx.query(raw('RELEASE SAVEPOINT joined'));
    return value;
  } catch (error) {
    await runAll(tx, [raw('ROLLBACK TO SAVEPOINT joined'), raw('RELEASE SAVEPOINT joined')]);
    throw error;
  }
}

/**
 * The database as one call sees it. The call's first write stays open until the call has its result, and its later
 * transactions join that one, in its mode. So a reply can be stored with the work, though a tool words it only afterwards.
 */
export class LateCommit<Result> implements Database {
  readonly dialect: Database['dialect'];
  readonly file: Database['file'];
  readonly #database: Database;
  readonly #steps: LateCommitSteps<Result>;
  readonly #firstRun: Promise<Result>;
  #open: { readonly tx: Connection; readonly committed: Promise<Result> } | undefined;

  /** Starts the call. */
  constructor(database: Database, steps: LateCommitSteps<Result>) {
    this.dialect = database.dialect;
    this.file = database.file;
    this.#database = database;
    this.#steps = steps;
    this.#firstRun = Promise.resolve(this).then(steps.run);
  }

  /** What the call reads from then on may never be committed. */
  get hasWritten(): boolean {
    return this.#open !== undefined;
  }

  /** Settles after the commit. If the call has not written, there is none, and `beforeCommit` is not called. */
  async result(): Promise<Result> {
    await this.#firstRun.catch(() => {});
    return this.#open?.committed ?? this.#firstRun;
  }

  query(statement: Sql): Promise<Cell[][]> {
    return (this.#open?.tx ?? this.#database).query(statement);
  }

  transaction<T>(mode: TransactionMode, work: Work<T>): Promise<T> {
    if (this.#open) return onlyReads(mode) ? work(this.#open.tx) : inSavepoint(this.#open.tx, work);
    if (onlyReads(mode)) return this.#database.transaction(mode, work);
    // What cannot run again does not compete with other writers, and so cannot lose to one.
    const isAlone = mode === 'write' && this.#steps.hasActedOutside();
    return new Promise((resolve, reject) => {
      const committed: Promise<Result> = this.#database.transaction(isAlone ? 'sole write' : mode, async (tx) => {
        // After a conflict at the commit, the call has gone on with a value that no longer holds.
        const isRestart = this.hasWritten;
        if (isRestart && this.#steps.hasActedOutside()) throw conflictAfterSending();
        if (!isRestart) resolve(await work(tx));
        this.#open = { tx, committed };
        const result = await (isRestart ? this.#steps.run(this) : this.#firstRun);
        await this.#steps.beforeCommit(tx, result);
        return result;
      });
      committed.catch(reject);
    });
  }

  /** The database is not this call's to close. */
  async close(): Promise<void> {}
}
