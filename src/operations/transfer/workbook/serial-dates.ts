import { PERIOD_MS } from '../../../common/calendar.js';

// A cell holds a date as a count of days. The usual count takes 1900 for a leap year, and old Macs start theirs in 1904.

const [START_1900, START_1904] = [Date.UTC(1899, 11, 30), Date.UTC(1904, 0, 1)];
const FALSE_LEAP_DAY = 60;
const END = Date.UTC(10_000, 0, 1);

/** ISO text without an offset. Undefined if the count is no date. */
export function dateOfSerial(serial: number, from1904: boolean): string | undefined {
  if (from1904 ? serial < 0 : serial < 1 || Math.floor(serial) === FALSE_LEAP_DAY) return undefined;
  const days = !from1904 && serial < FALSE_LEAP_DAY ? serial + 1 : serial;
  const time = (from1904 ? START_1904 : START_1900) + Math.round(days * PERIOD_MS.day);
  return time < END ? isoText(time) : undefined;
}

/** Without the parts at its end that are zero. */
export const isoText = (time: number): string => new Date(time).toJSON().replace(/(T00:00:00\.000|\.000)?Z$/, '');

/** Undefined for the dates up to the false leap day, on which programs disagree. */
export function serialOf(wallClock: Date): number | undefined {
  const serial = (wallClock.getTime() - START_1900) / PERIOD_MS.day;
  return serial >= FALSE_LEAP_DAY + 1 && wallClock.getTime() < END ? serial : undefined;
}
