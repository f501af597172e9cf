import { extend } from '../common/collections.js';
import { type Caller, onBehalfOf, type Schema, type SchemaCache } from '../core/index.js';
import { type Session, startSession } from '../records/index.js';
import type { Database } from '../storage/database.js';
import { cancelled } from '../storage/failures.js';
import { type BeginOptions, type OpenTransaction, type Transaction, transact } from '../storage/transaction.js';
import { readVersion } from '../workspace/documents.js';
import { ActionTable } from './action-table.js';
import { Budget } from './budget.js';
import { conflictAfterSending } from './failures.js';
import { LateWriter } from './late-writer.js';
import { logicIn, type RecordHandlers } from './logic.js';
import type { RunReport } from './report.js';
import { type Action, type ActionKind, type Call, Run, type RunOptions } from './run.js';
import type { CheckedSettings } from './settings.js';

/** What the layers above hand in. Each is loaded by the first call that needs it. */
export interface RunnerParts {
  readonly actionKinds: readonly (() => Promise<ActionKind>)[];
  readonly handlers: () => Promise<RecordHandlers<Run>>;
}

/** Runs one part of a bulk transaction, in a session whose limits of work and time are its own. */
export type InPart = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

/** Runs one caller's call as a part of a batch. False if it failed, and left nothing. An error must end the batch. */
export type InBatch = (caller: Caller, options: RunOptions, work: (run: Run) => Promise<void>) => Promise<boolean>;

/** Follows the work of one call that has an idempotency key. */
export interface CallWatcher {
  /** Whether the call is inside its write transaction, so that what it reads may yet be rolled back. */
  hasUncommittedWork(): boolean;
  sessionStarted(session: Session): void;
  /** May throw, to end the attempt before anything has left. */
  beforeActingOutside(): void;
}

/** Gives each outermost call its transaction, and starts it again after a conflict. */
export class Runner {
  readonly #database: Database;
  /** The same, unless that is one call's view of it. */
  #workspaceDatabase: Database;
  readonly #schemas: SchemaCache;
  readonly #parts: RunnerParts;
  readonly settings: CheckedSettings;
  #tables = new WeakMap<Schema, Promise<ActionTable<Action>>>();
  #watcher: CallWatcher | undefined;
  #lastSchema: Schema | undefined;

  constructor(database: Database, schemas: SchemaCache, parts: RunnerParts, settings: CheckedSettings) {
    this.#database = database;
    this.#workspaceDatabase = database;
    this.#schemas = schemas;
    this.#parts = parts;
    this.settings = settings;
  }

  /** The runner of one call, on its own view of the database. */
  through(database: Database, watcher: CallWatcher): Runner {
    const runner = new Runner(database, this.#schemas, this.#parts, this.settings);
    runner.#workspaceDatabase = this.#workspaceDatabase;
    runner.#tables = this.#tables;
    runner.#watcher = watcher;
    return runner;
  }

  actions(schema: Schema): Promise<ActionTable<Action>> {
    const table = this.#tables.get(schema) ?? this.#listActions(schema);
    this.#tables.set(schema, table);
    return table;
  }

  async run<T>(caller: Caller, options: RunOptions, work: (run: Run) => Promise<T>): Promise<RunReport<T>> {
    const call = this.#newCall(options);
    // A call with a key that starts again has the write lock already, so the time for holding it runs from now.
    const isAlone = options.alone || this.#watcher?.hasUncommittedWork();
    const known = isAlone ? undefined : await this.#currentSchema();
    const begin = (how: BeginOptions): OpenTransaction | Promise<OpenTransaction> => {
      if (call.hasActedOutside) throw conflictAfterSending();
      // A read that only proved long starts again as a read.
      return known && (!how.conflicts || how.mode === 'long read')
        ? new LateWriter(this.#database, how, call, known.version)
        : this.#database.begin(how);
    };
    const overtime = (): Error | undefined => call.budget.writeOvertime();
    return transact({ begin }, onBehalfOf(caller, isAlone ? 'sole write' : 'write', overtime), async (tx) => {
      const isLate = known && tx instanceof LateWriter;
      const schema = isLate ? known : await this.#schemaIn(tx);
      if (!isLate) call.budget.startWriting();
      return new Run(call, this.#startSession(tx, schema, caller)).perform(work);
    });
  }

  /** A session in which no event handler fires. */
  async session(tx: Transaction, caller: Caller): Promise<Session> {
    return this.#startSession(tx, await this.#schemaIn(tx), caller);
  }

  /** A call with limits of its own, inside a transaction that the session's owner ends. */
  async runIn<T>(session: Session, options: RunOptions, work: (run: Run) => Promise<T>): Promise<T> {
    // Releasing it also releases the savepoint that the run leaves open, of which there could be thousands.
    const savepoint = await session.tx.savepoint();
    const run = new Run(this.#newCall(options), { ...session, spent: { hashes: 0, expandedRecords: 0 } });
    const { value } = await run.perform(work);
    await savepoint.release();
    return value as T;
  }

  /** One write transaction for several small calls. `signal` must come within moments, and ends the call that is under way. */
  batch<T>(caller: Caller, signal: AbortSignal, work: (session: Session, inBatch: InBatch) => Promise<T>): Promise<T> {
    const overtime = (): Error | undefined => (signal.aborted ? cancelled(signal.reason) : undefined);
    return transact(this.#database, { ...onBehalfOf(caller, 'write', overtime), isBrief: true }, async (tx) => {
      const session = await this.session(tx, caller);
      return work(session, async (other, options, call) => {
        const savepoint = await tx.savepoint();
        try {
          await new Run(this.#newCall({ ...options, signal }), this.#startSession(tx, session.schema, other)).perform(
            call,
          );
        } catch {
          await savepoint.rollBack();
          return false;
        }
        await savepoint.release();
        return true;
      });
    });
  }

  /** A transaction of the record tools. It gets a run only if a handler or a calculated attribute needs one. */
  transact<T>(mode: 'read' | 'write', caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T> {
    let call: Call | undefined;
    const overtime = (): Error | undefined => call?.budget.writeOvertime();
    return transact(this.#database, onBehalfOf(caller, mode, overtime), async (tx) => {
      if (call?.hasActedOutside) throw conflictAfterSending();
      const session = this.#startSession(tx, await this.#schemaIn(tx), caller);
      let run: Run | undefined;
      const startRun = (): Run => {
        call ??= this.#newCall({});
        if (mode === 'write') call.budget.startWriting();
        return new Run(call, session);
      };
      const logic = logicIn(() => {
        run ??= startRun();
        return run;
      }, this.#parts.handlers);
      const result = await work(extend(session, { logic }));
      if (mode === 'write') await session.pendingWrites.assertInsideRules(session);
      return result;
    });
  }

  /** A transaction for any number of records. They share one call in the audit trail. */
  bulk<T>(
    mode: 'long read' | 'sole write',
    caller: Caller,
    options: RunOptions,
    work: (session: Session, inPart: InPart) => Promise<T>,
  ): Promise<T> {
    let hasActedOutside = false;
    return transact(this.#database, { ...onBehalfOf(caller, mode), isLong: mode === 'long read' }, async (tx) => {
      if (hasActedOutside) throw conflictAfterSending();
      const whole = await this.session(tx, caller);
      const inPart: InPart = async (partWork) => {
        const call = this.#newCall(options);
        const session = { ...whole, spent: { hashes: 0, expandedRecords: 0 } };
        const run = new Run(call, session);
        try {
          return await partWork({ ...session, logic: run.session.logic });
        } finally {
          hasActedOutside ||= call.hasActedOutside;
        }
      };
      const result = await work(whole, inPart);
      await whole.pendingWrites.assertInsideRules(whole);
      return result;
    });
  }

  #startSession(tx: Transaction, schema: Schema, caller: Caller): Session {
    const session = startSession(tx, schema, caller, this.settings.now(), this.settings.s3);
    this.#watcher?.sessionStarted(session);
    return session;
  }

  #schemaIn(tx: Transaction): Promise<Schema> {
    return this.#schemas.within(tx, !this.#watcher?.hasUncommittedWork());
  }

  async #currentSchema(): Promise<Schema> {
    const known = this.#lastSchema;
    if (known && known.version === (await readVersion(this.#database))) return known;
    this.#lastSchema = await transact(this.#database, { mode: 'read' }, (tx) => this.#schemaIn(tx));
    return this.#lastSchema;
  }

  #newCall(options: RunOptions): Call {
    return {
      options,
      settings: this.settings,
      budget: new Budget(options),
      database: this.#workspaceDatabase,
      hasActedOutside: false,
      beforeActingOutside: this.#watcher?.beforeActingOutside,
      handlers: this.#parts.handlers,
      actions: (schema) => this.actions(schema),
    };
  }

  async #listActions(schema: Schema): Promise<ActionTable<Action>> {
    const lists = this.#parts.actionKinds.map(async (load) => (await load()).actions(schema));
    return new ActionTable((await Promise.all(lists)).flat());
  }
}
