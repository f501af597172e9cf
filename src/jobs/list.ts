import { ModelwrightError } from '../common/errors.js';
import { JOB_STATES, type JobState } from '../common/jobs.js';
import { didYouMean } from '../common/near-name.js';
import { quote, sameName } from '../common/text.js';
import { userIdOf } from '../core/index.js';
import type { Session } from '../records/index.js';
import { optionalText, queryColumn } from '../storage/database.js';
import { type Cell, raw, type Sql, sql, TRUE } from '../storage/sql.js';
import type { JobHost } from './job.js';
import { readCaller } from './job-caller.js';
import { queueSettings } from './kinds.js';
import { ALL_QUEUES, readPauses } from './pause.js';
import { storedQueue } from './rows.js';

type Host = Pick<JobHost, 'parts'>;

export interface JobSummary {
  readonly id: string;
  readonly state: JobState;
  readonly queue: string;
  readonly title: string;
  /** When it is due, or when it ended. */
  readonly at: string;
  readonly attempts: number;
  readonly runsAs: string;
  /** Of its last attempt. */
  readonly error?: string;
  /** What the audit trail calls its writes. */
  readonly call?: string;
}

export interface QueueSummary extends Record<'waiting' | 'due' | 'running' | 'held' | 'failed', number> {
  readonly name: string;
  /** How long the first job that is due has been so. */
  lateSeconds: number;
  isPaused: boolean;
}

export interface JobOverview {
  /** Why no job runs. */
  readonly paused?: string;
  /** Those that are paused, or have jobs that failed or have not ended. */
  readonly queues: readonly QueueSummary[];
}

const SUMMARY = raw('id, state, queue, title, due_at, attempts, caller, error, call_id');

/** An error may quote records and hosts. So a user gets only its code, unless the job ran with that user's rights. */
function errorFor({ caller, permissions }: Session, runsAs: string | undefined, error: string): string {
  const isOwn = runsAs !== undefined && runsAs === userIdOf(caller);
  return permissions.isUnrestricted || isOwn ? error : (/^[A-Z_]+(?=: )/.exec(error)?.[0] ?? 'The owner can read why.');
}

async function summaryOf(host: Host, session: Session, row: readonly Cell[]): Promise<JobSummary> {
  const [id, state, queue, title, at, attempts, caller, error, call] = row;
  const runsAs = readCaller(optionalText(caller));
  return {
    id: String(id),
    state: String(state) as JobState,
    queue: (await queueSettings(host, session.schema, String(queue))).name,
    title: String(title),
    at: new Date(Number(at)).toISOString(),
    attempts: Number(attempts),
    runsAs: runsAs.name,
    ...(error !== null && { error: errorFor(session, runsAs.userId, String(error)) }),
    ...(call !== null && { call: String(call) }),
  };
}

/** The stored queues that people know by this name. */
export async function findQueues(host: Host, { tx, schema }: Session, name: string): Promise<string[]> {
  const stored = new Set([
    ...(await queryColumn(tx, raw('SELECT DISTINCT queue FROM sys_jobs'))),
    ...(await readPauses(tx)).keys(),
  ]);
  stored.delete(ALL_QUEUES);
  for (const [kind, load] of Object.entries(host.parts.jobKinds))
    for (const queue of [undefined, ...((await load()).queues?.(schema) ?? [])]) stored.add(storedQueue(kind, queue));
  const names = await Promise.all([...stored].map(async (one) => (await queueSettings(host, schema, one)).name));
  const found = [...stored].filter((_, at) => sameName(names[at] ?? '', name));
  if (found.length > 0) return found;
  const advice = didYouMean(name, names) || ` There are ${[...new Set(names)].join(', ')}.`;
  throw new ModelwrightError('NOT_FOUND', `There is no queue ${quote(name)}.${advice}`);
}

export async function inQueue(host: Host, session: Session, name: string | undefined): Promise<Sql> {
  return name === undefined
    ? TRUE
    : session.tx.dialect.isIn(raw('queue'), 'text', await findQueues(host, session, name));
}

export interface JobQuery {
  readonly state?: JobState;
  readonly queue?: string;
  readonly limit: number;
  readonly offset?: number;
}

/** By state, with those that need attention first. Waiting jobs come in the order of their time, and others newest first. */
export async function listJobs(
  host: Host,
  session: Session,
  { state: only, queue, limit, offset = 0 }: JobQuery,
): Promise<{ jobs: JobSummary[]; hasMore: boolean }> {
  const [which, rows] = [await inQueue(host, session, queue), [] as Cell[][]];
  let toSkip = offset;
  for (const state of only ? [only] : JOB_STATES) {
    const from = sql`FROM sys_jobs WHERE state = ${state} AND ${which}`;
    const order = raw(state === 'waiting' ? 'due_at, id' : 'due_at DESC, id DESC');
    const found = await session.tx.query(
      sql`SELECT ${SUMMARY} ${from} ORDER BY ${order} LIMIT ${limit + 1 - rows.length} OFFSET ${toSkip}`,
    );
    rows.push(...found);
    if (rows.length > limit) break;
    if (found.length > 0) toSkip = 0;
    else if (toSkip > 0) toSkip -= Number(await queryColumn(session.tx, sql`SELECT count(*) ${from}`));
  }
  const jobs = await Promise.all(rows.slice(0, limit).map((row) => summaryOf(host, session, row)));
  return { jobs, hasMore: rows.length > limit };
}

export const noSuchJob = (id: string): ModelwrightError =>
  new ModelwrightError('NOT_FOUND', `There is no job ${quote(id)}.`, { hint: 'Jobs that ended long ago are deleted.' });

/** With its payload, so only for the owner. */
export async function showJob(host: Host, session: Session, id: string) {
  const [row] = await session.tx.query(
    sql`SELECT created_at, subject, payload, ${SUMMARY} FROM sys_jobs WHERE id = ${id}`,
  );
  if (!row) throw noSuchJob(id);
  const [createdAt, subject, payload, ...summary] = row;
  return {
    ...(await summaryOf(host, session, summary)),
    createdAt: new Date(Number(createdAt)).toISOString(),
    subject: optionalText(subject),
    payload: payload === null ? undefined : (JSON.parse(String(payload)) as unknown),
  };
}

export async function jobOverview(host: Host, { tx, schema, now }: Session): Promise<JobOverview> {
  const pauses = await readPauses(tx);
  const queues = new Map<string, QueueSummary>();
  const summaryFor = async (stored: string): Promise<QueueSummary> => {
    const { name } = await queueSettings(host, schema, stored);
    const empty = { name, waiting: 0, due: 0, running: 0, held: 0, failed: 0, lateSeconds: 0, isPaused: false };
    const summary = queues.get(name) ?? empty;
    queues.set(name, summary);
    return summary;
  };
  const rows = await tx.query(sql`SELECT queue, state, count(*), count(CASE WHEN due_at <= ${now.getTime()} THEN 1 END),
    min(due_at) FROM sys_jobs WHERE state IN ('waiting', 'running', 'held', 'failed') GROUP BY queue, state`);
  for (const [queue, state, count, due, first] of rows) {
    const summary = await summaryFor(String(queue));
    summary[state as 'waiting' | 'running' | 'held' | 'failed'] += Number(count);
    if (state !== 'waiting') continue;
    summary.due += Number(due);
    summary.lateSeconds = Math.max(summary.lateSeconds, Math.floor((now.getTime() - Number(first)) / 1000));
  }
  for (const queue of pauses.keys()) if (queue !== ALL_QUEUES) (await summaryFor(queue)).isPaused = true;
  return { paused: pauses.get(ALL_QUEUES), queues: [...queues.values()].sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
