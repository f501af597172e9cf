import type Sqlite from 'better-sqlite3';
import { addPeriods, startOf } from '../../common/calendar.js';
import { cached } from '../../common/collections.js';
import type { DateBucket } from '../dialect.js';
import { encodeDecimal, encodeUnits, toUnits } from './decimal.js';

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

/** The instant shifted so that its UTC fields show the clock on the wall in the zone. */
function wallClock(instant: Date, timeZone: string): Date {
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

function dateBucket(instant: string | null, bucket: DateBucket, timeZone: string): string | null {
  if (instant === null) return null;
  const local = wallClock(new Date(instant), timeZone);
  const day = local.toISOString();
  if (bucket === 'quarter') return `${day.slice(0, 4)}-Q${Math.floor(local.getUTCMonth() / 3) + 1}`;
  if (bucket !== 'week') return day.slice(0, { day: 10, month: 7, year: 4 }[bucket]);
  // An ISO week belongs to the year of its Thursday.
  const thursday = addPeriods(startOf('week', local), 3, 'day');
  const week = Math.floor((thursday.getTime() - startOf('year', thursday).getTime()) / 604_800_000) + 1;
  return `${thursday.toISOString().slice(0, 4)}-W${String(week).padStart(2, '0')}`;
}

interface Total {
  units: bigint;
  count: bigint;
}

function average({ units, count }: Total): string | null {
  if (count === 0n) return null;
  const half = units < 0n ? -count : count;
  return encodeUnits((2n * units + half) / (2n * count));
}

/** The functions that `sqliteDialect` writes into its SQL. No stored table or index depends on them. */
export function registerFunctions(connection: Sqlite.Database): void {
  const options = { deterministic: true, safeIntegers: true };
  connection.function('mw_date_bucket', options, dateBucket);
  connection.function('mw_decimal', options, (whole: bigint | null) =>
    whole === null ? null : encodeDecimal(String(whole)),
  );
  const total = {
    ...options,
    start: (): Total => ({ units: 0n, count: 0n }),
    step(sofar: Total, cell: unknown): void {
      if (typeof cell !== 'bigint' && typeof cell !== 'string') return;
      sofar.units += toUnits(cell);
      sofar.count += 1n;
    },
  };
  connection.aggregate('mw_sum', { ...total, result: ({ units }: Total) => encodeUnits(units) });
  connection.aggregate('mw_average', { ...total, result: average });
}
