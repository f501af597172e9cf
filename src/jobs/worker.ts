import { setMaxListeners } from 'node:events';
import { cached } from '../common/collections.js';
import { ModelwrightError } from '../common/errors.js';
import { jobListeners } from '../common/jobs.js';
import { log, logBug } from '../common/log.js';
import { type Caller, type Schema, SYSTEM } from '../core/index.js';
import { Attempt, type Outcome } from './attempt.js';
import { runBatch } from './batch.js';
import { claim, findAbandoned, poll, readQueueHeads, renewLease, type Wanted } from './claim.js';
import type { JobHost } from './job.js';
import { restoreCaller } from './job-caller.js';
import { loadKind, queueSettings } from './kinds.js';
import { JOB_LIMITS } from './limits.js';
import { ALL_QUEUES, pauseNotice, readPauses, whyPaused } from './pause.js';
import { type StoredJob, splitQueue, storedQueue } from './rows.js';
import { pruneJobs, releaseHeldJobs } from './upkeep.js';
import { newWorkerId } from './worker-id.js';

const PRUNE_EVERY_MS = 600_000;
/** How often in the time of a lease a worker renews its own, and looks for those that have run out. */
const CHECKS_PER_LEASE = 6;

export interface WorkerOptions {
  /** How long after a server's death others take over its jobs. */
  readonly leaseMs?: number;
}

/** How attempts have ended. */
export type JobCounts = Record<'done' | 'retried' | 'failed' | 'held', number>;

interface Drain {
  readonly counts: JobCounts;
  resolve(counts: JobCounts): void;
  reject(error: unknown): void;
}

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Runs the due jobs of one open workspace: all the time after `start`, and otherwise only during a `drain`. */
export class Worker {
  /** By kind of job: how its attempts in this process have ended, and how long they took together. */
  readonly attempts = new Map<string, { outcomes: Map<Outcome, number>; seconds: number }>();
  readonly #host: JobHost;
  readonly #id = newWorkerId();
  readonly #running = new Map<StoredJob, Promise<void>>();
  /** The queues whose last job was small, and the batches that are under way for some of them. */
  readonly #small = new Set<string>();
  readonly #batches = new Map<string, Promise<void>>();
  #drains: Drain[] = [];
  #leaseMs: number = JOB_LIMITS.leaseMs;
  #isServing = false;
  #loop: Promise<void> | undefined;
  #stopping = newController();
  #renewal: NodeJS.Timeout | undefined;
  #isWoken = false;
  #endSleep: (() => void) | undefined;
  #claims = 0;
  #schema: Schema | undefined;
  #nextRecovery = 0;
  #nextPruning = 0;
  #isCutOff = false;
  #mustTellOfPause = false;

  constructor(host: JobHost) {
    this.#host = host;
  }

  get isServing(): boolean {
    return this.#isServing;
  }

  start({ leaseMs = JOB_LIMITS.leaseMs }: WorkerOptions = {}): void {
    this.#leaseMs = leaseMs;
    this.#isServing = true;
    this.#mustTellOfPause = true;
    this.#begin();
  }

  /** Runs what is due, and what that makes due, until nothing is. */
  drain(): Promise<JobCounts> {
    return new Promise((resolve, reject) => {
      this.#drains.push({ counts: { done: 0, retried: 0, failed: 0, held: 0 }, resolve, reject });
      this.#nextRecovery = this.#nextPruning = 0;
      this.#begin();
    });
  }

  /** Takes no more jobs. Those that do not end in time are cancelled, and wait again without losing an attempt. */
  async stop(graceMs: number = JOB_LIMITS.graceMs): Promise<void> {
    this.#isServing = false;
    const drains = this.#drains.splice(0);
    const timer = setTimeout(() => {
      this.#stopping.abort();
      // It may have been started again meanwhile.
      this.#stopping = newController();
    }, graceMs);
    this.wake();
    await this.#loop;
    await Promise.all([...this.#running.values(), ...this.#batches.values()]);
    clearTimeout(timer);
    for (const { counts, resolve } of drains) resolve(counts);
  }

  readonly wake = (): void => {
    this.#isWoken = true;
    this.#endSleep?.();
  };

  get #isWanted(): boolean {
    return this.#isServing || this.#drains.length > 0;
  }

  #begin(): void {
    this.wake();
    this.#loop ??= this.#work();
  }

  async #work(): Promise<void> {
    this.#schema = undefined;
    jobListeners.add(this.wake);
    while (this.#isWanted) {
      this.#isWoken = false;
      const sleepMs = await this.#round().catch((error: unknown) => this.#survive(error));
      if (this.#isWoken) continue;
      if (this.#running.size + this.#batches.size === 0)
        for (const { counts, resolve } of this.#drains.splice(0)) resolve(counts);
      if (this.#isWanted) await this.#sleep(sleepMs);
    }
    jobListeners.delete(this.wake);
    this.#loop = undefined;
  }

  #sleep(ms: number): Promise<void> {
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.#endSleep = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  /** A server says once that the database is away, and keeps trying. */
  #survive(error: unknown): number {
    for (const { reject } of this.#drains.splice(0)) reject(error);
    if (this.#isServing && !this.#isCutOff) {
      if (error instanceof ModelwrightError) log(`No job can start for now. ${error.message}`, { level: 'warn' });
      else logBug('No job can start for now', error);
    }
    this.#isCutOff = true;
    return JOB_LIMITS.pollMs;
  }

  /** Starts what may start, and returns how long to sleep. */
  async #round(): Promise<number> {
    const { database, settings } = this.#host;
    const { version, firstDue, anyRuns } = await poll(database);
    this.#isCutOff = false;
    if (this.#mustTellOfPause) {
      const reason = await whyPaused(database);
      if (reason) log(pauseNotice(reason), { level: 'warn' });
      this.#mustTellOfPause = false;
    }
    if (this.#schema?.version !== version) {
      await releaseHeldJobs(database);
      const schema = await this.#host.read(SYSTEM, (session) => session.schema);
      if (!this.#schema && schema.domain.model.all('scheduled event').length > 0) await this.#planSchedules();
      this.#schema = schema;
      this.wake();
    }
    if (anyRuns && performance.now() >= this.#nextRecovery) await this.#recover();
    const now = settings.now().getTime();
    const nextDue = firstDue <= now ? await this.#startDue(this.#schema, now) : firstDue;
    if (performance.now() >= this.#nextPruning) {
      if (await pruneJobs(database, now)) this.wake();
      else this.#nextPruning = performance.now() + PRUNE_EVERY_MS;
    }
    if (settings.stoppedAt !== undefined) return JOB_LIMITS.pollMs;
    return Math.max(0, Math.min(JOB_LIMITS.pollMs, nextDue - Date.now()));
  }

  /** Changes of the model plan them too. This is for a workspace that came without its jobs. */
  async #planSchedules(): Promise<void> {
    const { planSchedules } = await import('./schedules/plan.js');
    await this.#host.run(SYSTEM, {}, ({ session }) => planSchedules(session));
  }

  async #recover(): Promise<void> {
    const known = new Set([...this.#running.keys()].map(({ id }) => id));
    const abandoned = await findAbandoned(this.#host.database, this.#id, known);
    const error = new ModelwrightError('OUTCOME_UNKNOWN', 'Its server died or lost the database while the job ran.');
    const ends = abandoned.map(async (job) =>
      this.#count(job.kind, await new Attempt(this.#host, await loadKind(this.#host, job.kind), job).interrupt(error)),
    );
    await Promise.all(ends);
    this.#nextRecovery = performance.now() + this.#leaseMs / CHECKS_PER_LEASE;
    if (abandoned.length > 0) this.wake();
  }

  /** Returns when the next queue that has nothing due will have. */
  async #startDue(schema: Schema, now: number): Promise<number> {
    const { database } = this.#host;
    const pauses = await readPauses(database);
    if (pauses.has(ALL_QUEUES)) return Infinity;
    const heads = [...(await readQueueHeads(database))].filter(([queue]) => !pauses.has(queue));
    const due = heads.filter(([, dueAt]) => dueAt <= now).map(([queue]) => queue);
    const wanted: Wanted[] = [];
    for (const one of await this.#roomIn(schema, due)) {
      if (this.#batches.has(one.queue) || !this.#isWanted) continue;
      if (this.#small.has(one.queue)) this.#batches.set(one.queue, this.#batch(one));
      else wanted.push(one);
    }
    if (wanted.length > 0) {
      const holder = { worker: this.#id, lease: `${this.#id}/${++this.#claims}`, leaseMs: this.#leaseMs };
      const { signal } = this.#stopping;
      this.#launch(await claim(database, wanted, holder, now), signal);
    }
    return Math.min(...heads.map(([, dueAt]) => (dueAt > now ? dueAt : Infinity)));
  }

  /** The queues share the free places evenly, and each may always run one job. */
  async #roomIn(schema: Schema, queues: readonly string[]): Promise<Wanted[]> {
    const running = [...this.#running.keys()].map(({ kind, queue }) => storedQueue(kind, queue));
    const share = Math.ceil((JOB_LIMITS.running - running.length) / queues.length);
    const wanted: Wanted[] = [];
    for (const queue of queues) {
      const { parallelism, isClusterWide } = await queueSettings(this.#host, schema, queue);
      const busy = running.filter((one) => one === queue).length;
      const count = Math.min(Math.min(parallelism, JOB_LIMITS.runningPerQueue) - busy, Math.max(share, 1 - busy));
      if (count > 0) wanted.push({ queue, count, clusterLimit: isClusterWide ? parallelism : undefined });
    }
    return wanted;
  }

  #launch(jobs: readonly StoredJob[], signal: AbortSignal): void {
    const callers = new Map<string | undefined, Promise<Caller>>([[undefined, Promise.resolve(SYSTEM)]]);
    const callerOf = ({ caller: stored }: StoredJob): Promise<Caller> => {
      const caller = callers.get(stored) ?? this.#host.read(SYSTEM, (session) => restoreCaller(session, stored));
      callers.set(stored, caller);
      return caller;
    };
    for (const job of jobs) this.#running.set(job, this.#attempt(job, callerOf, signal));
    if (jobs.length === 0) return;
    // A failed renewal is made up for by the next. If none succeeds, the jobs can commit nothing.
    const renew = (): void => void renewLease(this.#host.database, this.#id, this.#leaseMs).catch(() => {});
    this.#renewal ??= setInterval(renew, this.#leaseMs / CHECKS_PER_LEASE);
    // Jobs of one subject may have hidden others from the claim.
    if (jobs.some(({ subject }) => subject !== undefined)) this.wake();
  }

  async #attempt(job: StoredJob, callerOf: (job: StoredJob) => Promise<Caller>, signal: AbortSignal): Promise<void> {
    const started = performance.now();
    try {
      const [kind, queue] = [await loadKind(this.#host, job.kind), storedQueue(job.kind, job.queue)];
      const attempt = new Attempt(this.#host, kind, job);
      this.#count(job.kind, await attempt.run(callerOf(job), signal), started);
      if (attempt.wasSmall && kind.mayBatch && this.#host.database.dialect.hasOneWriter) this.#small.add(queue);
    } catch (error) {
      // The job still counts as running, until a recovery finds it.
      this.#nextRecovery = 0;
      this.#survive(error);
    }
    this.#running.delete(job);
    if (this.#running.size === 0) {
      clearInterval(this.#renewal);
      this.#renewal = undefined;
    }
    this.wake();
  }

  async #batch(wanted: Wanted): Promise<void> {
    const [{ queue }, started] = [wanted, performance.now()];
    const { kind } = splitQueue(queue);
    // A batch that fails has changed nothing. What is wrong shows in the attempt that follows.
    const { done, isStuck } = await loadKind(this.#host, kind)
      .then((loaded) => runBatch(this.#host, loaded, wanted))
      .catch(() => ({ done: 0, isStuck: true }));
    this.#count(kind, 'done', started, done);
    if (isStuck || done === 0) this.#small.delete(queue);
    this.#batches.delete(queue);
    this.wake();
  }

  #count(kind: string, outcome: Outcome, started = performance.now(), jobs = 1): void {
    if (outcome !== 'lost' && outcome !== 'interrupted') for (const { counts } of this.#drains) counts[outcome] += jobs;
    const own = cached(this.attempts, kind, () => ({ outcomes: new Map<Outcome, number>(), seconds: 0 }));
    own.outcomes.set(outcome, (own.outcomes.get(outcome) ?? 0) + jobs);
    own.seconds += (performance.now() - started) / 1000;
  }
}

const workers = new WeakMap<object, Worker>();

/** An open workspace has one worker, which all views of it share. */
export function workerOf(host: JobHost): Worker {
  const worker = workers.get(host.settings) ?? new Worker(host);
  workers.set(host.settings, worker);
  return worker;
}

export const hasWorker = ({ settings }: JobHost): boolean => workers.get(settings)?.isServing === true;
