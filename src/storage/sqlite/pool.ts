import type { SqliteConnection } from './connection.js';

/** Lends each connection to one user at a time, first come first served, and opens them as needed. */
export class ConnectionPool {
  readonly #open: () => SqliteConnection;
  readonly #size: number;
  readonly #idle: SqliteConnection[] = [];
  readonly #waiting: ((connection: SqliteConnection) => void)[] = [];
  #opened = 0;

  constructor(size: number, open: () => SqliteConnection) {
    this.#size = size;
    this.#open = open;
  }

  async use<T>(work: (connection: SqliteConnection) => Promise<T>): Promise<T> {
    const connection = await this.#take();
    try {
      return await work(connection);
    } finally {
      const next = this.#waiting.shift();
      if (next) next(connection);
      else this.#idle.push(connection);
    }
  }

  /** Lets the work that is under way or queued finish first. */
  async close(): Promise<void> {
    const all = await Promise.all(Array.from({ length: this.#opened }, () => this.#take()));
    for (const connection of all) connection.close();
    // Later users get the driver's "not open" error instead of waiting for ever.
    this.#idle.push(...all);
  }

  #take(): SqliteConnection | Promise<SqliteConnection> {
    const idle = this.#idle.pop();
    if (idle) return idle;
    if (this.#opened >= this.#size) return new Promise((resolve) => this.#waiting.push(resolve));
    const connection = this.#open();
    this.#opened++;
    return connection;
  }
}
