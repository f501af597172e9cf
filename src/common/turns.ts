import { setImmediate as nextTurn } from 'node:timers/promises';
import { requireHeapRoom } from './heap.js';

/** How long work keeps the event loop before other calls get a turn. */
const TURN_MS = 10;

let turnEnds: number | undefined;

/** Whether this turn of the event loop has gone on for long, counted from the first time that anyone asked. */
export function isTurnOver(): boolean {
  if (turnEnds !== undefined) return performance.now() > turnEnds;
  turnEnds = performance.now() + TURN_MS;
  setImmediate(() => {
    turnEnds = undefined;
  });
  return false;
}

/** Await it between the steps of long work. A statement that is answered at once does not let other calls in. */
export const shareLoop = (): Promise<void> | undefined => (isTurnOver() ? nextTurn() : undefined);

/** Applies `next` to a value that may be a promise, and makes no promise of one that is not. */
export const thenIfPending = <T, U>(value: T | Promise<T>, next: (value: T) => U): U | Promise<U> =>
  value instanceof Promise ? value.then(next) : next(value);

/** Work without I/O that can pause wherever it yields. */
export type Steps<T> = Generator<unknown, T>;

export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Lets other calls run between the steps, and stops before the heap is full. */
export async function runInTurns<T>(steps: Steps<T>): Promise<T> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (!isTurnOver()) continue;
    requireHeapRoom();
    await nextTurn();
  }
}
