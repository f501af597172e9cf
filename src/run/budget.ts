import { setImmediate as nextTurn } from 'node:timers/promises';
import { ModelwrightError } from '../common/errors.js';
import { requireHeapRoom } from '../common/heap.js';
import { overLimit } from '../common/limits.js';
import { RUN_LIMITS } from './limits.js';

/** How long a run keeps the event loop before others get a turn. */
const SLICE_MS = 4;
/** Reading the clock takes longer than a cheap step. */
const STEPS_PER_CLOCK_CHECK = 8;

const tooMuchMemory = (): ModelwrightError =>
  overLimit('The action holds too many MiB of data', RUN_LIMITS.memoryBytes / 2 ** 20, 'Work in smaller batches.');

let lastBackgroundTurn = Promise.resolve();

function nextBackgroundTurn(): Promise<void> {
  lastBackgroundTurn = lastBackgroundTurn.then(() => nextTurn());
  return lastBackgroundTurn;
}

export interface BudgetOptions {
  readonly signal?: AbortSignal;
  /** Replaces both the time before the first write and the time after it. */
  readonly timeMs?: number;
  /** All such runs together get one slice in each turn of the event loop, unless they hold the write lock. */
  readonly isBackground?: boolean;
}

/** The steps, time and memory that one outermost call may use. */
export class Budget {
  readonly #options: BudgetOptions;
  #ends: number;
  #isWriting = false;
  #sliceEnds: number;
  #steps = 0;
  #ticks = 0;
  #bytes = 0;

  constructor(options: BudgetOptions) {
    this.#options = options;
    this.#ends = performance.now() + (options.timeMs ?? RUN_LIMITS.runMs);
    this.#sliceEnds = performance.now() + SLICE_MS;
  }

  get remainingMs(): number {
    return Math.max(0, this.#ends - performance.now());
  }

  get isDue(): boolean {
    return performance.now() > this.#sliceEnds;
  }

  startAttempt(): void {
    this.#steps = 0;
    this.#bytes = 0;
  }

  /** Restarts the time limit, because waiting for other writers does not count. */
  startWriting(): void {
    this.#isWriting = true;
    this.#sliceEnds = performance.now() + SLICE_MS;
    this.#ends = performance.now() + (this.#options.timeMs ?? RUN_LIMITS.writeLockMs);
  }

  /** Counts a step. True means that it is time to `pause`. */
  step(): boolean {
    if (++this.#steps % STEPS_PER_CLOCK_CHECK !== 0) return false;
    if (this.#steps <= RUN_LIMITS.steps) return this.isDue;
    throw overLimit('The action took too many steps', RUN_LIMITS.steps, 'Look for a loop that never ends.');
  }

  /** Like `step`, for a part of one. It does not count towards the limit of steps. */
  tick(): boolean {
    return ++this.#ticks % STEPS_PER_CLOCK_CHECK === 0 && this.isDue;
  }

  /** Counts memory that the run will keep, by estimate. */
  allocate(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > RUN_LIMITS.memoryBytes) throw tooMuchMemory();
  }

  async pause(): Promise<void> {
    requireHeapRoom();
    await (this.#options.isBackground && !this.#isWriting ? nextBackgroundTurn() : nextTurn());
    this.check();
    this.#sliceEnds = performance.now() + SLICE_MS;
  }

  /** Throws if the run was cancelled or its time is up. */
  check(): void {
    if (this.#options.signal?.aborted || this.remainingMs === 0) throw this.#reasonToStop();
  }

  /** The error to end with, if the run has held the write lock for too long. */
  writeOvertime(): Error | undefined {
    return this.#isWriting && this.remainingMs === 0 ? this.#reasonToStop() : undefined;
  }

  /** Waits for something outside the run, but not past its time or its cancellation. */
  wait<T>(outcome: Promise<T>): Promise<T> {
    const { signal } = this.#options;
    let release = (): void => {};
    const stopped = new Promise<never>((_, reject) => {
      const stop = (): void => reject(this.#reasonToStop());
      const timer = setTimeout(stop, signal?.aborted ? 0 : this.remainingMs);
      signal?.addEventListener('abort', stop);
      release = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', stop);
      };
    });
    return Promise.race([outcome, stopped]).finally(release);
  }

  #reasonToStop(): ModelwrightError {
    const { signal, timeMs } = this.#options;
    if (signal?.aborted) return new ModelwrightError('CANCELLED', 'The action was cancelled.');
    return this.#isWriting && timeMs === undefined
      ? overLimit('The action went on for too many seconds after its first write', RUN_LIMITS.writeLockMs / 1000)
      : overLimit('The action ran for too many seconds', (timeMs ?? RUN_LIMITS.runMs) / 1000);
  }
}
