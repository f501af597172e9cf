import { ModelwrightError } from '../common/errors.js';
import { isCatchable, SYSTEM } from '../core/index.js';
import type { Run } from '../run/index.js';
import { queryNumber } from '../storage/database.js';
import { raw, type Sql, sql } from '../storage/sql.js';
import { asJob, completed, failed } from './attempt.js';
import { jobsOfCall } from './enqueue.js';
import { HoldJob, type JobHost, type JobKind } from './job.js';
import { restoreCaller } from './job-caller.js';
import { loadKind } from './kinds.js';
import { readJobs, type StoredJob } from './rows.js';

export interface JobFailure {
  readonly title: string;
  readonly error: ModelwrightError;
}

async function runOne(run: Run, kind: JobKind, job: StoredJob): Promise<ModelwrightError | undefined> {
  const end = (changes: Sql) => run.session.tx.execute(sql`UPDATE sys_jobs SET ${changes} WHERE id = ${job.id}`);
  const isUndone = (error: unknown): boolean => error instanceof HoldJob || isCatchable(error);
  try {
    const caller = await run.as(SYSTEM, ({ session }) => restoreCaller(session, job.caller));
    await run.savepoint(() => run.as(asJob(caller), (own) => kind.run(own, job)), isUndone);
    await end(completed(run.now(), null));
  } catch (error) {
    if (!isUndone(error)) throw error;
    if (!(error instanceof ModelwrightError)) return undefined;
    await end(failed(run.now(), error));
    await run.as(asJob(SYSTEM), async (own) => kind.onFailure?.(own, job, error));
    return error;
  }
  return undefined;
}

/**
 * Runs the due jobs that this run has added, and those that they add, inside its own transaction. It is for tests that
 * roll back. Each job gets one attempt, and jobs that only send are left waiting. Returns those that failed.
 */
export async function runJobsWithin(host: JobHost, run: Run): Promise<JobFailure[]> {
  const { tx } = run.session;
  const call = jobsOfCall(run.session);
  const [outer, tried, failures] = [call.running, new Set<string>(), [] as JobFailure[]];
  try {
    for (;;) {
      const ids = call.added.filter((id) => !tried.has(id));
      if (ids.length === 0) return failures;
      const [job] = await readJobs(
        tx,
        sql`${tx.dialect.isIn(raw('id'), 'text', ids)} AND state = 'waiting'
          AND due_at <= ${run.now().getTime()} ORDER BY due_at, id LIMIT 1`,
      );
      if (!job) return failures;
      tried.add(job.id);
      call.running = job.id;
      const kind = await loadKind(host, job.kind);
      const error = kind.onlySends ? undefined : await runOne(run, kind, { ...job, attempt: 1 });
      if (error) failures.push({ title: job.title, error });
    }
  } finally {
    call.running = outer;
  }
}

/** When the next of the jobs that this run has added falls due, after that time. Infinity if none does. */
export async function nextDueWithin({ session }: Run, after: Date): Promise<number> {
  const { tx } = session;
  const own = tx.dialect.isIn(raw('id'), 'text', jobsOfCall(session).added);
  const next = sql`SELECT coalesce(min(due_at), 0) FROM sys_jobs
    WHERE ${own} AND state = 'waiting' AND due_at > ${after.getTime()}`;
  return (await queryNumber(tx, next)) || Number.POSITIVE_INFINITY;
}
