import type { Caller, Schema, SchemaCache } from '../core/index.js';
import { type Session, startSession } from '../records/index.js';
import type { Connection, Database } from '../storage/database.js';
import { readVersion } from '../workspace/documents.js';
import { type ActionKind, ActionTable } from './action.js';
import { Budget } from './budget.js';
import { conflictAfterSending } from './failures.js';
import { LateWriter, Outdated } from './late-writer.js';
import { logicIn, type RecordHandlers } from './logic.js';
import type { RunReport } from './report.js';
import { type Call, Run, type RunOptions } from './run.js';
import type { CheckedSettings } from './settings.js';
import { type Access, accessTo, readingAccessTo } from './transaction.js';

/** What the layers above hand in. Each is loaded by the first call that needs it. */
export interface RunnerParts {
  readonly actionKinds: readonly (() => Promise<ActionKind>)[];
  readonly handlers: () => Promise<RecordHandlers<Run>>;
}

type Attempt<T> = (schema: Schema, access: Access) => Promise<T>;

/** Runs one part of a bulk transaction, in a session whose limits of work and time are its own. */
export type InPart = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

/** Follows the work of one call that has an idempotency key. */
export interface CallWatcher {
  /** Whether the call is inside its write transaction, so that what it reads may yet be rolled back. */
  hasUncommittedWork(): boolean;
  sessionStarted(session: Session): void;
  /** May throw, to end the attempt before anything has left. */
  beforeActingOutside(): void;
}

const ignore = (): void => {};

function startWriting(call: Call, tx: Connection): void {
  call.writer = tx;
  call.budget.startWriting();
}

/** Gives each outermost call its transaction, and starts it again after a conflict. */
export class Runner {
  readonly #database: Database;
  readonly #schemas: SchemaCache;
  readonly #parts: RunnerParts;
  readonly #settings: CheckedSettings;
  #tables = new WeakMap<Schema, Promise<ActionTable>>();
  #watcher: CallWatcher | undefined;
  #lastSchema: Schema | undefined;

  constructor(database: Database, schemas: SchemaCache, parts: RunnerParts, settings: CheckedSettings) {
    this.#database = database;
    this.#schemas = schemas;
    this.#parts = parts;
    this.#settings = settings;
  }

  /** The runner of one call, on its own view of the database. */
  through(database: Database, watcher: CallWatcher): Runner {
    const runner = new Runner(database, this.#schemas, this.#parts, this.#settings);
    runner.#tables = this.#tables;
    runner.#watcher = watcher;
    return runner;
  }

  actions(schema: Schema): Promise<ActionTable> {
    const table = this.#tables.get(schema) ?? this.#listActions(schema);
    this.#tables.set(schema, table);
    return table;
  }

  async run<T>(caller: Caller, options: RunOptions, work: (run: Run) => Promise<T>): Promise<RunReport<T>> {
    const call = this.#newCall(options);
    const attempt: Attempt<RunReport<T>> = (schema, access) => {
      const session = this.#startSession(this.#database, schema, caller);
      return new Run(call, session, access).perform(work);
    };
    // A call with a key that starts again has the write lock already, so the time for holding it runs from now.
    if (options.alone || this.#watcher?.hasUncommittedWork()) {
      return this.#database.transaction('sole write', async (tx) => {
        startWriting(call, tx);
        return attempt(await this.#schemaIn(tx), accessTo(tx));
      });
    }
    const schema = await this.#currentSchema();
    const late = new LateWriter(this.#database, call.budget, async (tx) => (await readVersion(tx)) === schema.version);
    const first = attempt(schema, late);
    try {
      const withoutWriting = await Promise.race([first, late.wantsToWrite]);
      if (withoutWriting) return withoutWriting;
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      late.refuse();
    } finally {
      await late.releaseSnapshot();
    }
    return this.#finishWriting(call, late, first, attempt).finally(() => late.refuse());
  }

  /** A session in which no event handler fires. */
  async session(tx: Connection, caller: Caller): Promise<Session> {
    return this.#startSession(tx, await this.#schemaIn(tx), caller);
  }

  /** A transaction of the record tools. It gets a run only if a handler or a calculated attribute needs one. */
  transact<T>(mode: 'read' | 'write', caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T> {
    let call: Call | undefined;
    return this.#database.transaction(mode, async (tx) => {
      if (call?.hasActedOutside) throw conflictAfterSending();
      const session = await this.session(tx, caller);
      let run: Run | undefined;
      const startRun = (): Run => {
        call ??= this.#newCall({});
        if (mode === 'write') startWriting(call, tx);
        return new Run(call, session, mode === 'write' ? accessTo(tx) : readingAccessTo(tx));
      };
      const logic = logicIn(() => {
        run ??= startRun();
        return run;
      }, this.#parts.handlers);
      const result = await work({ ...session, logic });
      await session.pendingWrites.assertInsideRules(session);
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
    return this.#database.transaction(mode, async (tx) => {
      if (hasActedOutside) throw conflictAfterSending();
      const whole = await this.session(tx, caller);
      const inPart: InPart = async (partWork) => {
        const call = this.#newCall(options);
        const session = { ...whole, spent: { hashes: 0, expandedRecords: 0 } };
        const run = new Run(call, session, mode === 'long read' ? readingAccessTo(tx) : accessTo(tx));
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

  #startSession(tx: Connection, schema: Schema, caller: Caller): Session {
    const session = startSession(tx, schema, caller, this.#settings.now());
    this.#watcher?.sessionStarted(session);
    return session;
  }

  #schemaIn(tx: Connection): Promise<Schema> {
    return this.#schemas.within(tx, !this.#watcher?.hasUncommittedWork());
  }

  async #currentSchema(): Promise<Schema> {
    const known = this.#lastSchema;
    if (known && known.version === (await readVersion(this.#database))) return known;
    this.#lastSchema = await this.#database.transaction('read', (tx) => this.#schemaIn(tx));
    return this.#lastSchema;
  }

  #finishWriting<T>(call: Call, late: LateWriter, first: Promise<T>, attempt: Attempt<T>): Promise<T> {
    // What can no longer be started again does not compete with other writers, and so cannot lose to one.
    return this.#database.transaction(call.hasActedOutside ? 'sole write' : 'write', async (tx) => {
      startWriting(call, tx);
      if (await late.resumeIn(tx)) return first;
      await first.catch(ignore);
      if (call.hasActedOutside) throw conflictAfterSending();
      return attempt(await this.#schemaIn(tx), accessTo(tx));
    });
  }

  #newCall(options: RunOptions): Call {
    return {
      options,
      settings: this.#settings,
      budget: new Budget(options),
      hasActedOutside: false,
      beforeActingOutside: this.#watcher?.beforeActingOutside,
      handlers: this.#parts.handlers,
      actions: (schema) => this.actions(schema),
    };
  }

  async #listActions(schema: Schema): Promise<ActionTable> {
    const lists = this.#parts.actionKinds.map(async (load) => (await load()).actions(schema));
    return new ActionTable((await Promise.all(lists)).flat());
  }
}
