import { addPeriods, endOf, isStorable, type Period, startOf } from '../common/calendar.js';
import { didYouMean } from '../common/near-name.js';
import { InvalidValue } from '../common/scalar.js';
import { fromWallClock, wallClock } from '../common/time-zones.js';
import type { Session } from './session.js';

export const CURRENT_USER = '{current_user_id}';

const DAYS = new Map([
  ['{yesterday}', -1],
  ['{today}', 0],
  ['{tomorrow}', 1],
]);
const BOUNDARY = /^\{(last|current|next)_(week|month|quarter|year)_(start|end)\}$/;
const DISTANCE = /^\{(\d{1,7})_(minute|hour|day|week|month|quarter|year)s?_(ago|from_now)\}$/;
const EXAMPLES = [CURRENT_USER, '{now}', ...DAYS.keys(), '{current_month_start}', '{3_days_ago}', '{2_weeks_from_now}'];

/** The time that placeholders such as `{today}` count from. Days begin in the zone, which is UTC by default. */
export interface Clock {
  readonly now: Date;
  readonly timeZone?: string;
}

function momentOf(text: string, { now, timeZone = 'UTC' }: Clock): Date | undefined {
  if (text === '{now}') return now;
  // An hour lasts as long in every zone.
  const zone = /_(minute|hour)/.test(text) ? 'UTC' : timeZone;
  const local = localMomentOf(text, wallClock(now, zone));
  return local && isStorable(local) ? fromWallClock(local, zone) : undefined;
}

function localMomentOf(text: string, now: Date): Date | undefined {
  const days = DAYS.get(text);
  if (days !== undefined) return startOf('day', addPeriods(now, days, 'day'));
  const [, which, period, edge] = BOUNDARY.exec(text) ?? [];
  if (period) {
    const within = addPeriods(now, which === 'last' ? -1 : Number(which === 'next'), period as Period);
    return (edge === 'start' ? startOf : endOf)(period as Period, within);
  }
  const [, count, unit, direction] = DISTANCE.exec(text) ?? [];
  return unit ? addPeriods(now, Number(count) * (direction === 'ago' ? -1 : 1), unit as Period) : undefined;
}

export const isPlaceholder = (input: unknown): input is string =>
  typeof input === 'string' && /^\{\w{1,100}\}$/.test(input);

/** Replaces one word in braces by what it stands for. Any other input is returned as it is. */
export function resolvePlaceholder({ caller, now }: Session, input: unknown, clock: Clock = { now }): unknown {
  if (!isPlaceholder(input)) return input;
  if (input === CURRENT_USER) {
    return caller.kind === 'user'
      ? caller.userId
      : new InvalidValue(
          `cannot be ${input}: the ${caller.kind === 'owner' ? "workspace's owner" : caller.kind} is not a user`,
        );
  }
  const moment = momentOf(input, clock);
  if (moment && isStorable(moment)) return moment.toISOString();
  const suggestion = didYouMean(input, EXAMPLES) || ` Some that exist: ${EXAMPLES.join(', ')}.`;
  return new InvalidValue(`cannot be ${input}, which is no known placeholder`, suggestion);
}
