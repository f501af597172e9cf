import type { JobState } from '../common/jobs.js';
import { type Connection, optionalText } from '../storage/database.js';
import { type Cell, raw, type Sql, sql } from '../storage/sql.js';
import type { Job, RetryPolicy } from './job.js';

export interface StoredJob extends Job {
  readonly state: JobState;
  readonly interruptions: number;
  readonly lease?: string;
  /** Absent for the system. */
  readonly caller?: string;
  readonly retry?: RetryPolicy;
}

export const UNFINISHED = raw("state IN ('waiting', 'running', 'held')");

export const JOB_COLUMNS = raw(
  'id, state, queue, due_at, created_at, subject, attempts, interruptions, lease, title, caller, retry, payload',
);

export const storedQueue = (kind: string, queue: string | undefined): string => (queue ? `${kind}/${queue}` : kind);

export function splitQueue(stored: string): { kind: string; queue?: string } {
  const slash = stored.indexOf('/');
  return slash < 0 ? { kind: stored } : { kind: stored.slice(0, slash), queue: stored.slice(slash + 1) };
}

const parsed = (cell: Cell | undefined): unknown => (cell === null ? undefined : JSON.parse(String(cell)));

export function toJob(row: readonly Cell[]): StoredJob {
  const [id, state, queue, dueAt, createdAt, subject, attempts, interruptions, lease, title, caller, retry, payload] =
    row;
  return {
    id: String(id),
    state: String(state) as JobState,
    ...splitQueue(String(queue)),
    dueAt: new Date(Number(dueAt)),
    createdAt: new Date(Number(createdAt)),
    subject: optionalText(subject),
    attempt: Number(attempts),
    interruptions: Number(interruptions),
    lease: optionalText(lease),
    title: String(title),
    caller: optionalText(caller),
    retry: parsed(retry) as RetryPolicy | undefined,
    payload: parsed(payload),
  };
}

/** `rest` is a condition, and any order and limit. */
export const readJobs = async (tx: Connection, rest: Sql): Promise<StoredJob[]> =>
  (await tx.query(sql`SELECT ${JOB_COLUMNS} FROM sys_jobs WHERE ${rest}`)).map(toJob);

export const ended = (state: JobState, now: Date): Sql =>
  sql`state = ${state}, due_at = ${now.getTime()}, account = NULL`;

/** A cancelled job gives up its key, so that the same work can be asked for again. */
export const cancelled = (now: Date): Sql =>
  sql`${ended('cancelled', now)}, lease = NULL, unique_key = NULL, payload = NULL`;

/**
 * Ends an attempt with these changes, unless the job has been taken from its worker. It is an upsert, because on
 * PostgreSQL the search of an UPDATE would put a serializable transaction in conflict with those that add other jobs.
 * If the answer is false, the transaction must be rolled back.
 */
export async function endAttemptWithin(tx: Connection, { id, lease = '' }: StoredJob, changes: Sql): Promise<boolean> {
  const [row] = await tx.execute(sql`INSERT INTO sys_jobs (id) VALUES (${id})
    ON CONFLICT (id) DO UPDATE SET ${changes}, lease = NULL WHERE sys_jobs.lease = ${lease} RETURNING state`);
  return typeof row?.[0] === 'string';
}

/** The same as one statement on its own. */
export async function endAttempt(database: Connection, { id, lease = '' }: StoredJob, changes: Sql): Promise<boolean> {
  const change = sql`UPDATE sys_jobs SET ${changes}, lease = NULL WHERE id = ${id} AND lease = ${lease} RETURNING id`;
  return (await database.execute(change)).length > 0;
}

/** PostgreSQL cannot store NUL. */
export const storable = (text: string, most: number): string =>
  (text.length > most ? `${text.slice(0, most - 1)}…` : text).replaceAll('\0', '');
