import type { Element } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import type { Problem } from '../problems.js';

/** The months whose number, counted from 0 for January, leaves `offset` when it is divided by `every`. */
export interface Months {
  readonly every: number;
  readonly offset: number;
}

/** Monday is 1 and Sunday is 7. */
export type Days =
  | { readonly kind: 'weekdays'; readonly weekdays: readonly number[] }
  /** A month that is too short for the day has its last day instead. */
  | { readonly kind: 'date'; readonly months: Months; readonly day: number }
  | { readonly kind: 'weekday'; readonly months: Months; readonly weekday: number; readonly week: number | 'last' };

/** On each of the days, every so many minutes, starting so many minutes after midnight. */
export interface Timing {
  readonly days: Days;
  readonly everyMinutes: number;
  readonly offsetMinutes: number;
  /** Undefined for the application's zone. */
  readonly timeZone?: string;
  /** No time before this counts. It is ISO text, and without an offset a time in the zone. */
  readonly start?: string;
}

export type BoundSchedule =
  | {
      readonly kind: 'schedule';
      readonly microflow: Element<'microflow'>;
      readonly timing: Timing;
      /** Whether a time that passes during a run is dropped. Otherwise its run starts when that one ends. */
      readonly skipsOverlap: boolean;
      readonly isEnabled: boolean;
    }
  | { readonly kind: 'broken'; readonly reason: string };

export interface ScheduleFindings {
  readonly schedule: BoundSchedule;
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  readonly references: readonly ModelReference[];
}
