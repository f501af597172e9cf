import { setTimeout as sleep } from 'node:timers/promises';
import { and, raw, sql, TRUE } from '../storage/sql.js';
import type { JobHost } from './job.js';
import { ALL_QUEUES, readPauses } from './pause.js';
import { hasWorker } from './worker.js';

const LONGEST_NAP_MS = 50;

/**
 * Waits briefly until no job of these kinds, or of this subject, is due or running. It returns at once if this process
 * has no worker. The result says whether none is left. Call it outside any transaction.
 */
export async function settleJobs(
  host: JobHost,
  { kinds, subject }: { readonly kinds?: readonly string[]; readonly subject?: string },
  mostMs = 1000,
): Promise<boolean> {
  const { database, settings } = host;
  const which = and([
    raw("state IN ('waiting', 'running')"),
    kinds ? database.dialect.isIn(raw('kind'), 'text', kinds) : TRUE,
    subject === undefined ? TRUE : sql`subject = ${subject}`,
  ]);
  const ends = performance.now() + mostMs;
  for (let nap = 2; ; nap = Math.min(2 * nap, LONGEST_NAP_MS)) {
    const due = sql`SELECT 1 FROM sys_jobs WHERE ${which} AND due_at <= ${settings.now().getTime()} LIMIT 1`;
    if ((await database.query(due)).length === 0) return true;
    if (!hasWorker(host) || performance.now() >= ends || (await readPauses(database)).has(ALL_QUEUES)) return false;
    await sleep(nap);
  }
}
