import { type Calendar, PERIOD_MS } from '../../common/calendar.js';
import type { Days, Timing } from './bound.js';

const { minute: MINUTE, day: DAY } = PERIOD_MS;

/** `day` is a wall clock at midnight. */
function isAmong(days: Days, day: Date): boolean {
  const [date, weekday] = [day.getUTCDate(), day.getUTCDay() || 7];
  if (days.kind === 'weekdays') return days.weekdays.includes(weekday);
  if (day.getUTCMonth() % days.months.every !== days.months.offset) return false;
  const last = new Date(Date.UTC(day.getUTCFullYear(), day.getUTCMonth() + 1, 0)).getUTCDate();
  if (days.kind === 'date') return date === Math.min(days.day, last);
  return weekday === days.weekday && (days.week === 'last' ? date > last - 7 : Math.ceil(date / 7) === days.week);
}

export const calendarOf = ({ timeZone }: Timing, application: Calendar): Calendar => application.with({ timeZone });

/** The first time after `moment`. A time of day that the clocks skip, or show twice, counts once. */
export function nextTime(timing: Timing, application: Calendar, moment: Date): Date {
  const calendar = calendarOf(timing, application);
  const start = timing.start === undefined ? undefined : calendar.parse(timing.start);
  const after = start && start > moment ? new Date(start.getTime() - 1) : moment;
  const [period, offset] = [timing.everyMinutes * MINUTE, timing.offsetMinutes * MINUTE];
  const wallClock = calendar.toWallClock(after).getTime();
  // What runs every hour or more often keeps its pace, so that it does not rest through an hour that is repeated.
  if (period <= PERIOD_MS.hour) return new Date(after.getTime() + period - ((wallClock - offset) % period));
  // A skipped time moves on, which may carry it into the next day.
  for (let day = (Math.floor(wallClock / DAY) - 1) * DAY; ; day += DAY) {
    if (!isAmong(timing.days, new Date(day))) continue;
    for (let time = offset; time < DAY; time += period) {
      const instant = calendar.fromWallClock(new Date(day + time));
      if (instant > after) return instant;
    }
  }
}
