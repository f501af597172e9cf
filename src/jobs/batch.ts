// On SQLite a small job costs less than the syncs of its claim and its commit. So a queue whose jobs have proved small
// runs the next ones in one transaction. That holds the write lock, so they need no claim, and each sees the one before.

import { SYSTEM } from '../core/index.js';
import type { Session } from '../records/index.js';
import type { InBatch, Run } from '../run/index.js';
import { sql } from '../storage/sql.js';
import { asJob, completed } from './attempt.js';
import { findStartable, type Wanted } from './claim.js';
import { jobsOfCall } from './enqueue.js';
import type { JobHost, JobKind } from './job.js';
import { restoreCaller } from './job-caller.js';
import { JOB_LIMITS } from './limits.js';
import { readJobs, type StoredJob } from './rows.js';

const FETCHED = 16;

export interface BatchResult {
  readonly done: number;
  /** The next job is untouched, and needs an attempt of its own: it is slow, sends something, or fails. */
  readonly isStuck: boolean;
}

/** Each is read at its turn, because an earlier one may have cancelled it. */
async function* dueJobs({ settings }: JobHost, { tx }: Session, wanted: Wanted): AsyncGenerator<StoredJob> {
  for (;;) {
    const ids = await findStartable(tx, { ...wanted, count: FETCHED }, settings.now().getTime());
    if (ids.length === 0) return;
    for (const id of ids) yield* await readJobs(tx, sql`id = ${id} AND state = 'waiting'`);
  }
}

/** Runs a queue's due jobs in their order, for a moment. */
export function runBatch(host: JobHost, kind: JobKind, wanted: Wanted): Promise<BatchResult> {
  const stop = new AbortController();

  async function beforeActingOutside(): Promise<void> {
    // This ends the job even if it catches the error.
    stop.abort();
    throw stop.signal.reason;
  }

  async function perform(run: Run, job: StoredJob): Promise<void> {
    const { session } = run;
    jobsOfCall(session).running = job.id;
    await kind.run(run, { ...job, attempt: 1 });
    const changes = sql`${completed(run.now(), session.auditCall.id)}, attempts = 1`;
    await session.tx.execute(sql`UPDATE sys_jobs SET ${changes} WHERE id = ${job.id}`);
  }

  /** Whatever goes wrong here, the job's own attempt meets again and deals with. */
  async function tryJob(session: Session, inBatch: InBatch, job: StoredJob): Promise<boolean> {
    // One that has been tried before may be what killed the server, and only a claim counts that.
    if (job.attempt > 0) return false;
    const caller = job.caller === undefined ? SYSTEM : await restoreCaller(session, job.caller).catch(() => undefined);
    return caller !== undefined && inBatch(asJob(caller), { beforeActingOutside }, (run) => perform(run, job));
  }

  return host.batch(asJob(SYSTEM), stop.signal, async (session, inBatch) => {
    const closes = performance.now() + JOB_LIMITS.batchMs;
    const timer = setTimeout(() => stop.abort(), JOB_LIMITS.batchMs + JOB_LIMITS.smallJobMs);
    let done = 0;
    try {
      for await (const job of dueJobs(host, session, wanted)) {
        if (!(await tryJob(session, inBatch, job))) return { done, isStuck: true };
        done++;
        if (performance.now() > closes) break;
      }
      return { done, isStuck: false };
    } finally {
      clearTimeout(timer);
    }
  });
}
