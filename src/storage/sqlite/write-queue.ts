import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { logBug } from '../../common/log.js';
import { FairQueue, type Waiter } from '../fair-queue.js';
import { raw } from '../sql.js';
import { type BeginOptions, type OpenTransaction, withDeadline } from '../transaction.js';
import { Checkpoints } from './checkpoints.js';
import type { SqliteConnection } from './connection.js';
import { type Ending, Lease } from './lease.js';
import type { StatementRunner } from './statement-runner.js';

/** A group takes writers in for this long. One that has not finished after twice as long is preempted. */
const GROUP_MS = 20;
const LONGEST_PAUSE_MS = 20;

const [SAVEPOINT, RELEASE, ROLL_BACK] = [
  raw('SAVEPOINT group_member'),
  raw('RELEASE group_member'),
  raw('ROLLBACK TO group_member'),
];
const [IN_MEMORY, IN_FILES] = [raw('PRAGMA temp_store = MEMORY'), raw('PRAGMA temp_store = DEFAULT')];

interface Writer extends Waiter {
  readonly options: BeginOptions;
  resolve(tx: OpenTransaction): void;
}

const sharesCommit = (writer: Writer | undefined): boolean =>
  writer?.options.mode === 'write' && !writer.options.isLong;

/**
 * Serves writers one after another, and commits those that arrive together in one transaction, with one sync. Each has
 * a savepoint of its own. A writer that would keep finished ones waiting is preempted: it gets a `Conflict`.
 */
export class WriteQueue {
  readonly #connection: SqliteConnection;
  readonly #runner: StatementRunner;
  readonly #checkpoints: Checkpoints;
  readonly #waiting = new FairQueue<Writer>();
  #draining: Promise<void> | undefined;
  #lastCommit = { writers: 0, ms: 0 };
  /** Whether SQLite keeps the pages of savepoints in memory. Only time bounds them then, so no writer may go on for long. */
  #isInMemory = false;
  #serving: Lease | undefined;
  #onArrival: (() => void) | undefined;

  constructor(connection: SqliteConnection, runner: StatementRunner) {
    this.#connection = connection;
    this.#runner = runner;
    this.#checkpoints = new Checkpoints(connection, runner);
  }

  begin(options: BeginOptions): Promise<OpenTransaction> {
    return new Promise((resolve, reject) => {
      this.#waiting.add({ options: withDeadline(options), resolve, reject }, options.conflicts !== undefined);
      this.#onArrival?.();
      this.#draining ??= this.#drain();
    });
  }

  /** Lets the work that is under way or queued finish first. */
  async close(): Promise<void> {
    while (this.#draining) await this.#draining;
    await this.#runner.close();
    this.#connection.close();
  }

  async #drain(): Promise<void> {
    do {
      // The last group's answers go out, and the requests that came during its sync are read.
      await nextTurn();
      const first = await this.#lock();
      if (first) {
        // The group's writers wait for the promise that its own run settles.
        const committed: Promise<void> = Promise.resolve().then(() => this.#runGroup(first, committed));
        await committed.catch(() => {});
        this.#checkpoints.runIfDue();
      }
    } while (!this.#waiting.isEmpty);
    this.#draining = undefined;
  }

  /** Takes the file's write lock for the next writer. While another process has it, all stay in the queue, which they may leave. */
  async #lock(): Promise<Writer | undefined> {
    for (let pause = 1; !this.#waiting.isEmpty; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        this.#chooseTempStore();
        if (this.#connection.tryToLock()) return this.#waiting.take();
      } catch (error) {
        this.#waiting.take()?.reject(error);
        break;
      }
      await sleep(pause);
    }
    return undefined;
  }

  /** Past 64 KB a savepoint's pages go to a temporary file, which costs a group a third of its time in SQLite. */
  #chooseTempStore(): void {
    const next = this.#waiting.peek();
    const expectsGroup =
      next !== undefined &&
      (next.options.isBrief === true ||
        (this.#lastCommit.writers > 1 && sharesCommit(next) && this.#runner.mayLeaveEventLoop(next.options)));
    if (expectsGroup !== this.#isInMemory) this.#connection.runNow(expectsGroup ? IN_MEMORY : IN_FILES);
    this.#isInMemory = expectsGroup;
  }

  async #runGroup(first: Writer, committed: Promise<void>): Promise<void> {
    const closes = performance.now() + GROUP_MS;
    const isOpen = (): boolean => sharesCommit(first) && performance.now() <= closes;
    let writer: Writer | undefined = first;
    let size = 0;
    let preemption: NodeJS.Timeout | undefined;
    try {
      while (writer) {
        // The first needs no savepoint, as nothing comes before it.
        if (size > 0) this.#connection.runNow(SAVEPOINT);
        if (size === 1) preemption = setInterval(() => this.#serving?.preempt(), closes + GROUP_MS - performance.now());
        const isTimed = size > 0 || (this.#isInMemory && !writer.options.isBrief);
        const ending = await this.#serve(writer, committed, isTimed ? closes + GROUP_MS : undefined);
        if (typeof ending === 'object') throw ending.failed;
        if (ending !== 'commit' && size === 0) return this.#connection.rollBack();
        if (ending !== 'commit') this.#connection.runNow(ROLL_BACK);
        if (ending === 'preempted') break;
        // This also releases the savepoints that the writer left open.
        if (size > 0) this.#connection.runNow(RELEASE);
        size++;
        if (isOpen() && this.#waiting.isEmpty) await this.#nextArrival(size, closes);
        writer = isOpen() && sharesCommit(this.#waiting.peek()) ? this.#waiting.take() : undefined;
      }
      const started = performance.now();
      this.#connection.commit();
      this.#lastCommit = { writers: size, ms: performance.now() - started };
    } catch (error) {
      // This reaches only a writer that has not been served yet.
      writer?.reject(error);
      this.#rollBackGroup();
      throw error;
    } finally {
      clearInterval(preemption);
      this.#serving = undefined;
    }
  }

  #serve(writer: Writer, committed: Promise<void>, endsAt: number | undefined): Promise<Ending> {
    return new Promise((end) => {
      this.#serving = new Lease(this.#connection, this.#runner, writer.options, { committed, endsAt, end });
      writer.resolve(this.#serving);
    });
  }

  async #nextArrival(size: number, closes: number): Promise<void> {
    await nextTurn();
    // The writers of the last group are likely on their way back. Waiting for one costs about what its own sync would.
    if (!this.#waiting.isEmpty || size >= this.#lastCommit.writers) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onArrival = resolve;
      timer = setTimeout(resolve, Math.max(1, Math.min(this.#lastCommit.ms, closes - performance.now())));
    });
    clearTimeout(timer);
  }

  #rollBackGroup(): void {
    try {
      this.#connection.rollBack();
    } catch (failure) {
      logBug('A rollback failed', failure);
    }
  }
}
