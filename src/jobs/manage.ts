import { ModelwrightError } from '../common/errors.js';
import type { JobState } from '../common/jobs.js';
import { type Caller, SYSTEM, userIdOf } from '../core/index.js';
import type { Session } from '../records/index.js';
import type { Run } from '../run/index.js';
import { queryColumn } from '../storage/database.js';
import { sql } from '../storage/sql.js';
import { asJob } from './attempt.js';
import { wakeAfterCommit } from './enqueue.js';
import type { JobHost } from './job.js';
import { readCaller } from './job-caller.js';
import { loadKind } from './kinds.js';
import { findQueues, inQueue, noSuchJob } from './list.js';
import { ALL_QUEUES, readPauses, setPause } from './pause.js';
import { cancelled, readJobs, type StoredJob } from './rows.js';

async function requireJob({ session }: Run, id: string): Promise<StoredJob> {
  const [job] = await readJobs(session.tx, sql`id = ${id.replaceAll('\0', ' ')}`);
  if (job) return job;
  throw noSuchJob(id);
}

export async function idsOfJobs(host: JobHost, session: Session, state: JobState, queue?: string): Promise<string[]> {
  const which = await inQueue(host, session, queue);
  return queryColumn(session.tx, sql`SELECT id FROM sys_jobs WHERE state = ${state} AND ${which} ORDER BY id`);
}

/** A failed job gets all its attempts again. One that is held, or waits for its next attempt, is due at once. */
export async function retryJob(host: JobHost, caller: Caller, id: string): Promise<void> {
  await host.run(caller, { offline: true }, async (run) => {
    const [job, { session }] = [await requireJob(run, id), run];
    const runsAs = readCaller(job.caller);
    if (!session.permissions.isUnrestricted && runsAs.kind !== 'system' && runsAs.userId !== userIdOf(caller))
      throw new ModelwrightError('FORBIDDEN', "Only the owner may retry a job that runs with another's rights.");
    const hasFailed = job.state === 'failed';
    if (!hasFailed && job.state !== 'held' && !(job.state === 'waiting' && job.attempt > 0))
      throw new ModelwrightError('CONFLICT', `The job ${id} has not failed: it is ${job.state}.`);
    const afresh = hasFailed ? sql`, attempts = 0, interruptions = 0` : sql``;
    // A worker may have taken it meanwhile.
    await session.tx.execute(sql`UPDATE sys_jobs SET state = 'waiting', due_at = ${run.now().getTime()} ${afresh}
      WHERE id = ${id} AND state = ${job.state}`);
    const kind = await loadKind(host, job.kind);
    if (hasFailed) await run.as(asJob(SYSTEM), async (own) => kind.onRetry?.(own, job));
    await wakeAfterCommit(session);
  });
}

/** For the owner. A failed job that is cancelled no longer asks for attention. */
export async function cancelJob(host: JobHost, caller: Caller, id: string): Promise<void> {
  await host.run(caller, { offline: true }, async (run) => {
    const job = await requireJob(run, id);
    if (job.state === 'done' || job.state === 'cancelled')
      throw new ModelwrightError('CONFLICT', `The job ${id} is ${job.state} already.`);
    await run.session.tx.execute(sql`UPDATE sys_jobs SET ${cancelled(run.now())} WHERE id = ${id}`);
    if (job.state === 'failed') return;
    const [kind, error] = [await loadKind(host, job.kind), new ModelwrightError('CANCELLED', 'Its job was cancelled.')];
    await run.as(asJob(SYSTEM), async (own) => kind.onFailure?.(own, job, error));
  });
}

/** Jobs that are running go on to their end. */
export async function pauseJobs(host: JobHost, session: Session, queue?: string): Promise<void> {
  const reason = `${session.caller.name} paused them at ${session.now.toISOString()}`;
  for (const stored of queue === undefined ? [ALL_QUEUES] : await findQueues(host, session, queue))
    await setPause(session.tx, stored, reason);
}

/** Without a queue it ends the pause of the whole workspace, and those of single queues stay. False if there was none. */
export async function resumeJobs(host: JobHost, session: Session, queue?: string): Promise<boolean> {
  const pauses = await readPauses(session.tx);
  const named = queue === undefined ? [ALL_QUEUES] : await findQueues(host, session, queue);
  for (const stored of named) await setPause(session.tx, stored, null);
  await wakeAfterCommit(session);
  return named.some((stored) => pauses.has(stored));
}
