import { extend } from '../common/collections.js';
import { LIMITS } from '../common/limits.js';
import { noConnection } from './failures.js';
import { FairQueue, type Waiter, type WaitOptions } from './fair-queue.js';

/** Gives a permit back. Call it once. */
export type Release = () => void;

interface Sharing {
  /**
   * A user gets another permit only while it holds fewer than this many for each that is free. With 1, one user takes at
   * most half of them, the next half of the rest, and so on. Work that is nobody's may take them all.
   */
  readonly heldPerFree?: number;
  /** For waiters that bring no deadline. */
  readonly mostWaitMs?: number;
  readonly tooLate?: () => Error;
}

export const FOR_READERS: Sharing = { heldPerFree: 1, mostWaitMs: LIMITS.readWaitMs, tooLate: noConnection };

/** Lets a number of pieces of work go on at once. The others wait, and their users take turns. */
export class Semaphore {
  readonly #waiting: FairQueue<Waiter & { resolve(release: Release): void }>;
  readonly #held = new Map<string | undefined, number>();
  readonly #heldPerFree: number;
  readonly #mostWaitMs: number;
  #free: number;

  constructor(permits: number, { heldPerFree = permits, mostWaitMs = Infinity, tooLate }: Sharing = {}) {
    this.#free = permits;
    this.#heldPerFree = heldPerFree;
    this.#mostWaitMs = mostWaitMs;
    this.#waiting = new FairQueue(tooLate);
  }

  acquire(given: WaitOptions = {}): Release | Promise<Release> {
    if (this.#mayHoldMore(given.user)) return this.#grant(given.user);
    const options = extend(given, { deadline: given.deadline ?? Date.now() + this.#mostWaitMs });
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

  readonly #mayHoldMore = (user: string | undefined): boolean =>
    (user === undefined ? 0 : (this.#held.get(user) ?? 0)) < this.#heldPerFree * this.#free;

  #grant(user: string | undefined): Release {
    this.#count(user, 1);
    return () => {
      this.#count(user, -1);
      for (let next = this.#waiting.take(this.#mayHoldMore); next; next = this.#waiting.take(this.#mayHoldMore))
        next.resolve(this.#grant(next.options.user));
    };
  }

  #count(user: string | undefined, change: number): void {
    const held = (this.#held.get(user) ?? 0) + change;
    if (held > 0) this.#held.set(user, held);
    else this.#held.delete(user);
    this.#free -= change;
  }
}
