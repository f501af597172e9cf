// The stored form of an instance. It is plain JSON, and names steps, blocks and events by their ids. Times are in
// milliseconds since 1970.

import type { WorkflowState } from '../mdl/model/workflow-entities.js';

export const OPEN_STATES: readonly WorkflowState[] = ['InProgress', 'Paused', 'Failed', 'Incompatible'];

/** One visit of a step, or one firing of an event. */
export interface Activity {
  /** It counts up within the instance. */
  readonly number: number;
  readonly previous?: number;
  readonly step: string;
  /** A value of System.WorkflowActivityType. */
  readonly type: string;
  readonly caption: string;
  readonly startedAt: number;
  /** The id of its System.WorkflowUserTask. */
  task?: string;
  /** The id of the instance that it has called. */
  child?: string;
}

export interface EndedActivity extends Activity {
  readonly state: 'Completed' | 'Aborted' | 'Failed';
  readonly endedAt: number;
  readonly outcome?: string;
  /** The id of the user who ended it. */
  readonly actor?: string;
  readonly reason?: string;
}

export interface Timer {
  /** Absent for a `wait for timer`. */
  readonly event?: string;
  readonly dueAt: number;
  /** Its moment had passed when it was set, so it is no wait. */
  readonly isPast?: boolean;
  /** For one that repeats: when it first fired, and how often it has. */
  readonly firstAt?: number;
  readonly fired?: number;
}

export interface Vote {
  readonly user?: string;
  /** The id of the outcome. */
  readonly outcome: string;
}

/** A line of steps that is under way. It stands at `activity.step`. */
export interface Path {
  /** The id of its parallel path, non-interrupting boundary event or event subprocess. Absent for the main path. */
  readonly block?: string;
  /** For a parallel path, the number of the split's activity. */
  readonly split?: number;
  activity: Activity;
  /**
   * `arrived` and `armed` are before the step's work, and the latter has its boundary timers. `deciding` is a task whose
   * votes a microflow has yet to see.
   */
  phase: 'arrived' | 'armed' | 'waiting' | 'deciding';
  timers?: Timer[];
  /** The ids of the boundary events whose timers have been set. */
  armed?: string[];
  votes?: Vote[];
  /** How many votes a multi user task needs. */
  needed?: number;
}

/** By id, how an instance has passed the steps behind it, and how many votes its open tasks were meant to get. */
export type Trail = Record<string, 'done' | 'missed' | 'diverted' | `votes ${string}`>;

export interface Position {
  paths: Path[];
  /** Those of the event subprocesses. Absent until the engine has worked them out. */
  timers?: Timer[];
  armed?: string[];
  /** By id, the steps that have ended since the start or the restart, each with the id of its last outcome or null. */
  done: Record<string, string | null>;
  /** The number of the last activity. */
  activities: number;
  stepsWithoutWaiting: number;
  hasWaited?: boolean;
  /** The instance that has called this one, and how many such calls lead here. */
  readonly parent?: { readonly id: string; readonly depth: number };
  /** The one job that wakes it for its next timer. */
  timerJob?: { readonly id: string; readonly dueAt: number };
  isPausedByLock?: boolean;
  /** What an Incompatible instance was before, and its trail in the last workflow that it fitted. */
  before?: { readonly state: WorkflowState; readonly reason?: string; readonly trail?: Trail };
  reason?: string;
}
