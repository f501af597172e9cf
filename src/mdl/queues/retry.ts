import { Problem } from '../problems.js';
import type { Cursor } from '../syntax/cursor.js';

export const INTERVAL_MS = { Seconds: 1000, Minutes: 60_000, Hours: 3_600_000 } as const;
type IntervalType = keyof typeof INTERVAL_MS;

const MOST = { retries: 1000, interval: 1_000_000 };

/** The `retry` clause of a call in a queue. With a `maximum`, the interval doubles up to that. */
export interface QueueRetry {
  /** Attempts after the first. */
  readonly retries: number;
  readonly interval: number;
  readonly maximum?: number;
  readonly unit: IntervalType;
}

function whole(cursor: Cursor, most: number): number {
  const { text, at } = cursor.number();
  if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
  throw new Problem('syntax', at, `This must be a whole number from 0 to ${most}.`);
}

/** What is left out has Studio Pro's default for a doubling interval: 10 retries, from a second up to a day. */
export function parseQueueRetry(cursor: Cursor): QueueRetry | undefined {
  if (!cursor.accept('retry')) return undefined;
  const isFixed = cursor.expectOneOf({ fixed: true, exponential: false });
  const interval = () => ({ interval: whole(cursor, MOST.interval) });
  const given = cursor.properties<QueueRetry>({
    retries: () => ({ retries: whole(cursor, MOST.retries) }),
    ...(isFixed
      ? { interval }
      : { initialinterval: interval, maximuminterval: () => ({ maximum: whole(cursor, MOST.interval) }) }),
    intervaltype: () => ({
      unit: cursor.expectOneOf<IntervalType>({ seconds: 'Seconds', minutes: 'Minutes', hours: 'Hours' }),
    }),
  });
  const day = (24 * INTERVAL_MS.Hours) / INTERVAL_MS[given.unit ?? 'Seconds'];
  return { retries: 10, interval: 1, unit: 'Seconds', ...(!isFixed && { maximum: day }), ...given };
}

export function printQueueRetry(retry: QueueRetry | undefined): string {
  if (!retry) return '';
  const { retries, interval, maximum, unit } = retry;
  return maximum === undefined
    ? ` retry fixed (Retries: ${retries}, Interval: ${interval}, IntervalType: ${unit})`
    : ` retry exponential (Retries: ${retries}, InitialInterval: ${interval}, MaximumInterval: ${maximum}, IntervalType: ${unit})`;
}
