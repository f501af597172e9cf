import { FairQueue, type Waiter, type WaitOptions } from './fair-queue.js';

/** Gives a permit back. Call it once. */
export type Release = () => void;

/** Lets a number of pieces of work go on at once. The others wait, and their users take turns. */
export class Semaphore {
  readonly #waiting = new FairQueue<Waiter & { resolve(release: Release): void }>();
  readonly #held = new Map<string | undefined, number>();
  readonly #mostPerUser: number;
  #free: number;

  constructor(permits: number, mostPerUser = permits) {
    this.#free = permits;
    this.#mostPerUser = mostPerUser;
  }

  acquire(options: WaitOptions = {}): Release | Promise<Release> {
    if (this.#free > 0 && this.#mayHoldMore(options.user)) return this.#grant(options.user);
    return new Promise((resolve, reject) => this.#waiting.add({ options, resolve, reject }));
  }

  async use<T>(work: () => Promise<T>, options?: WaitOptions): Promise<T> {
    const release = await this.acquire(options);
    try {
      return await work();
    } finally {
      release();
    }
  }

  readonly #mayHoldMore = (user: string | undefined): boolean => (this.#held.get(user) ?? 0) < this.#mostPerUser;

  #grant(user: string | undefined): Release {
    this.#count(user, 1);
    return () => {
      this.#count(user, -1);
      const next = this.#waiting.take(this.#mayHoldMore);
      next?.resolve(this.#grant(next.options.user));
    };
  }

  #count(user: string | undefined, change: number): void {
    const held = (this.#held.get(user) ?? 0) + change;
    if (held > 0) this.#held.set(user, held);
    else this.#held.delete(user);
    this.#free -= change;
  }
}
