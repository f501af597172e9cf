import { extend } from '../common/collections.js';
import { LIMITS } from '../common/limits.js';
import type { Dialect } from './dialect.js';
import { lockTimeout } from './failures.js';
import type { WaitOptions } from './fair-queue.js';
import type { Cell, Executor, Sql } from './sql.js';

const MOST_ATTEMPTS = 10;

export interface Connection extends Executor {
  readonly dialect: Dialect;
}

/**
 * - `read` sees one snapshot and never waits for a writer.
 * - `long read` is the same on connections of its own, so that other reads never wait for it.
 * - `write` is serializable with every other write.
 * - `sole write` keeps all other writers out, so it meets no conflict.
 * - `exclusive` does too, and has time enough to change tables.
 */
export type TransactionMode = 'read' | 'long read' | 'write' | 'sole write' | 'exclusive';

export const isReading = (mode: TransactionMode): mode is 'read' | 'long read' =>
  mode === 'read' || mode === 'long read';

export interface BeginOptions extends WaitOptions {
  readonly mode: TransactionMode;
  /** How many earlier attempts at the same work have ended in a `Conflict`. */
  readonly conflicts?: number;
  /** Its statements are expected to take long, so SQLite does not try them on the event loop first. */
  readonly isLong?: boolean;
  /** It ends itself within moments, so SQLite may keep its savepoints in memory. */
  readonly isBrief?: boolean;
  /** For a write of bookkeeping. On PostgreSQL it takes no write lock, and sees what others commit meanwhile. */
  readonly isApart?: boolean;
  /** SQLite asks this while a long statement keeps the other writers out, and ends it with the error that it gets. */
  readonly overtime?: () => Error | undefined;
}

/** A writer's time to wait runs from its arrival, through all its attempts. */
export function withDeadline(options: BeginOptions): BeginOptions & { readonly deadline: number } {
  return extend(options, { deadline: options.deadline ?? Date.now() + LIMITS.lockWaitMs });
}

/**
 * The transaction is lost, and its work may run again in a new one that is begun with `retry`. It is no
 * `ModelwrightError`, so no error handler of an action catches it.
 */
export class Conflict extends Error {
  readonly retry: BeginOptions;

  constructor(options: BeginOptions) {
    super('The transaction has to start again');
    this.retry = { ...options, conflicts: (options.conflicts ?? 0) + 1 };
  }
}

export interface Savepoint {
  /** Takes back the writes and the after-commit work since the savepoint, which stays. */
  rollBack(): Promise<void>;
  /** Keeps them. This ends the savepoint, and all later ones. */
  release(): Promise<void>;
}

/** What work may do in a transaction that someone else ends. */
export interface Transaction extends Connection {
  savepoint(): Promise<Savepoint>;
  /**
   * Runs a query once, and gives its rows in parts of `size`. Only a command's `long read` has it for certain, as on
   * SQLite it holds the event loop.
   */
  queryInParts?(statement: Sql, size: number): AsyncIterable<Cell[][]> | Iterable<Cell[][]>;
  /** `work` runs once the transaction is on disk, and never after a rollback. If it fails, that is only logged. */
  afterCommit(work: () => unknown): Promise<void>;
  /** Await it before doing what cannot be repeated. It throws a `Conflict` if the work has to start again first. */
  beforeSideEffect(): void | Promise<void>;
}

/** Call exactly one of `commit` and `rollBack`. Either ends the transaction, even if it throws. */
export interface OpenTransaction extends Transaction {
  commit(): Promise<void>;
  /** Throws a `Conflict` if the transaction has met one, or if what it read was never committed. */
  rollBack(): Promise<void>;
}

/** Commits when `work` returns, and rolls back when it throws. After a conflict, `work` runs again from the start. */
export async function transact<Tx extends Pick<OpenTransaction, 'commit' | 'rollBack'>, T>(
  source: { begin(options: BeginOptions): Tx | Promise<Tx> },
  firstOptions: BeginOptions,
  work: (tx: Tx) => Promise<T>,
): Promise<T> {
  for (let options = firstOptions; ; ) {
    const tx = await source.begin(options);
    let outcome: { value: T } | { error: unknown };
    try {
      outcome = { value: await work(tx) };
    } catch (error) {
      outcome = { error };
    }
    try {
      await ('value' in outcome ? tx.commit() : tx.rollBack());
    } catch (error) {
      // A conflict that only `work` throws is another transaction's.
      if (!(error instanceof Conflict)) throw error;
      options = error.retry;
      if (options.conflicts === MOST_ATTEMPTS) throw lockTimeout();
      continue;
    }
    if ('value' in outcome) return outcome.value;
    throw outcome.error;
  }
}
