import { ModelwrightError } from '../../common/errors.js';
import { didYouMean } from '../../common/near-name.js';
import { listSome, quote } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import { calendarOf } from '../../mdl/schedules/next-time.js';
import type { Session } from '../../records/index.js';
import { optionalText } from '../../storage/database.js';
import { SCHEDULE_PAUSE } from '../../storage/schedule-pauses.js';
import { sql } from '../../storage/sql.js';
import { writeNote } from '../../workspace/notes.js';
import { enqueue } from '../enqueue.js';
import {
  findEvent,
  isTimed,
  planSchedule,
  type ScheduledEvent,
  scheduleOf,
  subjectOf,
  titleOf,
  unfinishedRuns,
  whyPaused,
} from './plan.js';

export type ScheduleAction = 'pause' | 'resume' | 'run';

export interface ScheduleStatus {
  readonly name: string;
  readonly state: 'on' | 'running' | 'paused' | 'not enabled' | 'broken';
  /** Why it is paused or broken. */
  readonly reason?: string;
  readonly timeZone?: string;
  readonly nextDue?: string;
  readonly lastRun?: { readonly job: string; readonly state: string; readonly endedAt: string };
}

const BY_OWNER = 'the owner paused it';

async function lastRunOf({ tx }: Session, eventId: string): Promise<ScheduleStatus['lastRun']> {
  const [[id, state, ended] = []] = await tx.query(sql`SELECT id, state, due_at FROM sys_jobs
    WHERE subject = ${subjectOf(eventId)} AND state IN ('done', 'failed') ORDER BY due_at DESC, id DESC LIMIT 1`);
  const job = optionalText(id);
  return job ? { job, state: String(state), endedAt: new Date(Number(ended)).toISOString() } : undefined;
}

async function statusOf(session: Session, event: ScheduledEvent): Promise<ScheduleStatus> {
  const [name, schedule] = [event.name.text, scheduleOf(session.schema, event)];
  if (schedule.kind === 'broken') return { name, state: 'broken', reason: schedule.reason };
  const runs = await unfinishedRuns(session, event.id);
  const reason = schedule.isEnabled ? await whyPaused(session, event.id) : undefined;
  const idle = !schedule.isEnabled ? 'not enabled' : reason ? 'paused' : 'on';
  return {
    name,
    state: runs.some(({ state }) => state === 'running') ? 'running' : idle,
    reason,
    timeZone: calendarOf(schedule.timing, session.schema.calendar).timeZone,
    nextDue: runs.find(({ state }) => state !== 'running')?.dueAt.toISOString(),
    lastRun: await lastRunOf(session, event.id),
  };
}

export async function listSchedules(session: Session): Promise<ScheduleStatus[]> {
  const all: ScheduleStatus[] = [];
  for (const event of session.schema.domain.model.all('scheduled event')) all.push(await statusOf(session, event));
  return all;
}

/** A reason of null ends the pause. The times that pass during a pause are dropped. */
async function setPause(session: Session, { id }: ScheduledEvent, reason: string | null): Promise<void> {
  await writeNote(session.tx, SCHEDULE_PAUSE + id, reason);
  await planSchedule(session, id);
}

async function runNow(session: Session, event: ScheduledEvent): Promise<void> {
  const isAskedFor = (await unfinishedRuns(session, event.id)).some((job) => !isTimed(job) && job.state !== 'running');
  const job = { kind: 'schedule', title: titleOf(event), payload: { eventId: event.id }, subject: subjectOf(event.id) };
  if (!isAskedFor) await enqueue(session, job);
}

function requireEvent({ domain: { model } }: Schema, name: string): ScheduledEvent {
  const event = model.find('scheduled event', name);
  if (event) return event;
  const names = model.all('scheduled event').map((one) => one.name.text);
  throw new ModelwrightError('NOT_FOUND', `There is no scheduled event ${quote(name)}.${didYouMean(name, names)}`);
}

/** A schedule runs with all rights, so only the owner controls one. */
export async function controlSchedule(session: Session, action: ScheduleAction, name: string): Promise<ScheduleStatus> {
  if (!session.permissions.isUnrestricted)
    throw new ModelwrightError('FORBIDDEN', "Only the workspace's owner can pause, resume or run a schedule.");
  const event = requireEvent(session.schema, name);
  const schedule = scheduleOf(session.schema, event);
  const refuse = (why: string): Error => new ModelwrightError('INVALID_ARGUMENT', `${event.name.text} ${why}`);
  if (action === 'pause') await setPause(session, event, BY_OWNER);
  else if (schedule.kind === 'broken') throw refuse(`cannot run. ${schedule.reason}`);
  else if (action === 'run') await runNow(session, event);
  else if (schedule.isEnabled) await setPause(session, event, null);
  else throw refuse('is not enabled. Give it Enabled: true in the model first.');
  return statusOf(session, event);
}

/** Names the schedules that are enabled and yet do not run, unless the owner wanted that. */
export async function scheduleNotices(session: Session): Promise<string[]> {
  const all = await listSchedules(session);
  const paused = all.filter(({ state, reason }) => state === 'paused' && reason !== BY_OWNER);
  const names = listSome(paused.map(({ name, reason }) => `${name} (${reason})`));
  return [
    ...(paused.length > 0 ? [`Paused: ${names}. To start one: modelwright schedules resume NAME`] : []),
    ...all.flatMap(({ name, state, reason }) =>
      state === 'broken' ? `The schedule ${name} cannot run. ${reason}` : [],
    ),
  ];
}

/** The events that are enabled in `next`, and were not before. */
export function startedEvents(previous: Schema, next: Schema): ScheduledEvent[] {
  const isEnabledIn = (schema: Schema, id: string): boolean => {
    const event = findEvent(schema, id);
    const schedule = event && scheduleOf(schema, event);
    return schedule?.kind === 'schedule' && schedule.isEnabled;
  };
  return next.domain.model
    .all('scheduled event')
    .filter(({ id }) => isEnabledIn(next, id) && !isEnabledIn(previous, id));
}

/** The application that it came from may still be running, so a new event must not do its work a second time. */
export async function pauseImported(session: Session, previous: Schema): Promise<void> {
  for (const event of startedEvents(previous, session.schema)) await setPause(session, event, 'it was imported');
}
