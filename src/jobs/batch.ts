// On SQLite a small job costs less than the syncs of its claim and its commit. So a queue whose jobs have proved small
// runs the next ones in one transaction. That holds the write lock, so they need no claim, and each sees the one before.

import { SYSTEM } from '../core/index.js';
import type { Session } from '../records/index.js';
import type { Run, RunOptions } from '../run/index.js';
import { sql } from '../storage/sql.js';
import { Conflict } from '../storage/transaction.js';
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

class NeedsAttempt extends Error {}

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
  const options: RunOptions = {
    signal: stop.signal,
    async beforeActingOutside() {
      stop.abort();
      throw new NeedsAttempt();
    },
  };

  async function perform(run: Run, job: StoredJob): Promise<void> {
    const { session } = run;
    jobsOfCall(session).running = job.id;
    await kind.run(run, { ...job, attempt: 1 });
    const changes = sql`${completed(run.now(), session.auditCall.id)}, attempts = 1`;
    await session.tx.execute(sql`UPDATE sys_jobs SET ${changes} WHERE id = ${job.id}`);
  }

  return host.batch({ ...asJob(SYSTEM), signal: () => stop.signal }, async (session, inBatch) => {
    const closes = performance.now() + JOB_LIMITS.batchMs;
    const timer = setTimeout(() => stop.abort(), JOB_LIMITS.batchMs + JOB_LIMITS.smallJobMs);
    let done = 0;
    try {
      for await (const job of dueJobs(host, session, wanted)) {
        // One that has been tried before may be what killed the server, and only a claim counts that.
        if (job.attempt > 0) throw new NeedsAttempt();
        const caller = job.caller === undefined ? SYSTEM : await restoreCaller(session, job.caller);
        await inBatch(asJob(caller), options, (run) => perform(run, job));
        done++;
        if (performance.now() > closes) break;
      }
      return { done, isStuck: false };
    } catch (error) {
      if (error instanceof Conflict) throw error;
      // The job's own attempt meets the error again, and deals with it.
      return { done, isStuck: true };
    } finally {
      clearTimeout(timer);
    }
  });
}
