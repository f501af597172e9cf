import { UTC } from '../../common/calendar.js';
import { WEEKDAYS } from '../../common/locales.js';
import { InvalidValue } from '../../common/scalar.js';
import { sameName } from '../../common/text.js';
import { readTimeZone } from '../../common/time-zones.js';
import type { Domain } from '../model/domain.js';
import type { Element } from '../model/elements.js';
import { type ModelReference, toElement } from '../model/references.js';
import { catchProblem, Problem } from '../problems.js';
import type { BoundSchedule, Days, Months, ScheduleFindings, Timing } from './bound.js';
import { type Field, Fields, invalid, TIMING_FIELDS, wordAmong } from './fields.js';

const DAY_MINUTES = 24 * 60;
const EVERY_DAY: Days = { kind: 'weekdays', weekdays: [1, 2, 3, 4, 5, 6, 7] };
const WEEKS = ['First', 'Second', 'Third', 'Fourth', 'Last'] as const;

const onceOn = (fields: Fields, days: Days): Timing => ({
  days,
  everyMinutes: DAY_MINUTES,
  offsetMinutes: 60 * fields.number('HourOfDay', 0, 23, 0) + fields.number('MinuteOfHour', 0, 59, 0),
});

function hourly(fields: Fields): Timing {
  const everyMinutes = 60 * fields.multiplier(24);
  return { days: EVERY_DAY, everyMinutes, offsetMinutes: fields.number('MinuteOffset', 0, everyMinutes - 1, 0) };
}

function weekly(fields: Fields): Timing {
  const { text, at } = fields.require('Weekdays');
  const names = text.split(',').map((name) => wordAmong('Weekdays', { text: name.trim(), at }, WEEKDAYS));
  const weekdays = WEEKDAYS.flatMap((name, index) => (names.includes(name) ? index + 1 : []));
  return onceOn(fields, { kind: 'weekdays', weekdays });
}

function monthly(fields: Fields): Months {
  const every = fields.multiplier(12);
  return { every, offset: fields.number('MonthOffset', 0, every - 1, 0) };
}

const yearly = (fields: Fields): Months => ({ every: 12, offset: fields.number('Month', 1, 12) - 1 });

const byDate = (fields: Fields, months: Months): Timing =>
  onceOn(fields, { kind: 'date', months, day: fields.number('DayOfMonth', 1, 31) });

function byWeekday(fields: Fields, months: Months): Timing {
  const selector = fields.word('DaySelector', WEEKS);
  const weekday = WEEKDAYS.indexOf(fields.word('Weekday', WEEKDAYS)) + 1;
  const week = selector === 'Last' ? 'last' : WEEKS.indexOf(selector) + 1;
  return onceOn(fields, { kind: 'weekday', months, weekday, week });
}

const TIME = ['HourOfDay', 'MinuteOfHour'] as const;

/** The fields that each repeat takes, and how they are read. */
export const REPEATS = {
  Minutely: [['Multiplier'], (fields) => ({ days: EVERY_DAY, everyMinutes: fields.multiplier(60), offsetMinutes: 0 })],
  Hourly: [['Multiplier', 'MinuteOffset'], hourly],
  Daily: [TIME, (fields) => onceOn(fields, EVERY_DAY)],
  Weekly: [['Weekdays', ...TIME], weekly],
  MonthlyByDate: [['Multiplier', 'MonthOffset', 'DayOfMonth', ...TIME], (fields) => byDate(fields, monthly(fields))],
  MonthlyByWeekday: [
    ['Multiplier', 'MonthOffset', 'DaySelector', 'Weekday', ...TIME],
    (fields) => byWeekday(fields, monthly(fields)),
  ],
  YearlyByDate: [['Month', 'DayOfMonth', ...TIME], (fields) => byDate(fields, yearly(fields))],
  YearlyByWeekday: [['Month', 'DaySelector', 'Weekday', ...TIME], (fields) => byWeekday(fields, yearly(fields))],
} satisfies Record<string, readonly [fields: readonly Field[], read: (fields: Fields) => Timing]>;

export type Repeat = keyof typeof REPEATS;

function zoneIn(fields: Fields): string | undefined {
  const written = fields.find('TimeZone');
  if (!written) return 'UTC';
  if (sameName(written.text, 'Server')) return undefined;
  const zone = readTimeZone(written.text);
  if (zone instanceof InvalidValue) throw invalid(written.at, zone.about('TimeZone, unless it is Server,'));
  return zone;
}

function startIn(fields: Fields): string | undefined {
  const written = fields.find('StartDateTime');
  if (!written || UTC.parse(written.text)) return written?.text;
  throw invalid(written.at, "StartDateTime must be a date or time that exists, such as '2030-01-31T08:00'.");
}

function timingIn(fields: Fields): Timing {
  const repeat = fields.word('Repeat', Object.keys(REPEATS) as Repeat[]);
  const [own, read]: readonly [readonly Field[], (fields: Fields) => Timing] = REPEATS[repeat];
  for (const field of TIMING_FIELDS) {
    const stray = !own.includes(field) && fields.find(field);
    if (stray) throw invalid(stray.at, `Repeat: ${repeat} has no ${field}. It takes ${own.join(', ')}.`);
  }
  return { ...read(fields), timeZone: zoneIn(fields), start: startIn(fields) };
}

/** Never throws: a stored event may hold anything, and then binds to the reason why it cannot run. */
export function bindSchedule({ model }: Domain, event: Element<'scheduled event'>): ScheduleFindings {
  const [errors, warnings, references]: [Problem[], Problem[], ModelReference[]] = [[], [], []];
  const attempt = <T>(read: () => T): T | undefined => {
    let value: T | undefined;
    catchProblem(
      () => {
        value = read();
      },
      (problem) => errors.push(problem),
    );
    return value;
  };
  const microflowIn = (fields: Fields): Element<'microflow'> => {
    const written = fields.require('Microflow');
    const microflow = model.require('microflow', written);
    references.push(toElement(microflow, written, 'call'));
    if (microflow.excluded) throw invalid(written.at, `The microflow ${written.text} is excluded.`);
    if (microflow.parameters.length === 0) return microflow;
    throw invalid(written.at, `The microflow ${written.text} has parameters, which a scheduled event cannot give.`);
  };
  const scheduleIn = (fields: Fields): BoundSchedule | undefined => {
    const [microflow, timing] = [attempt(() => microflowIn(fields)), attempt(() => timingIn(fields))];
    const skipsOverlap = fields.word('OnOverlap', ['DelayNext', 'SkipNext'], 'DelayNext') === 'SkipNext';
    const isEnabled = fields.flag('Enabled') && !fields.flag('Excluded') && !event.excluded;
    if (!fields.flag('Enabled')) {
      const message = `The scheduled event ${event.name.text} will not run by itself, as it lacks Enabled: true.`;
      warnings.push(new Problem('not-run', event.name.at, message));
    }
    return microflow && timing && { kind: 'schedule', microflow, timing, skipsOverlap, isEnabled };
  };
  const schedule = attempt(() => scheduleIn(new Fields(event.body)));
  for (const { text } of event.amendments)
    errors.push(invalid(text.at, 'A scheduled event has no "alter". Write it again with "create or modify".'));
  const reason = errors[0]?.text ?? '';
  return { schedule: schedule && !reason ? schedule : { kind: 'broken', reason }, errors, warnings, references };
}
