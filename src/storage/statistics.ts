import { ModelwrightError } from '../common/errors.js';
import { logBug } from '../common/log.js';
import type { Database } from './database.js';
import { transact } from './transaction.js';

/** The first look comes soon after a write, and later ones at this distance while writes go on. */
const [FIRST_CHECK_MS, LATER_CHECK_MS] = [2_000, 30_000];
/** Statistics can wait for the next time, so a busy database is left alone. */
const MOST_WAIT_MS = 100;

/** Keeps the query planner's statistics fresh. A process that does not write does nothing for them. */
export class Statistics {
  readonly #database: Database;
  #timer: NodeJS.Timeout | undefined;
  #checking: Promise<void> | undefined;
  #hasNewWrites = false;
  #isClosed = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Call when a write begins. */
  noteWrite(): void {
    this.#hasNewWrites = true;
    if (!this.#timer) this.#schedule(FIRST_CHECK_MS);
  }

  /** If the database is busy, the timer tries again. */
  async refreshNow(): Promise<void> {
    await this.#refresh();
    this.noteWrite();
  }

  /** Looks once more, because a command ends before any timer fires. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#checking;
    if (this.#timer) await this.#refresh();
  }

  #schedule(ms: number): void {
    if (this.#isClosed) return;
    this.#timer = setTimeout(() => {
      this.#checking = this.#check();
    }, ms).unref();
  }

  /** A write that has begun may not have ended, so the last check comes a whole period after the last write. */
  async #check(): Promise<void> {
    const hadWrites = this.#hasNewWrites;
    this.#hasNewWrites = false;
    const isFresh = await this.#refresh();
    if (hadWrites || this.#hasNewWrites || !isFresh) this.#schedule(LATER_CHECK_MS);
    else this.#timer = undefined;
  }

  async #refresh(): Promise<boolean> {
    try {
      await transact(this.#database, { mode: 'write', deadline: Date.now() + MOST_WAIT_MS }, (tx) =>
        tx.dialect.refreshStatistics(tx),
      );
      return true;
    } catch (error) {
      // The callers' own calls report a database that is busy, full or away.
      if (!(error instanceof ModelwrightError)) logBug("The planner's statistics were not refreshed", error);
      return false;
    }
  }
}
