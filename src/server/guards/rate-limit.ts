import type { Database } from '../../storage/database.js';
import { addSharedUsage, forgetEndedUsage, sharesUsage, type Usage } from '../../storage/rate-limits.js';
import { refusal } from '../responses.js';

const WINDOW_MS = 60_000;
const MOST_CLIENTS = 100_000;

/** Counts each client's calls by the minute. On PostgreSQL all replicas count together. */
export class RateLimiter {
  readonly #limit: number;
  readonly #shared: Database | undefined;
  /** Ordered by when the windows end. */
  readonly #usage = new Map<string, Usage>();
  #sweepAt = 0;

  constructor(limit: number, database: Database) {
    this.#limit = limit;
    this.#shared = sharesUsage(database) ? database : undefined;
  }

  /** Counts calls, and returns the refusal if they take the client past its limit. */
  async spend(client: string, calls: number): Promise<Response | undefined> {
    if (this.#limit === 0) return undefined;
    const now = Date.now();
    const usage = this.#usageOf(client, now);
    usage.used += calls;
    // A client that is past its limit causes no database query. If the database is down, the local count still applies.
    const isShared = this.#shared && usage.used <= this.#limit;
    const shared = isShared
      ? await addSharedUsage(this.#shared, client, calls, now, WINDOW_MS).catch(() => undefined)
      : undefined;
    const { used, endsAt } = shared ?? usage;
    if (used <= this.#limit) return undefined;
    Object.assign(usage, { used, endsAt });
    const seconds = Math.max(1, Math.ceil((endsAt - now) / 1000));
    const message = `Too many calls: the limit is ${this.#limit} a minute. Try again in ${seconds} s.`;
    return refusal(429, { code: 'RATE_LIMITED', message }, { 'retry-after': String(seconds) });
  }

  #usageOf(client: string, now: number): Usage {
    for (const [oldest, { endsAt }] of this.#usage) {
      if (endsAt > now && this.#usage.size < MOST_CLIENTS) break;
      this.#usage.delete(oldest);
    }
    if (this.#shared && now >= this.#sweepAt) {
      this.#sweepAt = now + WINDOW_MS;
      // The next sweep makes up for one that fails.
      forgetEndedUsage(this.#shared, now).catch(() => {});
    }
    const known = this.#usage.get(client);
    if (known && known.endsAt > now) return known;
    const usage = { used: 0, endsAt: now + WINDOW_MS };
    this.#usage.delete(client);
    this.#usage.set(client, usage);
    return usage;
  }
}
