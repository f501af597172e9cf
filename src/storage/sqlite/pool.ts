import type { WaitOptions } from '../fair-queue.js';
import { FOR_READERS, Semaphore } from '../semaphore.js';
import { raw } from '../sql.js';
import { type SqliteConnection, whenFree } from './connection.js';

const BEGIN = raw('BEGIN');

/** A connection in a transaction, and how many use it. */
interface Shared {
  readonly connection: SqliteConnection;
  users: number;
}

export interface Loan {
  /** Call this for each statement. From the first, no other transaction can join. */
  use(): SqliteConnection;
  end(commits: boolean): void;
}

/**
 * Lends connections to transactions, and opens them as needed. SQLite takes its snapshot at the first statement. So
 * reads that begin before then can share one, with its locks and its cached pages, and each sees all that was
 * committed when it began.
 */
export class ConnectionPool {
  readonly #open: () => SqliteConnection;
  readonly #size: number;
  readonly #permits: Semaphore;
  readonly #idle: SqliteConnection[] = [];
  #unused: Shared | undefined;

  /** `size` bounds the transactions. Only those of a pool of one may write, because they never share. */
  constructor(size: number, open: () => SqliteConnection) {
    this.#size = size;
    this.#open = open;
    this.#permits = new Semaphore(size, size > 1 ? FOR_READERS : {});
  }

  async begin(options: WaitOptions): Promise<Loan> {
    const release = await this.#permits.acquire(options);
    try {
      this.#unused ??= this.#beginShared();
    } catch (error) {
      release();
      throw error;
    }
    const shared = this.#unused;
    shared.users++;
    const use = (): SqliteConnection => {
      if (this.#unused === shared) this.#unused = undefined;
      return shared.connection;
    };
    const end = (commits: boolean): void => {
      try {
        if (--shared.users === 0) this.#finish(use(), commits);
      } finally {
        release();
      }
    };
    return { use, end };
  }

  /** For a statement outside any transaction. `work` waits for nothing, so an idle connection serves it at once. */
  use<T>(work: (connection: SqliteConnection) => T): Promise<T> {
    if (this.#idle.length > 0) return whenFree(() => work(this.#nextIdle()));
    return this.#permits.use(() => whenFree(() => work(this.#nextIdle())));
  }

  /** Lets the work that is under way finish first. Later users get the driver's "not open" error. */
  async close(): Promise<void> {
    const permits = await Promise.all(Array.from({ length: this.#size }, () => this.#permits.acquire()));
    for (const connection of this.#idle) connection.close();
    for (const release of permits) release();
  }

  #nextIdle(): SqliteConnection {
    const connection = this.#idle.pop() ?? this.#open();
    this.#idle.push(connection);
    return connection;
  }

  #beginShared(): Shared {
    const connection = this.#nextIdle();
    connection.runNow(BEGIN);
    this.#idle.pop();
    return { connection, users: 0 };
  }

  #finish(connection: SqliteConnection, commits: boolean): void {
    this.#idle.push(connection);
    try {
      if (commits) connection.commit();
    } finally {
      connection.rollBack();
    }
  }
}
