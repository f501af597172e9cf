import type Sqlite from 'better-sqlite3';

// The driver cannot interrupt a statement, but a function that the statement calls can throw. Statements are
// synchronous, so one clock serves all connections.

/** Ends a statement that has used up its time on the event loop, or is about to. */
export class Overrun extends Error {}

/** How long a statement may keep the event loop, if it can be run elsewhere. */
export const SLICE_MS = 5;
/** A function in JavaScript works through about this much text in a slice. */
const MOST_CHARACTERS = 50_000;

export const [CHECK_TIME, CHECK_SIZE] = ['mw_check_time', 'mw_large_value'];

let allowedMs = Infinity;
let usedMs = 0;
let checkedAt = 0;

/** Gives the statement that is about to run this much time. */
export function startClock(ms: number, now: number): void {
  allowedMs = ms;
  usedMs = 0;
  checkedAt = now;
}

export function stopClock(): void {
  allowedMs = Infinity;
}

export function checkTime(): void {
  if (allowedMs === Infinity) return;
  const now = performance.now();
  // One pause, as for garbage collection or another process, must not make a short statement count as long.
  usedMs += Math.min(now - checkedAt, allowedMs / 2);
  checkedAt = now;
  if (usedMs > allowedMs) throw new Overrun();
}

export function charactersIn(values: readonly unknown[]): number {
  let count = 0;
  for (const value of values) if (typeof value === 'string' || value instanceof Buffer) count += value.length;
  return count;
}

/** Comes before a step that cannot be stopped, and whose time grows with this many characters. */
export function checkSize(characters: number): void {
  if (allowedMs === SLICE_MS && characters > MOST_CHARACTERS) throw new Overrun();
  checkTime();
}

export function registerChecks(connection: Sqlite.Database): void {
  // An argument ties the call to a row. SQLite applies only deterministic terms while it builds a filter or an index.
  const options = { deterministic: true, safeIntegers: false, varargs: true };
  connection.function(CHECK_TIME, options, () => {
    checkTime();
    return 1;
  });
  connection.function(CHECK_SIZE, options, () => {
    checkSize(Infinity);
    return 1;
  });
}
