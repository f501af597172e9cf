import { type Connection, type Database, optionalText, queryNumber } from '../storage/database.js';
import { whileClaiming } from '../storage/job-tables.js';
import { raw, sql } from '../storage/sql.js';
import { JOB_COLUMNS, readJobs, type StoredJob, toJob } from './rows.js';
import { isKnownDead } from './worker-id.js';

const POLL = raw(`SELECT last_change, (SELECT min(due_at) FROM sys_jobs WHERE state = 'waiting'),
  (SELECT min(due_at) FROM sys_jobs WHERE state = 'running') FROM sys_workspace`);

/** All that an idle worker asks. */
export async function poll(database: Database): Promise<{ version: number; firstDue: number; anyRuns: boolean }> {
  const [[version, firstDue, running] = []] = await database.query(POLL);
  return { version: Number(version), firstDue: Number(firstDue ?? Infinity), anyRuns: running !== null };
}

export const hasDueJobs = async (database: Database, now: Date): Promise<boolean> =>
  (await poll(database)).firstDue <= now.getTime();

/** When the first job of each queue is due. It skips from queue to queue in the index, so a backlog costs nothing. */
export async function readQueueHeads(tx: Connection): Promise<Map<string, number>> {
  const heads = new Map<string, number>();
  for (let after = ''; ; ) {
    const [row] = await tx.query(sql`SELECT queue, due_at FROM sys_jobs WHERE state = 'waiting' AND queue > ${after}
      ORDER BY queue, due_at LIMIT 1`);
    if (!row) return heads;
    after = String(row[0]);
    heads.set(after, Number(row[1]));
  }
}

export interface Wanted {
  readonly queue: string;
  readonly count: number;
  /** The most that all servers may run of it. */
  readonly clusterLimit?: number;
}

/** Leases go by the database's clock, as the application's may stand still, and those of the servers may differ. */
export async function renewLease(tx: Connection, worker: string, leaseMs: number): Promise<void> {
  await tx.execute(sql`INSERT INTO sys_job_workers (id, expires_at) VALUES (${worker}, ${tx.dialect.clockMs()} + ${leaseMs})
    ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`);
}

/** The ids of the first due jobs of a queue that may start, at most one for each subject. */
export async function findStartable(tx: Connection, wanted: Wanted, now: number, lock = raw('')): Promise<string[]> {
  const { queue, count, clusterLimit } = wanted;
  const running = sql`SELECT count(*) FROM sys_jobs WHERE state = 'running' AND queue = ${queue}`;
  const room = clusterLimit === undefined ? count : Math.min(count, clusterLimit - (await queryNumber(tx, running)));
  if (room <= 0) return [];
  const rows = await tx.query(sql`SELECT id, subject FROM sys_jobs
    WHERE state = 'waiting' AND queue = ${queue} AND due_at <= ${now} AND (subject IS NULL
      OR subject NOT IN (SELECT subject FROM sys_jobs WHERE state = 'running' AND subject IS NOT NULL))
    ORDER BY due_at, id LIMIT ${raw(room)} ${lock}`);
  const subjects = rows.map(([id, subject]) => optionalText(subject) ?? String(id));
  return rows.filter((_, at) => subjects.indexOf(subjects[at] ?? '') === at).map(([id]) => String(id));
}

/** Takes due jobs for a worker, in one commit. That counts their attempt, so even one that kills the process is counted. */
export function claim(
  database: Database,
  wanted: readonly Wanted[],
  holder: { readonly worker: string; readonly lease: string; readonly leaseMs: number },
  now: number,
): Promise<StoredJob[]> {
  return whileClaiming(database, async (tx) => {
    const jobs: StoredJob[] = [];
    for (const one of wanted) {
      const ids = await findStartable(tx, one, now, tx.dialect.skipLocked);
      if (ids.length === 0) continue;
      const rows = await tx.execute(sql`UPDATE sys_jobs SET state = 'running', lease = ${holder.lease},
        attempts = attempts + 1 WHERE ${tx.dialect.isIn(raw('id'), 'text', ids)} RETURNING ${JOB_COLUMNS}`);
      jobs.push(...rows.map(toJob).sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id)));
    }
    if (jobs.length > 0) await renewLease(tx, holder.worker, holder.leaseMs);
    return jobs;
  });
}

/** The running jobs of other workers that have died or whose lease has run out, and those of this worker that it does not know of. */
export async function findAbandoned(
  database: Database,
  worker: string,
  known: ReadonlySet<string>,
): Promise<StoredJob[]> {
  const rows = await database.query(sql`SELECT id, lease FROM sys_jobs WHERE state = 'running'`);
  const live = (
    await database.query(sql`SELECT id FROM sys_job_workers WHERE expires_at > ${database.dialect.clockMs()}`)
  ).flat();
  const abandoned = rows.filter(([id, lease]) => {
    const holder = String(lease).split('/')[0] ?? '';
    return holder === worker ? !known.has(String(id)) : !live.includes(holder) || isKnownDead(holder, worker);
  });
  const jobs = abandoned.map(([id, lease]) => readJobs(database, sql`id = ${String(id)} AND lease = ${String(lease)}`));
  return (await Promise.all(jobs)).flat();
}
