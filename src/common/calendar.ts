export type Period = 'second' | 'minute' | 'hour' | 'day' | 'week' | 'month' | 'quarter' | 'year';

const MILLISECONDS = { second: 1000, minute: 60_000, hour: 3_600_000, day: 86_400_000, week: 604_800_000 } as const;
const MONTHS = { month: 1, quarter: 3, year: 12 } as const;
/** 1970-01-05, the first Monday after the epoch: weeks count from it. */
const FIRST_MONDAY = 4 * MILLISECONDS.day;

const ISO_INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** Reads an ISO 8601 date or date-time as a UTC instant. A time without an offset is UTC. */
export function parseInstant(text: string): Date | undefined {
  const [, day, time = '00:00', seconds = '00', fraction = '', zone = 'Z'] = ISO_INSTANT.exec(text) ?? [];
  if (day === undefined) return undefined;
  const wallClock = `${day}T${time}:${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}`;
  // Date rolls 31 February over into March, so the day has to survive a round trip.
  if (new Date(`${wallClock}Z`).toJSON() !== `${wallClock}Z`) return undefined;
  const digits = zone.replace(':', '').padEnd(5, '0');
  const offset = /z/i.test(zone) ? 'Z' : `${digits.slice(0, 3)}:${digits.slice(3)}`;
  const instant = new Date(wallClock + offset);
  return isStorable(instant) ? instant : undefined;
}

const DURATION_UNITS = { s: 'second', m: 'minute', h: 'hour', d: 'day', w: 'week' } as const;

/** Reads what `parseInstant` does, or a distance from `now` such as 90d or 12h. */
export function parseInstantOrDuration(text: string, now: Date, side: 'past' | 'future'): Date | undefined {
  const [, count, unit] = /^(\d{1,9})([smhdw])$/.exec(text) ?? [];
  if (!unit) return parseInstant(text);
  const instant = addPeriods(
    now,
    (side === 'past' ? -1 : 1) * Number(count),
    DURATION_UNITS[unit as keyof typeof DURATION_UNITS],
  );
  return isStorable(instant) ? instant : undefined;
}

/** Matches a date that exists in every year, either alone or with a time in the stored form. */
const PLAINLY_VALID =
  /^[1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]|(?<!02-)(?:29|30)|(?<=(?:0[13578]|1[02])-)31)(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z)?$/;

/** Like `parseInstant`, but returns the stored text. It avoids making a Date where it can, because that is slow. */
export function instantText(text: string): string | undefined {
  if (!PLAINLY_VALID.test(text)) return parseInstant(text)?.toISOString();
  return text.includes('T') ? text : `${text}T00:00:00.000Z`;
}

/** The start of the last day that can be stored. */
export const LATEST_MS = Date.UTC(9999, 11, 31);

/** Years 1 to 9999: the range in which ISO text sorts like time. */
export function isStorable(instant: Date): boolean {
  const year = instant.getUTCFullYear();
  return year >= 1 && year <= 9999;
}

/** The start, in UTC, of the period that holds `instant`. Weeks start on Monday. */
export function startOf(period: Period, instant: Date): Date {
  if (period === 'month' || period === 'quarter' || period === 'year') {
    const start = startOf('day', instant);
    start.setUTCMonth(start.getUTCMonth() - (start.getUTCMonth() % MONTHS[period]), 1);
    return start;
  }
  const length = MILLISECONDS[period];
  return new Date(Math.floor((instant.getTime() - FIRST_MONDAY) / length) * length + FIRST_MONDAY);
}

/** The last millisecond of the period that holds `instant`. */
export function endOf(period: Period, instant: Date): Date {
  return new Date(addPeriods(startOf(period, instant), 1, period).getTime() - 1);
}

/** The Thursday of the instant's week in UTC. In ISO 8601 a week belongs to the year and month of its Thursday. */
export const thursdayOf = (instant: Date): Date => addPeriods(startOf('week', instant), 3, 'day');

/** The ISO 8601 week of the instant in UTC, and the year that the week belongs to. */
export function isoWeek(instant: Date): { year: number; week: number } {
  const thursday = thursdayOf(instant);
  const week = Math.floor((thursday.getTime() - startOf('year', thursday).getTime()) / MILLISECONDS.week) + 1;
  return { year: thursday.getUTCFullYear(), week };
}

/** Adds periods in UTC. If the target month is too short for the day, the result is that month's last day. */
export function addPeriods(instant: Date, count: number, period: Period): Date {
  if (period !== 'month' && period !== 'quarter' && period !== 'year') {
    return new Date(instant.getTime() + count * MILLISECONDS[period]);
  }
  const moved = new Date(instant);
  moved.setUTCMonth(moved.getUTCMonth() + count * MONTHS[period] + 1, 0);
  moved.setUTCDate(Math.min(instant.getUTCDate(), moved.getUTCDate()));
  return moved;
}
