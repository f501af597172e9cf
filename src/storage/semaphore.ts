import { cached, extend } from '../common/collections.js';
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
  /** A user gets more than this many only while its work proves short, because long work takes a core each. */
  readonly mostLong?: number;
  /** For waiters that bring no deadline. */
  readonly mostWaitMs?: number;
  readonly tooLate?: () => Error;
}

export const FOR_READERS: Sharing = { heldPerFree: 1, mostWaitMs: LIMITS.readWaitMs, tooLate: noConnection };

const LONG_MS = 250;

/** What a user holds. It is forgotten with its last permit. */
interface Holding {
  /** When each permit was granted, the oldest first. */
  readonly since: number[];
  lastWasShort: boolean;
}

const isShort = (since = 0): boolean => performance.now() - since < LONG_MS;

/** Lets a number of pieces of work go on at once. The others wait, and their users take turns. */
export class Semaphore {
  readonly #waiting: FairQueue<Waiter & { resolve(release: Release): void }>;
  readonly #held = new Map<string | undefined, Holding>();
  readonly #heldPerFree: number;
  readonly #mostLong: number;
  readonly #mostWaitMs: number;
  #free: number;

  constructor(
    permits: number,
    { heldPerFree = permits, mostLong = permits, mostWaitMs = Infinity, tooLate }: Sharing = {},
  ) {
    this.#free = permits;
    this.#heldPerFree = heldPerFree;
    this.#mostLong = mostLong;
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

  readonly #mayHoldMore = (user: string | undefined): boolean => {
    const holding = user === undefined ? undefined : this.#held.get(user);
    if (!holding) return this.#free > 0;
    const { since, lastWasShort } = holding;
    if (since.length >= this.#heldPerFree * this.#free) return false;
    return since.length < this.#mostLong || (lastWasShort && isShort(since[0]));
  };

  #grant(user: string | undefined): Release {
    const holding = cached(this.#held, user, (): Holding => ({ since: [], lastWasShort: false }));
    const now = performance.now();
    holding.since.push(now);
    this.#free--;
    return () => {
      holding.since.splice(holding.since.indexOf(now), 1);
      holding.lastWasShort = isShort(now);
      if (holding.since.length === 0) this.#held.delete(user);
      this.#free++;
      for (let next = this.#waiting.take(this.#mayHoldMore); next; next = this.#waiting.take(this.#mayHoldMore))
        next.resolve(this.#grant(next.options.user));
    };
  }
}
