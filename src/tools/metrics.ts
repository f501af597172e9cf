import { cached } from '../common/collections.js';

export interface CallTrace {
  readonly at: number;
  /** `unknown` for a name that is not served, so that callers cannot make the tables grow. */
  readonly tool: string;
  readonly caller: string;
  readonly milliseconds: number;
  readonly errorCode?: string;
}

export interface ToolMetrics {
  calls: number;
  errors: number;
  totalMs: number;
  longestMs: number;
  /** How many calls took at most each of `BUCKETS_MS`, and more than the one before. */
  readonly buckets: number[];
}

export const BUCKETS_MS = [0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, Infinity] as const;
const RECENT_CALLS = 200;

/** What one server process has done since it started, in constant memory. */
export class Metrics {
  readonly startedAt = new Date();
  readonly tools = new Map<string, ToolMetrics>();
  /** HTTP responses by status. */
  readonly responses = new Map<number, number>();
  running = 0;
  readonly #recent: CallTrace[] = [];
  #count = 0;

  record(call: CallTrace): void {
    const { tool, milliseconds, errorCode } = call;
    const own = cached(this.tools, tool, () => ({
      calls: 0,
      errors: 0,
      totalMs: 0,
      longestMs: 0,
      buckets: BUCKETS_MS.map(() => 0),
    }));
    const bucket = BUCKETS_MS.findIndex((bound) => milliseconds <= bound);
    own.calls++;
    own.errors += errorCode === undefined ? 0 : 1;
    own.totalMs += milliseconds;
    own.longestMs = Math.max(own.longestMs, milliseconds);
    own.buckets[bucket] = (own.buckets[bucket] ?? 0) + 1;
    this.#recent[this.#count++ % RECENT_CALLS] = call;
  }

  countResponse(status: number): void {
    this.responses.set(status, (this.responses.get(status) ?? 0) + 1);
  }

  /** Newest first. */
  recent(): CallTrace[] {
    const oldest = this.#count % RECENT_CALLS;
    return [...this.#recent.slice(oldest), ...this.#recent.slice(0, oldest)].reverse();
  }
}

/** Estimates a latency percentile: the given share of the calls took at most this long. */
export function percentile({ calls, buckets, longestMs }: ToolMetrics, share: number): number {
  let seen = 0;
  const bucket = buckets.findIndex((count) => {
    seen += count;
    return seen >= calls * share;
  });
  return Math.min(BUCKETS_MS[bucket] ?? longestMs, longestMs);
}
