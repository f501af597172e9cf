import type { Database } from './database.js';
import { isPostgres } from './dialect.js';
import { sql } from './sql.js';

/** One client's calls in a window of time, which starts with the first of them. */
export interface Usage {
  used: number;
  endsAt: number;
}

/** Whether servers count calls together. On SQLite each call would wait for the one writer. */
export const sharesUsage = ({ dialect }: Database): boolean => isPostgres(dialect);

/** Adds to the count that all servers of the database share. One statement, so it needs no transaction. */
export async function addSharedUsage(
  database: Database,
  client: string,
  calls: number,
  now: number,
  windowMs: number,
): Promise<Usage> {
  const { param } = database.dialect;
  const hasEnded = sql`held.ends_at <= ${param('long', String(now))}`;
  const [[used, endsAt] = []] = await database.execute(sql`INSERT INTO sys_rate_limits AS held (client, used, ends_at)
    VALUES (${client}, ${param('integer', calls)}, ${param('long', String(now + windowMs))}) ON CONFLICT (client) DO UPDATE SET
      used = excluded.used + CASE WHEN ${hasEnded} THEN 0 ELSE held.used END,
      ends_at = CASE WHEN ${hasEnded} THEN excluded.ends_at ELSE held.ends_at END
    RETURNING used, ends_at`);
  return { used: Number(used), endsAt: Number(endsAt) };
}

export async function forgetEndedUsage(database: Database, now: number): Promise<void> {
  await database.execute(
    sql`DELETE FROM sys_rate_limits WHERE ends_at <= ${database.dialect.param('long', String(now))}`,
  );
}
