import { randomUUID } from 'node:crypto';
import { jobListeners } from '../common/jobs.js';
import { overLimit } from '../common/limits.js';
import { memoizeByObject } from '../common/memoize.js';
import { accountOf, type Schema, unsupported } from '../core/index.js';
import type { Session } from '../records/index.js';
import { queryNumber } from '../storage/database.js';
import { and, sql, TRUE } from '../storage/sql.js';
import type { RetryPolicy } from './job.js';
import { storeCaller } from './job-caller.js';
import { JOB_LIMITS } from './limits.js';
import { cancelled, storable, storedQueue, UNFINISHED } from './rows.js';

export interface NewJob {
  /** Its name in `app/open.ts`. */
  readonly kind: string;
  /** Administrators and the log see it, so it names elements and ids, and holds no value of a record. */
  readonly title: string;
  /** JSON. It names elements of the model by id, and holds no secret. Only the owner sees it. It goes once the job is done. */
  readonly payload: unknown;
  /** The default is now. */
  readonly dueAt?: Date;
  /** One of several queues of its kind. `JobKind.queue` gives its parallelism. */
  readonly queue?: string;
  /** What it belongs to, such as `workflow:12`. Jobs of one subject run one at a time, whatever their kinds. */
  readonly subject?: string;
  /** No second job with this key is added while the first is kept, even if that has ended, unless it was cancelled. */
  readonly key?: string;
  /** The default is the system. `caller` is the session's, with the rights that it has when the job runs. */
  readonly runAs?: 'system' | 'caller';
  /** In place of its kind's. */
  readonly retry?: RetryPolicy;
}

/** The jobs that one outermost call has added, and the job that it is itself, if any. */
const byCall = memoizeByObject((_: object): { added: string[]; running?: string } => ({ added: [] }));
export const jobsOfCall = ({ auditCall }: Session) => byCall(auditCall);

function tellListeners(): void {
  for (const listener of jobListeners) listener();
}

export const wakeAfterCommit = ({ tx }: Session): Promise<void> => tx.afterCommit(tellListeners);

const last = { time: 0, count: 0 };

/** Made without the database, so writers share no counter. A process's ids sort in the order in which it made them. */
function newId(): string {
  const time = Math.max(Date.now(), last.time);
  last.count = time === last.time ? last.count + 1 : 0;
  last.time = time;
  return `job_${time.toString(36)}${last.count.toString(36).padStart(3, '0')}${randomUUID().slice(-8)}`;
}

const COUNT_EVERY = 1000;
const addedSinceCount = memoizeByObject((_: Schema) => new Map<string, number>());

/** It counts seldom, because that takes time, and on PostgreSQL conflicts with the account's other writers. */
async function assertRoomFor({ tx, schema }: Session, account: string): Promise<void> {
  const counts = addedSinceCount(schema);
  const added = (counts.get(account) ?? 0) + 1;
  counts.set(account, added);
  if (added < COUNT_EVERY) return;
  if ((await queryNumber(tx, sql`SELECT count(*) FROM sys_jobs WHERE account = ${account}`)) >= JOB_LIMITS.perUser)
    throw overLimit('You have too many jobs waiting', JOB_LIMITS.perUser, 'Try again when some have run.');
  counts.delete(account);
}

function payloadText(payload: unknown): string {
  const text = JSON.stringify(payload ?? null);
  if (text.length <= JOB_LIMITS.payloadCharacters) return text;
  const hint = 'Store the data in a record, and pass that.';
  throw overLimit('The data of a job has too many characters', JOB_LIMITS.payloadCharacters, hint);
}

/** Adds a job in the session's transaction, and returns its id. Undefined if its key is taken. */
export async function enqueue(session: Session, job: NewJob): Promise<string | undefined> {
  const { tx, caller, now } = session;
  if (session.auditCall.isDataStep) {
    const hint = 'A revert could not take it back. Commit without events, or run the microflow after the change.';
    throw unsupported(`A data step cannot leave work for later: ${job.title}.`, hint);
  }
  const { added } = jobsOfCall(session);
  if (added.length >= JOB_LIMITS.perCall)
    throw overLimit('The call adds too many jobs', JOB_LIMITS.perCall, 'Let each job do more, or add the next ones.');
  const account = caller.kind === 'owner' || caller.kind === 'system' ? null : accountOf(caller);
  const id = newId();
  const insert = sql`INSERT INTO sys_jobs (id, state, kind, queue, due_at, created_at, subject, unique_key, account,
      attempts, interruptions, title, caller, retry, payload)
    VALUES (${id}, 'waiting', ${job.kind}, ${storedQueue(job.kind, job.queue)}, ${(job.dueAt ?? now).getTime()},
      ${now.getTime()}, ${job.subject ?? null}, ${job.key ?? null}, ${account}, 0, 0,
      ${storable(job.title, JOB_LIMITS.titleCharacters)}, ${job.runAs === 'caller' ? storeCaller(caller) : null},
      ${job.retry ? JSON.stringify(job.retry) : null}, ${payloadText(job.payload)})`;
  if (job.key === undefined) await tx.execute(insert, 'no rows');
  else if ((await tx.execute(sql`${insert} ON CONFLICT DO NOTHING RETURNING id`)).length === 0) return undefined;
  if (account !== null) await assertRoomFor(session, account);
  added.push(id);
  await wakeAfterCommit(session);
  return id;
}

/** For a job of this same transaction. False if a rollback has taken it back. */
export async function replacePayload({ tx }: Session, id: string, payload: unknown): Promise<boolean> {
  const change = sql`UPDATE sys_jobs SET payload = ${payloadText(payload)} WHERE id = ${id} RETURNING id`;
  return (await tx.execute(change)).length > 0;
}

/**
 * Cancels the subject's jobs that have not ended, or only those with this kind, key or id, and returns how many. One
 * that is running commits nothing. The job that calls this is spared. No hook is called.
 */
export async function cancelJobs(
  session: Session,
  subject: string,
  only: { readonly kind?: string; readonly key?: string; readonly id?: string } = {},
): Promise<number> {
  const which = and([
    sql`subject = ${subject} AND ${UNFINISHED} AND id <> ${jobsOfCall(session).running ?? ''}`,
    only.kind === undefined ? TRUE : sql`kind = ${only.kind}`,
    only.key === undefined ? TRUE : sql`unique_key = ${only.key}`,
    only.id === undefined ? TRUE : sql`id = ${only.id}`,
  ]);
  const change = sql`UPDATE sys_jobs SET ${cancelled(session.now)} WHERE ${which} RETURNING id`;
  return (await session.tx.execute(change)).length;
}
