import { ModelwrightError } from '../common/errors.js';
import type { Connection } from '../storage/database.js';
import type { Dialect } from '../storage/dialect.js';
import { type Cell, raw, type Sql } from '../storage/sql.js';
import type { Budget } from './budget.js';

/** Where the statements of a run go. */
export interface Access {
  /** Serves until the first write. */
  read(statement: Sql): Promise<Cell[][]>;
  writer(): Promise<Connection>;
  /** The run is about to wait for something else. */
  releaseSnapshot(): Promise<void>;
}

export const accessTo = (tx: Connection): Access => ({
  read: (statement) => tx.query(statement),
  writer: async () => tx,
  releaseSnapshot: async () => {},
});

export const readingAccessTo = (tx: Connection): Access => ({
  ...accessTo(tx),
  writer: () => Promise.reject(new ModelwrightError('READ_ONLY', 'No record can be changed while records are read.')),
});

interface Savepoint {
  /** Of the database's savepoint, which is set at the next write and shared by all that were waiting for one. */
  level?: number;
  /** How to put back what was changed in memory since. */
  readonly undo: Map<object, () => void>;
}

const onlyReads = ({ text }: Sql): boolean => /^\s*(SELECT|WITH)\b/.test(text) && !text.includes('nextval(');
const newSavepoint = (): Savepoint => ({ undo: new Map() });

/** The one transaction of a run, with its savepoints. Every statement is a moment to let others have a turn. */
export class RunTransaction implements Connection {
  readonly dialect: Dialect;
  readonly #access: Access;
  readonly #budget: Budget;
  readonly #outer: Savepoint[] = [];
  #innermost = newSavepoint();
  #writer: Connection | undefined;
  #deferred: (() => Promise<void>) | undefined;

  constructor(dialect: Dialect, access: Access, budget: Budget) {
    this.dialect = dialect;
    this.#access = access;
    this.#budget = budget;
  }

  async query(statement: Sql): Promise<Cell[][]> {
    if (this.#deferred) await this.flush();
    if (this.#budget.isDue) await this.#budget.pause();
    if (onlyReads(statement)) return this.#writer ? this.#writer.query(statement) : this.#access.read(statement);
    this.#writer ??= await this.#access.writer();
    if (this.#innermost.level === undefined) await this.#setSavepoint(this.#writer);
    return this.#writer.query(statement);
  }

  /** Defers `write` until the next query or savepoint. It replaces a write that was deferred earlier. */
  deferWrite(write: () => Promise<void>): void {
    this.#deferred = write;
  }

  async flush(): Promise<void> {
    const write = this.#deferred;
    this.#deferred = undefined;
    await write?.();
  }

  releaseSnapshot(): Promise<void> {
    return this.#access.releaseSnapshot();
  }

  /** Takes back all that `work` did if it throws an error that `isUndone` accepts. Any other must end the run. */
  async savepoint<T>(work: () => Promise<T>, isUndone: (error: unknown) => boolean): Promise<T> {
    await this.flush();
    const parent = this.#innermost;
    this.#outer.push(parent);
    this.#innermost = newSavepoint();
    let result: T;
    try {
      result = await work();
    } catch (error) {
      if (!isUndone(error)) throw error;
      await this.rollBack();
      await this.#release(parent);
      throw error;
    }
    await this.#release(parent);
    return result;
  }

  /** To the innermost savepoint, or to the start. */
  async rollBack(): Promise<void> {
    await this.flush();
    const { level, undo } = this.#innermost;
    if (level !== undefined) await this.#writer?.query(raw(`ROLLBACK TO SAVEPOINT run${level}`));
    for (const putBack of undo.values()) putBack();
    undo.clear();
  }

  /** For the end of the run, so memory is left as it is. */
  async rollBackAll(): Promise<void> {
    await this.#writer?.query(raw('ROLLBACK TO SAVEPOINT run0'));
  }

  /** Call before changing something in memory. `capture` is asked, once for each savepoint, how to put it back. */
  remember(subject: object, capture: () => () => void): void {
    const { undo } = this.#innermost;
    if (!undo.has(subject)) undo.set(subject, capture());
  }

  async #setSavepoint(writer: Connection): Promise<void> {
    const all = [...this.#outer, this.#innermost];
    const level = all.findIndex((savepoint) => savepoint.level === undefined);
    await writer.query(raw(`SAVEPOINT run${level}`));
    for (const savepoint of all.slice(level)) savepoint.level = level;
  }

  async #release(parent: Savepoint): Promise<void> {
    await this.flush();
    const { level, undo } = this.#innermost;
    if (level === this.#outer.length) await this.#writer?.query(raw(`RELEASE SAVEPOINT run${level}`));
    for (const [subject, putBack] of undo) if (!parent.undo.has(subject)) parent.undo.set(subject, putBack);
    this.#outer.pop();
    this.#innermost = parent;
  }
}
