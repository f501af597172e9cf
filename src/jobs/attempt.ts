import { ModelwrightError } from '../common/errors.js';
import { log, logBug } from '../common/log.js';
import { type Caller, isCannotRun, SYSTEM } from '../core/index.js';
import type { Run } from '../run/index.js';
import { type Sql, sql, VolatileSql } from '../storage/sql.js';
import { jobsOfCall } from './enqueue.js';
import { HoldJob, isHopeless, type JobHost, type JobKind, type RetryPolicy } from './job.js';
import { JOB_LIMITS } from './limits.js';
import { endAttempt, endAttemptWithin, ended, type StoredJob, storable } from './rows.js';

/** `lost` if the job was cancelled or given to another worker meanwhile. */
export type Outcome = 'done' | 'retried' | 'failed' | 'held' | 'interrupted' | 'lost';

class LostLease extends Error {}

const ONE_ATTEMPT: RetryPolicy = { attempts: 1, delayMs: 0 };
/** These say nothing about the job. */
const OUTAGES: readonly string[] = ['BUSY', 'STORAGE_ERROR', 'OUTCOME_UNKNOWN'];

export const asJob = (caller: Caller): Caller => ({ ...caller, tool: 'job', isJob: true });

export const completed = (now: Date, callId: string | null): Sql =>
  sql`${ended('done', now)}, error = NULL, payload = NULL, call_id = ${callId}`;

const saying = (text: string): Sql => sql`error = ${storable(text, JOB_LIMITS.errorCharacters)}`;

const errorColumn = ({ code, message, hint }: ModelwrightError): Sql =>
  saying(`${code}: ${message}${hint ? ` ${hint}` : ''}`);

export const failed = (now: Date, error: ModelwrightError): Sql => sql`${ended('failed', now)}, ${errorColumn(error)}`;

const dueIn = ({ settings }: JobHost, ms: number): Sql =>
  sql`state = 'waiting', due_at = ${settings.now().getTime() + Math.round(ms)}`;

/** One claimed job, from its start to the record of how it went. */
export class Attempt {
  readonly #host: JobHost;
  readonly #kind: JobKind;
  readonly #job: StoredJob;
  #hasSent = false;
  #workMs = Infinity;

  constructor(host: JobHost, kind: JobKind, job: StoredJob) {
    this.#host = host;
    this.#kind = kind;
    this.#job = job;
  }

  /** Whether it ran to its end at once, and sent nothing. */
  get wasSmall(): boolean {
    return !this.#hasSent && this.#workMs < JOB_LIMITS.smallJobMs;
  }

  /** It throws only if the outcome could not be stored. `signal` says that the worker is stopping. */
  async run(caller: Promise<Caller>, signal: AbortSignal): Promise<Outcome> {
    try {
      return await this.#perform(await caller, signal);
    } catch (error) {
      if (error instanceof LostLease) return 'lost';
      // A long load or migration may keep a job from the write lock any number of times.
      const wasKeptOut = error instanceof ModelwrightError && error.code === 'BUSY' && !this.#hasSent;
      if (signal.aborted || wasKeptOut)
        return this.#end('interrupted', sql`state = 'waiting', attempts = attempts - 1`);
      if (error instanceof HoldJob)
        return this.#end('held', sql`state = 'held', attempts = attempts - 1, ${saying(error.message)}`);
      if (error instanceof ModelwrightError)
        return OUTAGES.includes(error.code) ? this.interrupt(error) : this.#retryOrFail(error);
      logBug(`The job ${this.#job.id} failed`, error);
      return this.#retryOrFail(new ModelwrightError('INTERNAL_ERROR', "It met a bug, which the server's log shows."));
    }
  }

  /** The attempt was cut short. That has a limit of its own, so even a job with one attempt survives a crash. */
  interrupt(error: ModelwrightError): Promise<Outcome> {
    const count = this.#job.interruptions + 1;
    if (count >= JOB_LIMITS.interruptions) return this.#fail(error);
    // A random delay parts a job that kills the process from those that ran beside it.
    const due =
      count === 1 ? sql`state = 'waiting'` : dueIn(this.#host, Math.random() * 1000 * Math.min(2 ** count, 30));
    return this.#end('interrupted', sql`${due}, interruptions = ${count}, ${errorColumn(error)}`);
  }

  async #perform(caller: Caller, signal: AbortSignal): Promise<Outcome> {
    const [job, { onlySends, timeMs }] = [this.#job, this.#kind];
    const beforeActingOutside = (run: Run): Promise<void> => this.#beforeSending(run);
    const options = { signal, timeMs, isBackground: true, rollBack: onlySends, beforeActingOutside };
    await this.#host.run({ ...asJob(caller), signal: () => signal }, options, async (run) => {
      const [{ session }, started] = [run, performance.now()];
      jobsOfCall(session).running = job.id;
      await this.#kind.run(run, job);
      this.#workMs = performance.now() - started;
      if (!onlySends && !(await endAttemptWithin(session.tx, job, completed(run.now(), session.auditCall.id))))
        throw new LostLease();
    });
    return onlySends ? this.#end('done', completed(this.#host.settings.now(), null)) : 'done';
  }

  async #beforeSending({ session }: Run): Promise<void> {
    const [row] = await session.tx.query(new VolatileSql('SELECT lease FROM sys_jobs WHERE id = ?', [this.#job.id]));
    if (row?.[0] !== this.#job.lease) throw new LostLease();
    this.#hasSent = true;
  }

  #retryOrFail(error: ModelwrightError): Promise<Outcome> {
    const { attempt, interruptions, retry = this.#kind.retry ?? ONE_ATTEMPT } = this.#job;
    const failures = attempt - interruptions;
    if (failures >= retry.attempts || isHopeless(error) || isCannotRun(error)) return this.#fail(error);
    const delayMs = Math.min(retry.delayMs * 2 ** (failures - 1), retry.longestDelayMs ?? JOB_LIMITS.longestDelayMs);
    return this.#end('retried', sql`${dueIn(this.#host, delayMs)}, ${errorColumn(error)}`);
  }

  async #fail(error: ModelwrightError): Promise<Outcome> {
    const job = this.#job;
    const changes = failed(this.#host.settings.now(), error);
    const hasFailed =
      (await this.#failWithHook(changes, error)) || (await endAttempt(this.#host.database, job, changes));
    if (!hasFailed) return 'lost';
    // The message may hold values of records.
    log(`The job ${job.id} (${job.title}) failed with ${error.code}. See: modelwright jobs show ${job.id}`, {
      level: 'warn',
      job: job.id,
    });
    return 'failed';
  }

  /** A hook that fails must not keep the job from its end. */
  async #failWithHook(changes: Sql, error: ModelwrightError): Promise<boolean> {
    if (!this.#kind.onFailure) return false;
    try {
      await this.#host.run(asJob(SYSTEM), {}, async (run) => {
        if (!(await endAttemptWithin(run.session.tx, this.#job, changes))) throw new LostLease();
        await this.#kind.onFailure?.(run, this.#job, error);
      });
      return true;
    } catch (failure) {
      if (failure instanceof ModelwrightError && OUTAGES.includes(failure.code)) throw failure;
      if (!(failure instanceof LostLease)) logBug(`The failure of the job ${this.#job.id} was not handled`, failure);
      return false;
    }
  }

  async #end(outcome: Outcome, changes: Sql): Promise<Outcome> {
    return (await endAttempt(this.#host.database, this.#job, changes)) ? outcome : 'lost';
  }
}
