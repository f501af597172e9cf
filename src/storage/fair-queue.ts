import { cancelled, lockTimeout } from './failures.js';

/** One timer looks over all who wait. That costs a short wait nothing, as a timer and a listener for each would. */
const SWEEP_MS = 25;

/** Who waits, and for how long. */
export interface WaitOptions {
  /** Users take turns. Work that is nobody's counts as one user's. */
  readonly user?: string;
  /** Aborted when the caller leaves. It has a cost, so only work that waits or runs long asks for it. */
  readonly signal?: () => AbortSignal;
  /** When waiting ends with `BUSY`, in milliseconds since 1970. */
  readonly deadline?: number;
}

export interface Waiter {
  readonly options: WaitOptions;
  reject(reason: unknown): void;
}

export function reasonToCancel(options: WaitOptions): Error | undefined {
  const signal = options.signal?.();
  return signal?.aborted ? cancelled(signal.reason) : undefined;
}

/** Serves users in turn, and each user's waiters in order. A waiter is rejected at its deadline, or when its caller leaves. */
export class FairQueue<Item extends Waiter> {
  /** In the order of their turns. None is empty. */
  readonly #lines = new Map<string | undefined, Item[]>();
  #lastServed: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  readonly #tooLate: () => Error;

  constructor(tooLate: () => Error = lockTimeout) {
    this.#tooLate = tooLate;
  }

  get isEmpty(): boolean {
    return this.#lines.size === 0;
  }

  /** One that has waited before goes ahead of its user's others. */
  add(item: Item, hasWaited = false): void {
    const line = this.#lines.get(item.options.user);
    if (!line) this.#lines.set(item.options.user, [item]);
    else if (hasWaited) line.unshift(item);
    else line.push(item);
    this.#timer ??= setTimeout(() => this.#sweep(), SWEEP_MS);
  }

  /** Whose turn it is, among the users that `mayServe` accepts. */
  peek(mayServe?: (user: string | undefined) => boolean): Item | undefined {
    let again: Item | undefined;
    for (const [user, line] of this.#lines) {
      if (mayServe && !mayServe(user)) continue;
      if (user !== this.#lastServed) return line[0];
      again = line[0];
    }
    return again;
  }

  take(mayServe?: (user: string | undefined) => boolean): Item | undefined {
    const item = this.peek(mayServe);
    if (!item) return undefined;
    const { user } = item.options;
    const line = this.#lines.get(user) ?? [];
    line.shift();
    this.#lastServed = user;
    if (line.length > 0 && this.#lines.size === 1) return item;
    this.#lines.delete(user);
    if (line.length > 0) this.#lines.set(user, line);
    return item;
  }

  #sweep(): void {
    for (const [user, line] of this.#lines) {
      const staying = line.filter((item) => {
        const isLate = Date.now() > (item.options.deadline ?? Number.POSITIVE_INFINITY);
        const reason = reasonToCancel(item.options) ?? (isLate && this.#tooLate());
        if (reason) item.reject(reason);
        return !reason;
      });
      if (staying.length > 0) this.#lines.set(user, staying);
      else this.#lines.delete(user);
    }
    this.#timer = this.isEmpty ? undefined : this.#timer?.refresh();
  }
}
