import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from '../sql.js';
import { Pool } from './pool.js';
import type { Address } from './url.js';

const PATIENCE_MS = 10_000;
/** A session that is idle after this long never got its COMMIT. It would hold its locks until the server noticed the cut. */
const ABANDONED_AFTER_MS = 1000;
const LONGEST_PAUSE_MS = 250;

/** The times are by the server's clock. */
export interface TransactionId {
  readonly id: string;
  readonly startedAt: string;
  readonly serverStartedAt: string;
}

export type Outcome = 'committed' | 'aborted' | 'unknown';

/** Undefined while the outcome is still unknown. */
async function ask(
  pool: Pool,
  begin: string,
  transaction: TransactionId,
  isAbandoned: boolean,
): Promise<Outcome | undefined> {
  const { id, startedAt, serverStartedAt } = transaction;
  // After a crash, which resets the statistics, or on another server, the id may be another transaction's or none's.
  const [[isStandby, status] = []] = await pool.runAlone(
    begin,
    sql`SELECT pg_is_in_recovery(), CASE
      WHEN pg_postmaster_start_time() <> ${serverStartedAt}::timestamptz OR stats_reset > ${startedAt}::timestamptz
      THEN 'unknown' ELSE pg_xact_status(${id}::xid8) END FROM pg_stat_bgwriter`,
  );
  if (isStandby) return undefined;
  if (status === 'committed' || status === 'aborted' || status === 'unknown') return status;
  if (isAbandoned) {
    await pool.runAlone(
      begin,
      sql`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE backend_xid = ${id}::xid8::xid AND state = 'idle in transaction'`,
    );
  }
  return undefined;
}

/** Finds out what became of a transaction whose COMMIT got no answer. `begin` starts a transaction that reads. */
export async function findOutcome(address: Address, begin: string, transaction: TransactionId): Promise<Outcome> {
  // Whatever cut one connection may have cut the idle ones too, without a word.
  const pool = new Pool(address, { max: 1, query_timeout: PATIENCE_MS });
  const started = Date.now();
  const late = sleep<Outcome>(PATIENCE_MS, 'unknown', { ref: false });
  try {
    for (let pause = 2; Date.now() - started < PATIENCE_MS; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const asking = ask(pool, begin, transaction, Date.now() - started > ABANDONED_AFTER_MS).catch(() => undefined);
      const outcome = await Promise.race([asking, late]);
      if (outcome) return outcome;
      await sleep(pause);
    }
    return 'unknown';
  } finally {
    // This waits for a question that is still open, which the caller need not.
    void pool.close();
  }
}
