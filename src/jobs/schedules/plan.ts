import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Schema } from '../../core/index.js';
import type { Element } from '../../mdl/model/elements.js';
import { bindSchedule } from '../../mdl/schedules/bind.js';
import type { BoundSchedule } from '../../mdl/schedules/bound.js';
import { calendarOf, nextTime } from '../../mdl/schedules/next-time.js';
import type { Session } from '../../records/index.js';
import { SCHEDULE_PAUSE } from '../../storage/schedule-pauses.js';
import { sql } from '../../storage/sql.js';
import { readNotes } from '../../workspace/notes.js';
import { cancelJobs, enqueue, jobsOfCall } from '../enqueue.js';
import { readJobs, type StoredJob, UNFINISHED } from '../rows.js';

// A schedule that is on has one job for its next time. That job adds the next one in the transaction that ends it.

export type ScheduledEvent = Element<'scheduled event'>;

export interface ScheduleRun {
  readonly eventId: string;
  /** What its time was worked out from. Absent for a run that the owner asked for. */
  readonly timing?: string;
}

export const subjectOf = (eventId: string): string => `schedule:${eventId}`;

export const titleOf = ({ name }: ScheduledEvent): string => `Scheduled event ${name.text}`;

export const isTimed = ({ payload }: StoredJob): boolean => (payload as ScheduleRun).timing !== undefined;

const boundIn = memoizeByObject((_: Schema) => new Map<string, BoundSchedule>());

export const scheduleOf = (schema: Schema, event: ScheduledEvent): BoundSchedule =>
  cached(boundIn(schema), event.id, () => bindSchedule(schema.domain, event).schedule);

export function findEvent({ domain }: Schema, id: string): ScheduledEvent | undefined {
  const element = domain.model.byId(id);
  return element?.kind === 'scheduled event' ? element : undefined;
}

export const whyPaused = async ({ tx }: Session, eventId: string): Promise<string | undefined> =>
  (await readNotes(tx, SCHEDULE_PAUSE + eventId)).get(SCHEDULE_PAUSE + eventId);

export const unfinishedRuns = ({ tx }: Session, eventId: string): Promise<StoredJob[]> =>
  readJobs(tx, sql`subject = ${subjectOf(eventId)} AND ${UNFINISHED} ORDER BY due_at`);

/**
 * Brings an event's jobs in line with the model, and writes nothing if they are. A new job is for the first time after
 * `after`. A run that has begun is left alone, as it plans again when it ends.
 */
export async function planSchedule(session: Session, eventId: string, after = session.now): Promise<void> {
  const { schema, tx } = session;
  const [subject, event] = [subjectOf(eventId), findEvent(schema, eventId)];
  if (!event) return void (await cancelJobs(session, subject));
  const schedule = scheduleOf(schema, event);
  const isOn = schedule.kind === 'schedule' && schedule.isEnabled && !(await whyPaused(session, eventId));
  const timing = isOn && JSON.stringify([schedule.timing, calendarOf(schedule.timing, schema.calendar).timeZone]);
  const title = titleOf(event);
  let isPlanned = false;
  for (const job of (await unfinishedRuns(session, eventId)).filter(isTimed)) {
    if (job.id === jobsOfCall(session).running) continue;
    const isWaiting = job.state !== 'running';
    if (isWaiting && (job.payload as ScheduleRun).timing !== timing) {
      await cancelJobs(session, subject, { id: job.id });
      continue;
    }
    isPlanned = true;
    if (isWaiting && job.title !== title)
      await tx.execute(sql`UPDATE sys_jobs SET title = ${title} WHERE id = ${job.id}`);
  }
  if (!isOn) return;
  // A time's key is taken if it has had its run, as after a clock was set back.
  for (let dueAt = after; !isPlanned; ) {
    dueAt = nextTime(schedule.timing, schema.calendar, dueAt);
    const job = { kind: 'schedule', title, payload: { eventId, timing }, dueAt, subject };
    isPlanned = (await enqueue(session, { ...job, key: `${subject}:${dueAt.getTime()}` })) !== undefined;
  }
}

/** Plans every event, and ends the jobs of those that only `previous` has. */
export async function planSchedules(session: Session, previous = session.schema): Promise<void> {
  const events = [previous, session.schema].flatMap(({ domain }) => domain.model.all('scheduled event'));
  for (const id of new Set(events.map((event) => event.id))) await planSchedule(session, id);
}
