import { addPeriods } from './calendar.js';
import { cached } from './collections.js';

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

/** Shifts the instant so that its UTC fields show the local time in the zone. */
export function wallClock(instant: Date, timeZone: string): Date {
  if (timeZone === 'UTC') return instant;
  const format = cached(
    offsetFormats,
    timeZone,
    () => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }),
  );
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
  const offset = (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
  return addPeriods(instant, sign === '-' ? -offset : offset, 'second');
}

/** Returns the instant at which the zone's clocks show this time. A time that they skip maps to after the gap. */
export function fromWallClock(local: Date, timeZone: string): Date {
  const withOffsetOf = (days: number): Date => {
    const near = addPeriods(local, days, 'day');
    return new Date(local.getTime() - (wallClock(near, timeZone).getTime() - near.getTime()));
  };
  const [before, after] = [withOffsetOf(-1), withOffsetOf(1)];
  return [before, after].find((one) => wallClock(one, timeZone).getTime() === local.getTime()) ?? before;
}
