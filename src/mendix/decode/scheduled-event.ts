import { WEEKDAYS } from '../../common/locales.js';
import { REPEATS, type Repeat } from '../../mdl/schedules/bind.js';
import { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, fixedText, identifier, optionalClause, quoted } from './element-text.js';

export const SCHEDULED_EVENT = 'ScheduledEvents$ScheduledEvent';

const REPEAT_OF: Readonly<Record<string, Repeat>> = {
  MinuteSchedule: 'Minutely',
  HourSchedule: 'Hourly',
  DaySchedule: 'Daily',
  WeekSchedule: 'Weekly',
  MonthDateSchedule: 'MonthlyByDate',
  MonthWeekdaySchedule: 'MonthlyByWeekday',
  YearDateSchedule: 'YearlyByDate',
  YearWeekdaySchedule: 'YearlyByWeekday',
};

/** Before Mendix 9.12 an event had an interval from its start. Undefined if no repeat gives the same times. */
function scheduleOfInterval(root: Part): Part | undefined {
  const { startDateTime: start } = root.json;
  const [unit, multiplier] = [root.text('intervalType'), Number(root.text('interval'))];
  if (unit === 'Minute') return new Part({ $Type: 'MinuteSchedule', multiplier });
  if (!(start instanceof Date)) return undefined;
  const [hourOfDay, minuteOfHour] = [start.getUTCHours(), start.getUTCMinutes()];
  if (unit === 'Hour')
    return new Part({ $Type: 'HourSchedule', multiplier, minuteOffset: 60 * (hourOfDay % multiplier) + minuteOfHour });
  if (multiplier !== 1 || (unit !== 'Day' && unit !== 'Week')) return undefined;
  const weekday = WEEKDAYS.at(start.getUTCDay() - 1)?.toLowerCase() ?? '';
  return new Part({ $Type: `${unit}Schedule`, hourOfDay, minuteOfHour, [weekday]: true });
}

function repeatFields(schedule: Part | undefined): string[] {
  const repeat = schedule && REPEAT_OF[schedule.kind];
  if (!repeat) return [];
  const weekdays = WEEKDAYS.filter((day) => schedule.flag(day.toLowerCase()));
  const fields = REPEATS[repeat][0].flatMap((field) => {
    const key = field.charAt(0).toLowerCase() + field.slice(1);
    const value = field === 'Weekdays' ? quoted(weekdays.join(', ')) : schedule.text(key);
    return value ? `${field}: ${value}` : [];
  });
  return [`Repeat: ${repeat}`, ...fields];
}

export function scheduledEventText({ name, folder, root }: Unit): ElementText {
  const fields = [
    `Microflow: ${identifier(root.text('microflow'))}`,
    ...repeatFields(root.has('schedule') ? root.part('schedule') : scheduleOfInterval(root)),
    `TimeZone: ${root.text('timeZone') || 'Server'}`,
    `OnOverlap: ${root.text('onOverlap') || 'SkipNext'}`,
    `Enabled: ${root.flag('enabled')}`,
  ];
  const head = `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify scheduled event`;
  const text = `${head} ${identifier(name)}${optionalClause('folder', folder)} (${fields.join(', ')});`;
  return fixedText('scheduled event', name, text);
}
