import { setImmediate as nextTurn } from 'node:timers/promises';
import { logBug } from '../../common/log.js';
import type { Connection } from '../database.js';
import { raw } from '../sql.js';
import type { SqliteConnection } from './connection.js';
import { Lease } from './lease.js';

/** A group takes writers in for this long, and then waits as long again for the last of them. */
const GROUP_MS = 20;

const BEGIN = raw('BEGIN IMMEDIATE');
const [SAVEPOINT, RELEASE, ROLL_BACK] = [
  raw('SAVEPOINT group_member'),
  raw('RELEASE group_member'),
  raw('ROLLBACK TO group_member'),
];

/** Where a writer may stand in a group. One that stands first or alone is never run again. */
type Position = 'any' | 'first' | 'alone';

interface Writer {
  readonly position: Position;
  readonly arrivedAt: number;
  work(tx: Connection): Promise<unknown>;
  resolve(value: unknown): void;
  reject(reason: unknown): void;
}

type Outcome = { readonly value: unknown } | { readonly error: unknown };

/** Has finished, and waits for the commit. So does one that failed: its reason may be an earlier member's write. */
interface Member {
  readonly writer: Writer;
  readonly outcome: Outcome;
}

async function attempt(writer: Writer, lease: Lease): Promise<Outcome> {
  try {
    return { value: await writer.work(lease) };
  } catch (error) {
    return { error };
  } finally {
    lease.end();
  }
}

/**
 * Runs writers one after another, and commits those that arrive together in one transaction, with one sync. Each has a
 * savepoint of its own. A writer that would keep finished ones waiting is taken back, and run again to start the next group.
 */
export class WriteQueue {
  readonly #connection: SqliteConnection;
  readonly #waiting: Writer[] = [];
  #draining: Promise<void> | undefined;
  #lastCommit = { writers: 0, ms: 0 };
  #lockedOutSince: number | undefined;
  #onArrival: (() => void) | undefined;

  constructor(connection: SqliteConnection) {
    this.#connection = connection;
  }

  run<T>(position: 'any' | 'alone', work: (tx: Connection) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ position, arrivedAt: Date.now(), work, resolve, reject });
      this.#onArrival?.();
      this.#draining ??= this.#drain();
    });
  }

  /** Lets the work that is under way or queued finish first. */
  async close(): Promise<void> {
    while (this.#draining) await this.#draining;
    this.#connection.close();
  }

  async #drain(): Promise<void> {
    for (let first = this.#waiting.shift(); first; first = this.#waiting.shift()) {
      // The last group's answers go out, and the requests that came during its sync are read.
      await nextTurn();
      await this.#runGroup(first);
    }
    this.#draining = undefined;
  }

  async #runGroup(first: Writer): Promise<void> {
    const members: Member[] = [];
    let running: Writer | undefined = first;
    let unwinding: Promise<unknown> | undefined;
    try {
      // Queued writers wait for another process together, and not each for the whole limit in its turn.
      this.#lockedOutSince ??= Date.now();
      await this.#connection.query(BEGIN, Math.max(first.arrivedAt, this.#lockedOutSince));
      this.#lockedOutSince = undefined;
      const closes = performance.now() + GROUP_MS;
      const hasSavepoints = first.position !== 'alone';
      while (running) {
        if (hasSavepoints) this.#connection.queryNow(SAVEPOINT);
        const lease = new Lease(this.#connection, running === first ? undefined : GROUP_MS);
        const attempted = attempt(running, lease);
        const outcome = await Promise.race([attempted, lease.preempted]);
        if (lease.fatalError) throw lease.fatalError;
        if (!outcome || lease.isPreempted) {
          this.#connection.queryNow(ROLL_BACK);
          this.#waiting.unshift({ ...running, position: 'first' });
          [running, unwinding] = [undefined, attempted];
          break;
        }
        if ('error' in outcome) {
          if (running === first) throw outcome.error;
          this.#connection.queryNow(ROLL_BACK);
        }
        // This also releases the savepoints that the writer left open, so the next one can use their names.
        if (hasSavepoints) this.#connection.queryNow(RELEASE);
        members.push({ writer: running, outcome });
        running = hasSavepoints ? await this.#nextMember(members.length, closes) : undefined;
      }
      const started = performance.now();
      this.#connection.commit();
      this.#lastCommit = { writers: members.length, ms: performance.now() - started };
      for (const { writer, outcome } of members) {
        if ('error' in outcome) writer.reject(outcome.error);
        else writer.resolve(outcome.value);
      }
    } catch (error) {
      this.#abandon(members, error);
      running?.reject(error);
    }
    // Two attempts of one call must not overlap.
    await unwinding;
  }

  async #nextMember(size: number, closes: number): Promise<Writer | undefined> {
    if (performance.now() > closes) return undefined;
    if (this.#waiting.length === 0) await nextTurn();
    // The writers of the last group are likely on their way back. Waiting for one costs about what its own sync would.
    if (this.#waiting.length === 0 && size < this.#lastCommit.writers)
      await this.#arrivalWithin(Math.min(this.#lastCommit.ms, closes - performance.now()));
    return this.#waiting[0]?.position === 'any' ? this.#waiting.shift() : undefined;
  }

  async #arrivalWithin(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onArrival = resolve;
      timer = setTimeout(resolve, Math.max(1, ms));
    });
    clearTimeout(timer);
  }

  /** A member that was refused runs again, because the write that was in its way may be gone. */
  #abandon(members: readonly Member[], error: unknown): void {
    try {
      this.#connection.rollBack();
    } catch (failure) {
      logBug('A rollback failed', failure);
    }
    for (const { writer, outcome } of members) if ('value' in outcome) writer.reject(error);
    this.#waiting.unshift(...members.flatMap(({ writer, outcome }) => ('error' in outcome ? [writer] : [])));
  }
}
