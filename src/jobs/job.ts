import type { ModelwrightError } from '../common/errors.js';
import type { Caller, Schema } from '../core/index.js';
import type { Session } from '../records/index.js';
import type { CheckedSettings, InBatch, Run, RunOptions, RunReport } from '../run/index.js';
import type { Database } from '../storage/database.js';

export interface RetryPolicy {
  /** The first one included. */
  readonly attempts: number;
  /** Before the second attempt. It doubles for each later one. */
  readonly delayMs: number;
  /** A day by default. The same as `delayMs` makes the delay fixed. */
  readonly longestDelayMs?: number;
}

export interface Job<Payload = unknown> {
  /** Unique in the world and the same in every attempt, so a receiver can tell a repeat by it. */
  readonly id: string;
  readonly kind: string;
  readonly title: string;
  readonly payload: Payload;
  readonly queue?: string;
  readonly subject?: string;
  /** Of this attempt. */
  readonly dueAt: Date;
  readonly createdAt: Date;
  /** From 1. */
  readonly attempt: number;
}

export interface QueueSettings {
  /** As people know it. The default is the kind's name. */
  readonly name?: string;
  readonly parallelism: number;
  /** Whether all servers together keep to `parallelism`, and not each one. */
  readonly isClusterWide?: boolean;
}

/** One kind of work. `app/open.ts` lists them by name. */
export interface JobKind<Payload = unknown> {
  /**
   * The job ends in this run's transaction, so its writes happen once. Like any run, it may start again after a
   * conflict. An error fails the attempt. `HoldJob` and `failForGood` say more.
   */
  run(run: Run, job: Job<Payload>): Promise<void>;
  /** For jobs that bring none. The default is one attempt. */
  readonly retry?: RetryPolicy;
  /** How long one attempt may take, if not as long as a call. */
  readonly timeMs?: number;
  /** `queue` is what the jobs were given. The default is 8 at once on each server. */
  queue?(schema: Schema, queue: string | undefined): QueueSettings;
  /** The queues that the model has, so that one can be paused before it has a job. */
  queues?(schema: Schema): readonly string[];
  /**
   * Set it if the job sends something and writes nothing. Then it takes no write lock, and no conflict can make it send
   * twice. What it writes is rolled back. `runJobsWithin` leaves such jobs alone.
   */
  readonly onlySends?: boolean;
  /** Set it if its jobs are often small. On SQLite they then share transactions. */
  readonly mayBatch?: boolean;
  /**
   * The job has failed for good, or the owner has cancelled it (code `CANCELLED`). This runs as the system, in the
   * transaction that says so.
   */
  onFailure?(run: Run, job: Job<Payload>, error: ModelwrightError): Promise<void>;
  /** The owner starts a failed job again. This runs as the system, and may throw to refuse. */
  onRetry?(run: Run, job: Job<Payload>): Promise<void>;
}

export type JobKinds = Readonly<Record<string, () => Promise<JobKind>>>;

/** What jobs need of an open workspace. `Runtime` is one. */
export interface JobHost {
  readonly database: Database;
  readonly settings: CheckedSettings;
  readonly parts: { readonly jobKinds: JobKinds };
  read<T>(caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T>;
  batch<T>(caller: Caller, signal: AbortSignal, work: (session: Session, inBatch: InBatch) => Promise<T>): Promise<T>;
  run<T>(caller: Caller, options: RunOptions, work: (run: Run) => Promise<T>): Promise<RunReport<T>>;
}

/**
 * Throw it for a job that the owner has not allowed here, with a message that says how to. It uses no attempt. The job
 * is tried again when a worker starts, when the model or a secret changes, and by `jobs retry`.
 */
export class HoldJob extends Error {}

const hopeless = new WeakSet<Error>();

/** Marks an error that no further attempt would cure. */
export function failForGood<Failure extends ModelwrightError>(error: Failure): Failure {
  hopeless.add(error);
  return error;
}

export const isHopeless = (error: Error): boolean => hopeless.has(error);
