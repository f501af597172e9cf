import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { ModelwrightError } from '../../common/errors.js';
import { lingering } from '../failures.js';
import { raw, sql } from '../sql.js';
import { translate } from './errors.js';
import { Pool } from './pool.js';
import { beginnings } from './settings.js';
import { survey } from './survey.js';
import { readUrl } from './url.js';

const [OLDER_WAIT_MS, POLL_MS] = [30_000, 50];

/** Other programs' tables in the schema are left alone. */
const OWN_TABLES = raw(`SELECT relname::text FROM pg_class WHERE relkind = 'r' AND pg_table_is_visible(oid)
  AND (starts_with(relname, 'sys_') OR relname IN (SELECT name FROM sys_storage WHERE kind IN ('table', 'links')))`);

/** A rewrite keeps every row that a transaction from before the purge could still see. */
async function outlastOlderTransactions(pool: Pool, begin: string): Promise<void> {
  const [[next] = []] = await pool.runAlone(begin, raw('SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text'));
  const older = sql`SELECT 1 FROM pg_stat_activity WHERE backend_type IS DISTINCT FROM 'autovacuum worker'
    AND datname = current_database() AND age(backend_xmin) > age(${String(next)}::xid)`;
  for (const end = Date.now() + OLDER_WAIT_MS; (await pool.runAlone(begin, older)).length > 0; await sleep(POLL_MS)) {
    if (Date.now() > end) throw lingering('a transaction that began before it is still open.');
  }
}

/** Writes the tables anew, because dropped columns and old rows stay in their files, and samples in their statistics. */
export async function compactPostgres(url: string): Promise<void> {
  const address = readUrl(url);
  const pool = new Pool(address, { max: 1 });
  try {
    const { schema, settings } = await pool.use((client) => survey(client, address));
    const { read } = beginnings(schema, settings);
    await outlastOlderTransactions(pool, read);
    for (const [table] of await pool.runAlone(read, OWN_TABLES)) {
      const name = [schema, String(table)].map(pg.escapeIdentifier).join('.');
      await pool
        .use((client) => client.send(`VACUUM (FULL, ANALYZE) ${name}`))
        .catch((cause: unknown) => {
          const error = translate(cause);
          throw error instanceof ModelwrightError ? lingering(error.message, error) : error;
        });
    }
  } finally {
    await pool.close();
  }
}
