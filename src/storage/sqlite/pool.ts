import type { WaitOptions } from '../fair-queue.js';
import { FOR_READERS, Semaphore } from '../semaphore.js';
import type { SqliteConnection } from './connection.js';

export interface Loan {
  readonly connection: SqliteConnection;
  giveBack(): void;
}

/** Lends each connection to one transaction at a time, and opens them as needed. */
export class ConnectionPool {
  readonly #open: () => SqliteConnection;
  readonly #size: number;
  readonly #permits: Semaphore;
  readonly #idle: SqliteConnection[] = [];

  constructor(size: number, open: () => SqliteConnection) {
    this.#size = size;
    this.#open = open;
    this.#permits = new Semaphore(size, size > 1 ? FOR_READERS : {});
  }

  async take(options?: WaitOptions): Promise<Loan> {
    const release = await this.#permits.acquire(options);
    try {
      const connection = this.#idle.pop() ?? this.#open();
      const giveBack = (): void => {
        this.#idle.push(connection);
        release();
      };
      return { connection, giveBack };
    } catch (error) {
      release();
      throw error;
    }
  }

  async use<T>(work: (connection: SqliteConnection) => Promise<T>): Promise<T> {
    const { connection, giveBack } = await this.take();
    try {
      return await work(connection);
    } finally {
      giveBack();
    }
  }

  /** Lets the work that is under way finish first. Later users get the driver's "not open" error. */
  async close(): Promise<void> {
    const permits = await Promise.all(Array.from({ length: this.#size }, () => this.#permits.acquire()));
    for (const connection of this.#idle) connection.close();
    for (const release of permits) release();
  }
}
