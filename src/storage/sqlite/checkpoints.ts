import { raw } from '../sql.js';
import type { BeginOptions } from '../transaction.js';
import type { SqliteConnection } from './connection.js';
import type { StatementRunner } from './statement-runner.js';

/** The first is SQLite's own measure. More than the second take too long for the event loop. */
const [DUE_PAGES, MOST_PAGES_HERE] = [1000, 2000];
const [LOOK_EVERY_MS, BLOCKED_PAUSE_MS] = [5, 250];

const [LOOK, COPY] = [raw('PRAGMA wal_checkpoint(NOOP)'), raw('PRAGMA wal_checkpoint(PASSIVE)')];
const IN_PROCESS: BeginOptions = { mode: 'exclusive' };

/**
 * Copies the log into the file, in place of SQLite. The log cannot be copied past a reader's snapshot, so after a long
 * query SQLite would have one commit copy all that was written meanwhile. A checkpoint that fails loses nothing.
 */
export class Checkpoints {
  readonly #connection: SqliteConnection;
  readonly #runner: StatementRunner;
  #nextLook = 0;

  constructor(connection: SqliteConnection, runner: StatementRunner) {
    this.#connection = connection;
    this.#runner = runner;
    connection.runNow(raw('PRAGMA wal_autocheckpoint = 0'));
  }

  /** Call between transactions. */
  runIfDue(): void {
    const now = performance.now();
    if (now < this.#nextLook) return;
    this.#nextLook = now + LOOK_EVERY_MS;
    try {
      const [[, logged, copied] = []] = this.#connection.runNow(LOOK);
      if (Number(logged) < DUE_PAGES) return;
      const isLong = Number(logged) - Number(copied) > MOST_PAGES_HERE;
      if (isLong && this.#runner.mayLeaveEventLoop(IN_PROCESS)) this.#runInProcess(Number(copied)).catch(() => {});
      else this.#connection.runNow(COPY);
    } catch {
      // The next write reports a failing disk.
    }
  }

  async #runInProcess(copiedBefore: number): Promise<void> {
    this.#nextLook = Infinity;
    let pauseMs = BLOCKED_PAUSE_MS;
    try {
      const tx = this.#runner.inProcess(IN_PROCESS);
      const [[, , copied] = []] = await tx.execute(COPY).finally(() => tx.rollBack());
      if (Number(copied) > copiedBefore) pauseMs = 0;
    } finally {
      this.#nextLook = performance.now() + pauseMs;
    }
  }
}
