import { addPeriods, startOf } from '../../common/calendar.js';

/** An ISO week belongs to the year of its Thursday. */
export function isoWeek(local: Date): { year: string; week: number } {
  const thursday = addPeriods(startOf('week', local), 3, 'day');
  const week = Math.floor((thursday.getTime() - startOf('year', thursday).getTime()) / 604_800_000) + 1;
  return { year: thursday.toISOString().slice(0, 4), week };
}
