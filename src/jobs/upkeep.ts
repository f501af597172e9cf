import type { Connection, Database } from '../storage/database.js';
import { raw, type Sql, sql } from '../storage/sql.js';
import { JOB_LIMITS } from './limits.js';

const AT_ONCE = 500;

/** Changes a part of the rows, so that the write lock is held briefly. True if there may be more. */
async function changeSome(database: Database, change: Sql, where: Sql): Promise<boolean> {
  const some = sql`SELECT id FROM sys_jobs WHERE ${where}`;
  if ((await database.query(sql`${some} LIMIT 1`)).length === 0) return false;
  const rows = await database.execute(
    sql`${change} WHERE id IN (${some} LIMIT ${raw(AT_ONCE)} ${database.dialect.skipLocked}) RETURNING id`,
  );
  return rows.length === AT_ONCE;
}

/** Deletes some of the jobs that ended long ago. True if there may be more. */
export async function pruneJobs(database: Database, now: number): Promise<boolean> {
  const { keepDoneMs, keepFailedMs } = JOB_LIMITS;
  for (const [state, ms] of Object.entries({ done: keepDoneMs, cancelled: keepDoneMs, failed: keepFailedMs }))
    if (await changeSome(database, raw('DELETE FROM sys_jobs'), sql`state = ${state} AND due_at < ${now - ms}`))
      return true;
  const gone = sql`FROM sys_job_workers WHERE expires_at < ${database.dialect.clockMs()}`;
  if ((await database.query(sql`SELECT 1 ${gone} LIMIT 1`)).length > 0) await database.execute(sql`DELETE ${gone}`);
  return false;
}

export async function releaseHeldJobs(database: Database): Promise<void> {
  while (await changeSome(database, raw("UPDATE sys_jobs SET state = 'waiting'"), raw("state = 'held'")));
}

/** Their data and errors may hold values of records. Returns how many there were. */
export async function purgeFailedJobs(tx: Connection): Promise<number> {
  await tx.execute(raw("UPDATE sys_jobs SET error = NULL WHERE state = 'cancelled' AND error IS NOT NULL"));
  return (await tx.execute(raw("DELETE FROM sys_jobs WHERE state = 'failed' RETURNING id"))).length;
}
