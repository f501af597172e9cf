import { ModelwrightError } from '../common/errors.js';
import { overLimit } from '../common/limits.js';
import { log } from '../common/log.js';
import type { LogEntry } from '../common/run-settings.js';
import type { Caller, Schema } from '../core/index.js';
import { isCatchable } from '../core/index.js';
import type { Session } from '../records/index.js';
import { startSession, writesOfCall } from '../records/index.js';
import type { Database } from '../storage/database.js';
import { type Transaction, transact } from '../storage/transaction.js';
import type { ActionTable, ListedAction } from './action-table.js';
import type { Budget, BudgetOptions } from './budget.js';
import { DryRunStop, TracedError } from './failures.js';
import { RUN_LIMITS } from './limits.js';
import { logicIn, type RecordHandlers } from './logic.js';
import { NewRecords } from './new-records.js';
import { type OutboundRequest, type OutboundResponse, sendRequest } from './outbound/client.js';
import {
  type Feedback,
  type Message,
  Notices,
  noticeText,
  type PageActivity,
  type RunReport,
  Trace,
} from './report.js';
import { RunSecrets } from './run-secrets.js';
import type { CheckedSettings } from './settings.js';
import { RunTransaction } from './transaction.js';

export interface RunOptions extends BudgetOptions {
  /** Reports the record changes and takes them back. The run stops before anything that would leave the workspace. */
  readonly dryRun?: boolean;
  /** Nothing leaves the workspace. A step that would do so fails, as if its service were down. */
  readonly offline?: boolean;
  /** Keeps every other writer out from the start, in every process. */
  readonly alone?: boolean;
  /** Rolls back the record changes, but still sends requests. */
  readonly rollBack?: boolean;
  /** A trace shows values that the caller may not read, so check the right to it first. */
  readonly trace?: boolean;
  /** Awaited before the first side effect. It may throw, to end the run before anything has left. */
  readonly beforeActingOutside?: (run: Run) => Promise<void>;
}

export type ParameterOptions = Pick<Session, 'givesMoments'>;

/** A microflow or a flow. */
export interface Action extends ListedAction {
  /** True if it writes and is sure to end at once, so that it may hold the write lock from its start. */
  isShortWrite?(): boolean;
  /** Takes and returns JSON, checked against the caller's rights. The execute grant has been checked before. */
  run(run: Run, params: Readonly<Record<string, unknown>>, options?: ParameterOptions): Promise<unknown>;
}

export interface ActionKind {
  /** Called once for each version of the model, so parse and compile an action only when it is used. */
  actions(schema: Schema): readonly Action[] | Promise<readonly Action[]>;
}

/** What all attempts of one outermost call share. */
export interface Call {
  readonly options: RunOptions;
  readonly settings: CheckedSettings;
  readonly budget: Budget;
  /** The workspace's own, and never the view of a call that has an idempotency key. */
  readonly database: Database;
  /** Once it is true, the call cannot be started again. */
  hasActedOutside: boolean;
  readonly beforeActingOutside?: () => void;
  readonly handlers: () => Promise<RecordHandlers<Run>>;
  actions(schema: Schema): Promise<ActionTable<Action>>;
}

/** One attempt at one outermost call, shared by every microflow and flow that takes part in it. */
export class Run {
  /** It has the caller's rights, and its transaction takes the write lock at the first write. */
  readonly session: Session;
  readonly settings: CheckedSettings;
  readonly newRecords: NewRecords;
  readonly secrets: RunSecrets;
  readonly trace: Trace | undefined;
  readonly messages = new Notices<Message>();
  readonly validation = new Notices<Feedback>();
  readonly pages = new Notices<PageActivity>();
  readonly #call: Call;
  readonly #budget: Budget;
  readonly #tx: RunTransaction;
  #depth = 0;
  #skippedMs = 0;
  readonly #logged: { entries: number };
  readonly #warned = new Set<string>();

  constructor(call: Call, session: Session, outer?: Run) {
    this.#call = call;
    this.#budget = call.budget;
    this.#tx = outer ? outer.#tx : new RunTransaction(session.tx, call.budget);
    this.session = { ...session, tx: this.#tx, logic: logicIn<Run>(() => this, call.handlers) };
    this.newRecords = new NewRecords(this.session, this.#tx);
    this.settings = call.settings;
    this.secrets = outer?.secrets ?? new RunSecrets(session.schema.secrets, (error) => this.notAllowed(error));
    this.trace = outer?.trace ?? (call.options.trace ? new Trace() : undefined);
    this.#logged = outer ? outer.#logged : { entries: 0 };
    if (outer) [this.#depth, this.#skippedMs] = [outer.#depth, outer.#skippedMs];
    else call.budget.startAttempt();
  }

  get remainingMs(): number {
    return this.#budget.remainingMs;
  }

  get isOffline(): boolean {
    return this.#call.options.offline === true;
  }

  /** Whether it has taken the write lock. */
  get isWriting(): boolean {
    return this.#tx.isWriting;
  }

  get hasActedOutside(): boolean {
    return this.#call.hasActedOutside;
  }

  now(): Date {
    const now = this.settings.now();
    return this.#skippedMs === 0 ? now : new Date(now.getTime() + this.#skippedMs);
  }

  /** For a test, which rolls back. Moves the clock of this run, and of what it then does `as` others. */
  skipTime(ms: number): void {
    this.#skippedMs += ms;
    // In place, since the run's objects hold this session.
    Object.assign(this.session, { now: this.now() });
  }

  /** Takes the write lock now, which saves a snapshot and the repeating of its reads. Only for work that ends at once. */
  startWriting(): Promise<void> {
    return this.#tx.startWriting();
  }

  /** Counts a step: `if (run.step()) await run.pause()`. */
  step(): boolean {
    return this.#budget.step();
  }

  /** Like `step`, for a part of one such as an item of a list. It does not count towards the limit of steps. */
  tick(): boolean {
    return this.#budget.tick();
  }

  /** Lets other calls have a turn. Throws if the run was cancelled, or is out of time or memory. */
  pause(): Promise<void> {
    return this.#budget.pause();
  }

  async pauseIfDue(): Promise<void> {
    if (this.#budget.isDue) await this.pause();
  }

  /** Writes to the owner's log, which no caller sees. */
  log(entry: LogEntry): void {
    if (++this.#logged.entries <= RUN_LIMITS.logEntries)
      this.settings.log?.(this.secrets.scrub({ ...entry, message: noticeText(entry.message) }));
    if (this.#logged.entries === RUN_LIMITS.logEntries)
      this.settings.log?.({ level: 'warning', node: 'Modelwright', message: 'The rest of this run is not logged.' });
  }

  /** The texts of the queries that the run makes from the first call of this on. */
  collectQueries(): Set<string> {
    this.#tx.queries ??= new Set();
    return this.#tx.queries;
  }

  /** Counts memory that the run will keep, by estimate. */
  allocate(bytes: number): void {
    this.#budget.allocate(bytes);
  }

  /** Runs one call inside another, up to the limit of depth. */
  async nested<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (this.#depth >= RUN_LIMITS.callDepth) {
      const hint = 'Look for a recursion that never ends.';
      throw overLimit(`Calls are nested too deeply, at ${name}`, RUN_LIMITS.callDepth, hint);
    }
    this.#depth++;
    try {
      // Unwinds the stack, which would otherwise overflow before the limit.
      await undefined;
      return await work();
    } catch (error) {
      throw this.secrets.scrubError(error);
    } finally {
      this.#depth--;
    }
  }

  /** Rolls back what `work` did if it throws an error that `isUndone` accepts. Any other error must end the run. */
  savepoint<T>(work: () => Promise<T>, isUndone: (error: unknown) => boolean = isCatchable): Promise<T> {
    return this.#tx.inSavepoint(() => {
      this.#rememberPendingWrites();
      return work();
    }, isUndone);
  }

  /** Rolls back to the innermost savepoint, or to the start of the run. */
  async rollBack(): Promise<void> {
    await this.#tx.rollBack();
    this.#rememberPendingWrites();
  }

  /** From now on, `rollBack` keeps what has been done so far. */
  async moveSavepoint(): Promise<void> {
    await this.#tx.moveSavepoint();
    this.#rememberPendingWrites();
  }

  /** Does work for another caller, in this run's transaction and budget. What it tells that caller is not reported. */
  as<T>(caller: Caller, work: (run: Run) => Promise<T>): Promise<T> {
    const { tx, schema, now, spent, auditCall } = this.session;
    const other = new Run(this.#call, { ...startSession(tx, schema, caller, now), spent, auditCall }, this);
    return other.savepoint(async () => {
      const result = await work(other);
      await other.session.pendingWrites.assertInsideRules(other.session);
      return result;
    });
  }

  #rememberPendingWrites(): void {
    const { pendingWrites } = this.session;
    this.#tx.remember(pendingWrites, () => pendingWrites.capture());
  }

  /**
   * Call before changing something in memory. `capture` runs once for each savepoint, and returns the function that
   * undoes the change.
   */
  remember(subject: object, capture: () => () => void): void {
    this.#tx.remember(subject, capture);
  }

  /** Call before a side effect, such as writing a file. It stops a dry run, and the run can no longer be restarted. */
  async actOutside(what: string): Promise<void> {
    this.#budget.check();
    if (this.isOffline)
      throw new ModelwrightError('REQUEST_FAILED', `Nothing may act outside the workspace here: ${what}.`);
    await this.#tx.flush();
    await this.session.pendingWrites.assertSettled(this.session);
    if (this.#call.options.dryRun) throw new DryRunStop(what);
    if (!this.#call.hasActedOutside) await this.#call.options.beforeActingOutside?.(this);
    await this.#tx.beforeSideEffect();
    this.#call.beforeActingOutside?.();
    this.#call.hasActedOutside = true;
  }

  /** Adds a warning to the reply, unless it has the same one already. */
  warn(text: string): void {
    if (this.#warned.has(text) || this.messages.isFull) return;
    this.#warned.add(text);
    this.messages.add({ type: 'Warning', text: this.secrets.scrub(text) });
  }

  /**
   * Returns the error of a request or file that the owner has not allowed. The caller is warned even if a handler
   * catches it.
   */
  notAllowed<Failure extends ModelwrightError>(error: Failure): Failure {
    this.warn(error.message);
    return error;
  }

  /** Waits for something outside, but not past the run's time or its cancellation. */
  async wait<T>(outcome: Promise<T>): Promise<T> {
    const [result] = await Promise.all([this.#budget.wait(outcome), this.#tx.releaseSnapshot()]);
    return result;
  }

  /**
   * Writes in a transaction of its own, which no rollback of the run takes back. A run that holds the write lock cannot
   * wait for that, so a failure is only logged.
   */
  async writeApart(work: (tx: Transaction) => Promise<void>): Promise<void> {
    const written = transact(this.#call.database, { mode: 'write' }, work).catch((error: Error) =>
      log(`A write apart from its call failed: ${error.message}`, { level: 'warn' }),
    );
    if (!this.isWriting) await this.wait(written);
  }

  /** Makes sure that all that the run has read belongs to one moment. Otherwise the attempt ends in a conflict. */
  confirmReads(): Promise<void> {
    return this.#tx.confirmReads();
  }

  async request(request: OutboundRequest): Promise<OutboundResponse> {
    try {
      return await sendRequest(request, {
        allowed: this.settings.allowedHosts,
        namesHosts: this.session.permissions.isUnrestricted,
        mostMs: this.remainingMs,
        signal: this.#call.options.signal,
        beforeSending: async (description) => {
          await this.#tx.releaseSnapshot();
          await this.actOutside(description);
        },
      });
    } catch (error) {
      this.#budget.check();
      throw error instanceof ModelwrightError && error.code === 'FORBIDDEN' ? this.notAllowed(error) : error;
    }
  }

  actions(): Promise<ActionTable<Action>> {
    return this.#call.actions(this.session.schema);
  }

  /** Takes and returns JSON. The caller needs the action's execute grant. */
  async callAction(
    name: string,
    params: Readonly<Record<string, unknown>>,
    options?: ParameterOptions,
  ): Promise<unknown> {
    const action = (await this.actions()).find(this.session, name);
    this.session.auditCall.action ??= action.name;
    // This saves a snapshot and the repeating of its reads. Inside another action, the lock could be held for long.
    if (this.#depth === 0 && action.isShortWrite?.()) await this.#tx.startWriting();
    return this.nested(action.name, () => this.savepoint(() => action.run(this, params, options)));
  }

  /** Runs one attempt and builds its report. It neither commits nor ends the transaction. */
  async perform<T>(work: (run: Run) => Promise<T>): Promise<RunReport<T>> {
    const { dryRun, rollBack } = this.#call.options;
    const { messages, validation, pages, trace } = this;
    let outcome: Pick<RunReport<T>, 'value' | 'stopped'>;
    try {
      outcome = { value: await work(this) };
      await this.session.pendingWrites.assertInsideRules(this.session);
      this.#budget.check();
    } catch (error) {
      this.secrets.scrubError(error);
      if (error instanceof ModelwrightError && trace) throw new TracedError(error, this.secrets.scrub(trace.steps));
      if (!(error instanceof DryRunStop)) throw error;
      outcome = { stopped: error.message };
    }
    await this.#tx.flush();
    const mayRead = this.session.caller.scopes.includes('data:read');
    const written = dryRun && mayRead ? await writesOfCall(this.session, () => this.#tx.rollBackAll()) : undefined;
    if (dryRun || rollBack) await this.#tx.rollBackAll();
    return {
      ...outcome,
      messages,
      validation,
      pages,
      trace: trace && this.secrets.scrub(trace.steps),
      changes: dryRun ? this.secrets.scrub(written?.items ?? []) : undefined,
      hasMoreChanges: written?.hasMore,
    };
  }
}
