import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { type Cell, named, raw, Sql, sql } from '../sql.js';
import type { SqliteConnection } from './connection.js';
import { addTimeChecks, type CheckedStatement } from './time-checks.js';
import { charactersIn, Overrun, SLICE_MS, startClock, stopClock } from './time-slice.js';

/** How long one user's statements keep the event loop before the others get a turn. */
const SHARE_MS = 2;
/** Plans change with the tables, their sizes and their statistics, in this process or another. */
const PLAN_HOLDS_MS = 2000;
/** For this long after a statement has overrun, its user's next ones go to a process at once. */
const REMEMBERED_MS = 5000;
const NS_PER_PARAMETER = 1000;
/** Any statement that rewrites tables is through a file of this size in a slice. */
const SMALL_FILE_BYTES = 2 ** 21;
const FILE_BYTES = raw('SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()');

type User = string | undefined;

interface Task {
  readonly connection: SqliteConnection;
  readonly statement: Sql;
  readonly onlyReads: boolean;
  readonly user: User;
}

interface Known {
  readonly checked: CheckedStatement;
  readonly checkedAt: number;
  /** When it last overran, for each user. */
  readonly overranAt: Map<User, number>;
}

/** Runs the statements that are short on the event loop, and shares its time between the users. */
export class EventLoopRunner {
  readonly #known = new LRUCache<string, Known>({
    max: 1000,
    maxSize: 2 ** 22,
    sizeCalculation: (_known, text) => text.length + 1,
  });
  readonly #spentMs = new Map<User, number>();
  #totalMs = 0;
  #turnEnded: Promise<void> | undefined;

  /** If the user has had its share of this turn of the event loop: wait for this, and ask again. */
  pauseFor(user: User): Promise<void> | undefined {
    return this.#turnEnded && (this.#spentMs.get(user) ?? 0) > SHARE_MS ? this.#turnEnded : undefined;
  }

  /** Throws `Overrun` instead of keeping the event loop for more than a slice. */
  runIfShort(task: Task): Cell[][] {
    const started = performance.now();
    let running: Known | undefined;
    try {
      const known = this.#lookUp(task, started);
      if (hasJustOverrun(known, task.user, started) || !mayBeShort(task, known.checked)) throw new Overrun();
      running = known;
      return run(task, known.checked, SLICE_MS, known.checkedAt === started ? performance.now() : started);
    } catch (error) {
      if (error instanceof Overrun) running?.overranAt.set(task.user, started);
      throw error;
    } finally {
      const ms = performance.now() - started;
      // Few entries can take long too, if they hold huge texts.
      if (ms > 10 * SLICE_MS && running?.checked.length === 'one index') running.overranAt.set(task.user, started);
      this.#charge(task.user, ms);
    }
  }

  /** For a transaction that cannot leave the event loop. Throws `Overrun` at the first check after the time is up. */
  runWithin(limitMs: number, task: Task): Cell[][] {
    const started = performance.now();
    try {
      return run(task, this.#lookUp(task, started).checked, limitMs, started);
    } finally {
      this.#charge(task.user, performance.now() - started);
    }
  }

  /** A statement that proved short in another process gets a new chance here. */
  noteTimeElsewhere({ text }: Sql, user: User, ms: number): void {
    if (ms < SLICE_MS / 4) this.#known.peek(text)?.overranAt.delete(user);
  }

  #lookUp({ connection, statement, user }: Task, now: number): Known {
    const known = this.#known.get(statement.text);
    if (known && (hasJustOverrun(known, user, now) || stillHolds(known, statement, now))) return known;
    const fresh = {
      checked: addTimeChecks(connection, statement),
      checkedAt: now,
      overranAt: new Map([...(known?.overranAt ?? [])].filter(([, at]) => now - at < REMEMBERED_MS)),
    };
    this.#known.set(statement.text, fresh);
    return fresh;
  }

  #charge(user: User, ms: number): void {
    this.#spentMs.set(user, (this.#spentMs.get(user) ?? 0) + ms);
    this.#totalMs += ms;
    if (this.#totalMs <= SHARE_MS / 2) return;
    this.#turnEnded ??= nextTurn().then(() => {
      this.#spentMs.clear();
      this.#totalMs = 0;
      this.#turnEnded = undefined;
    });
  }
}

const hasJustOverrun = ({ overranAt }: Known, user: User, now: number): boolean =>
  now - (overranAt.get(user) ?? -Infinity) < REMEMBERED_MS;

const stillHolds = ({ checked, checkedAt }: Known, { params }: Sql, now: number): boolean =>
  now - checkedAt < PLAN_HOLDS_MS && (checked.holdsBelow === Infinity || charactersIn(params) < checked.holdsBelow);

function mayBeShort(
  { connection, statement: { params } }: Task,
  { length, table, nsPerCharacter }: CheckedStatement,
): boolean {
  if (params.length * NS_PER_PARAMETER + charactersIn(params) * nsPerCharacter > SLICE_MS * 1e6) return false;
  if (length !== 'whole tables') return length !== 'unknown';
  if (Number(connection.runNow(FILE_BYTES)[0]?.[0]) <= SMALL_FILE_BYTES) return true;
  return table !== undefined && connection.runNow(sql`SELECT 1 FROM ${named(table)} LIMIT 1`).length === 0;
}

function run(
  { connection, statement, onlyReads }: Task,
  { text }: CheckedStatement,
  ms: number,
  now: number,
): Cell[][] {
  startClock(ms, now);
  try {
    return connection.runNow(
      text === statement.text ? statement : new Sql(text, statement.params, statement.isSmall),
      onlyReads,
    );
  } finally {
    stopClock();
  }
}
