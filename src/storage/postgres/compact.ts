import { setTimeout as sleep } from 'node:timers/promises';
import { ModelwrightError } from '../../common/errors.js';
import { raw, sql } from '../sql.js';
import { translate } from './errors.js';
import { Pool } from './pool.js';
import { readServerState } from './server-state.js';
import { beginnings } from './settings.js';
import { readUrl } from './url.js';

const [OLDER_WAIT_MS, POLL_MS] = [30_000, 50];

/** Selects our tables with their primary keys. Other programs' tables in the schema are left alone. */
const OWN_TABLES =
  raw(`SELECT indrelid::regclass::text, (SELECT quote_ident(relname) FROM pg_class WHERE oid = indexrelid)
  FROM pg_class JOIN pg_index ON indrelid = oid AND indisprimary WHERE pg_table_is_visible(oid)
  AND (starts_with(relname, 'sys_') OR relname IN (SELECT name FROM sys_storage WHERE kind IN ('table', 'links')))`);

/** A rewrite keeps every row that a transaction from before the purge could still see. */
async function outlastOlderTransactions(pool: Pool, begin: string): Promise<void> {
  const [[next] = []] = await pool.runAlone(begin, raw('SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text'));
  const older = sql`SELECT 1 FROM pg_stat_activity WHERE backend_type IS DISTINCT FROM 'autovacuum worker'
    AND datname = current_database() AND age(backend_xmin) > age(${String(next)}::xid)`;
  for (const end = Date.now() + OLDER_WAIT_MS; (await pool.runAlone(begin, older)).length > 0; await sleep(POLL_MS)) {
    if (Date.now() > end) throw new ModelwrightError('BUSY', 'An older transaction is still open.');
  }
}

/** Writes the tables anew, because dropped columns and old rows stay in their files, and samples in their statistics. */
export async function compactPostgres(url: string): Promise<void> {
  const address = readUrl(url);
  const pool = new Pool(address, { max: 1 });
  try {
    const { schema, settings } = await pool.use((client) => readServerState(client, address));
    const { read, setup } = beginnings(schema, settings);
    await outlastOlderTransactions(pool, read);
    for (const [table, key] of await pool.runAlone(read, OWN_TABLES)) {
      // VACUUM FULL would skip another role's table without an error, and cannot run in a transaction with our settings.
      const rewrite = `CLUSTER ${table} USING ${key}; ALTER TABLE ${table} SET WITHOUT CLUSTER; ANALYZE ${table};`;
      await pool.use((client) => client.send(`${setup} ${rewrite} COMMIT`));
    }
  } catch (error) {
    throw translate(error);
  } finally {
    await pool.close();
  }
}
