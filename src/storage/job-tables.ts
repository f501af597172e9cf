import { type Connection, type Database, runAll } from './database.js';
import { raw } from './sql.js';
import { table } from './table-definition.js';
import { type Transaction, transact } from './transaction.js';

const JOBS = table('sys_jobs', ['id'], {
  id: 'text',
  state: 'text',
  kind: 'text',
  // The kind, and after a slash the queue within it, if the job names one.
  queue: 'text',
  // Once the job has ended, this is when it did.
  due_at: 'long',
  created_at: 'long',
  subject: 'text',
  unique_key: 'text',
  // The user or the guests whose limit it counts towards, until it ends.
  account: 'text',
  attempts: 'integer',
  interruptions: 'integer',
  // The worker, and after a slash the number of its claim.
  lease: 'text',
  call_id: 'text',
  title: 'text',
  caller: 'text',
  retry: 'text',
  error: 'text',
  payload: 'text',
});

/** A worker renews this one row, and not its jobs' rows, which their own transactions write. */
const WORKERS = table('sys_job_workers', ['id'], { id: 'text', expires_at: 'long' });

export function createJobTables(tx: Connection): Promise<void> {
  return runAll(tx, [
    ...tx.dialect.createTables([JOBS, WORKERS]),
    raw('CREATE INDEX sys_jobs_by_time ON sys_jobs (state, due_at)'),
    raw("CREATE INDEX sys_jobs_by_queue ON sys_jobs (state, queue, due_at, id) WHERE state = 'waiting'"),
    raw('CREATE INDEX sys_jobs_by_subject ON sys_jobs (subject, state) WHERE subject IS NOT NULL'),
    raw('CREATE INDEX sys_jobs_by_account ON sys_jobs (account) WHERE account IS NOT NULL'),
    raw('CREATE UNIQUE INDEX sys_jobs_by_key ON sys_jobs (unique_key) WHERE unique_key IS NOT NULL'),
  ]);
}

/** Jobs wait for the write lock and for connections as one user, so a backlog delays no caller by more than a turn. */
export const JOBS_ACCOUNT = 'jobs';

/** The timeout frees the lock from a worker that froze or lost its network. */
const CLAIM_LOCK = raw(`SELECT set_config('idle_in_transaction_session_timeout', '10000', true),
  pg_advisory_xact_lock('sys_jobs'::regclass::oid::int, 1)`);

/** Workers claim one after another, so each sees what the others run. No caller waits for this, or conflicts with it. */
export function whileClaiming<T>(database: Database, work: (tx: Transaction) => Promise<T>): Promise<T> {
  return transact(database, { mode: 'write', isApart: true, user: JOBS_ACCOUNT }, async (tx) => {
    await runAll(tx, tx.dialect.byEngine({ sqlite: [], postgres: [CLAIM_LOCK] }));
    return work(tx);
  });
}
