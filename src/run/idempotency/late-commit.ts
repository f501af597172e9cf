import type { Database } from '../../storage/database.js';
import { writeWhileReading } from '../../storage/failures.js';
import type { Cell, Sql } from '../../storage/sql.js';
import { type BeginOptions, Conflict, isReading, type OpenTransaction } from '../../storage/transaction.js';

type Ending = Pick<OpenTransaction, 'commit' | 'rollBack'>;

const nothing = async (): Promise<void> => {};
const refuse = (): Promise<never> => Promise.reject(writeWhileReading());

const endedBy = (tx: OpenTransaction, ending: Ending): OpenTransaction => ({
  dialect: tx.dialect,
  query: (statement) => tx.query(statement),
  execute: (statement, wanted) => tx.execute(statement, wanted),
  savepoint: () => tx.savepoint(),
  afterCommit: (work) => tx.afterCommit(work),
  beforeSideEffect: () => tx.beforeSideEffect(),
  ...ending,
});

async function nestedIn(tx: OpenTransaction, { mode }: BeginOptions): Promise<OpenTransaction> {
  if (isReading(mode))
    return { ...endedBy(tx, { commit: nothing, rollBack: nothing }), execute: refuse, savepoint: refuse };
  const savepoint = await tx.savepoint();
  // A conflict is the outer transaction's, which reports it when it ends.
  const unlessConflict = (error: unknown): void => {
    if (!(error instanceof Conflict)) throw error;
  };
  return endedBy(tx, {
    commit: () => savepoint.release().catch(unlessConflict),
    rollBack: () => savepoint.rollBack().then(savepoint.release).catch(unlessConflict),
  });
}

/**
 * The database as one call sees it. The call's first write stays open until the call has its result, and its later
 * transactions join that one, in its mode. So a reply can be stored with the work, though a tool words it only afterwards.
 * The call must use one transaction at a time.
 */
export class LateCommit implements Database, Ending {
  readonly dialect: Database['dialect'];
  readonly #database: Database;
  readonly #hasActedOutside: () => boolean;
  /** The call's transaction, once it has written. What the call reads from then on may never be committed. */
  tx: OpenTransaction | undefined;

  constructor(database: Database, hasActedOutside: () => boolean) {
    this.dialect = database.dialect;
    this.#database = database;
    this.#hasActedOutside = hasActedOutside;
  }

  query(statement: Sql): Promise<Cell[][]> {
    return (this.tx ?? this.#database).query(statement);
  }

  execute(statement: Sql): Promise<Cell[][]> {
    return (this.tx ?? this.#database).execute(statement);
  }

  async begin(options: BeginOptions): Promise<OpenTransaction> {
    if (this.tx) return nestedIn(this.tx, options);
    if (isReading(options.mode)) return this.#database.begin(options);
    // What cannot run again does not compete with other writers, and so cannot lose to one.
    const isAlone = options.mode === 'write' && this.#hasActedOutside();
    const tx = await this.#database.begin(isAlone ? { ...options, mode: 'sole write' } : options);
    return endedBy(tx, {
      commit: async () => {
        this.tx = tx;
      },
      rollBack: () => tx.rollBack(),
    });
  }

  async commit(): Promise<void> {
    await this.tx?.commit();
  }

  async rollBack(): Promise<void> {
    await this.tx?.rollBack();
  }

  /** The database is not this call's to close. */
  async close(): Promise<void> {}
}
