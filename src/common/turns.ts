import { setImmediate as nextTurn } from 'node:timers/promises';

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
