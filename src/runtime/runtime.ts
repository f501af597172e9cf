import type { ApplyOptions, ChangeSession, Parts } from '../authoring/index.js';
import { type DocumentsOutcome, type DocumentWrite, type ScriptOutcome, UPGRADE_STEPS } from '../authoring/index.js';
import { ModelwrightError } from '../common/errors.js';
import type { RunSettings } from '../common/run-settings.js';
import { DEFAULT_SCOPES } from '../common/scopes.js';
import { quote } from '../common/text.js';
import { authorOf, type Caller, onBehalfOf, type Schema, SchemaCache, type UserCaller } from '../core/index.js';
import type { FileStore } from '../files/index.js';
import { authenticate, findUserById, requireUser } from '../identity/index.js';
import type { JobKinds } from '../jobs/index.js';
import { MDL_LANGUAGE } from '../mdl/documents.js';
import type { Script } from '../mdl/script/script.js';
import type { Session } from '../records/index.js';
import { callerOf, preloadSources, type User } from '../records/index.js';
import type { ActionTable, KeyedRequest, Run, RunOptions, RunReport } from '../run/index.js';
import {
  type CallWatcher,
  type CheckedSettings,
  checkSettings,
  type InBatch,
  type InPart,
  KeptCalls,
  Runner,
  type RunnerParts,
} from '../run/index.js';
import type { Connection, Database } from '../storage/database.js';
import { openDatabase } from '../storage/open.js';
import type { Staging } from '../storage/staging.js';
import { Statistics } from '../storage/statistics.js';
import { IN_MEMORY } from '../storage/target.js';
import { transact } from '../storage/transaction.js';
import { type ChangeEffects, type ChangeResult, type Proposal, writeChange } from '../workspace/write-path.js';
import { LazyFiles } from './lazy-files.js';

export type RuntimeParts = Parts & RunnerParts & { readonly jobKinds: JobKinds };

/** Where the model really lives, when the workspace only holds a copy of it. */
export interface Origin {
  /** Such as a file's name, for messages. */
  readonly name: string;
  /** Takes every script, queries too. Without it, a script that writes is refused. */
  apply?(caller: Caller, script: Script, options: ApplyOptions): Promise<ChangeResult<ScriptOutcome>>;
  /** Brings the copy up to date, before each read. */
  refresh?(): Promise<void>;
  close?(): Promise<void>;
}

/** A server that only serves records never needs it. */
const loadScripts = () => import('../authoring/changes/apply-script.js');

function actingAs(name: string, user: User | undefined): UserCaller {
  if (!user?.enabled) {
    throw new ModelwrightError(
      'UNAUTHENTICATED',
      `The user ${quote(name)} is ${user ? 'blocked or inactive' : 'gone'}.`,
    );
  }
  return callerOf(user, DEFAULT_SCOPES);
}

/** An open workspace, running whatever its model is at the moment of each call. */
export class Runtime {
  readonly parts: RuntimeParts;
  readonly database: Database;
  readonly #runner: Runner;
  /** Some version of the schema. Use it only for the built-in tables, which no change moves. */
  readonly #anySchema: Schema;
  readonly #kept: KeptCalls;
  readonly #statistics: Statistics;
  readonly #files: LazyFiles;
  #origin: Origin | undefined;
  #isScratch = false;

  private constructor(
    database: Database,
    parts: RuntimeParts,
    runner: Runner,
    anySchema: Schema,
    kept: KeptCalls,
    statistics: Statistics,
    files: LazyFiles,
  ) {
    this.parts = parts;
    this.database = database;
    this.#runner = runner;
    this.#anySchema = anySchema;
    this.#kept = kept;
    this.#statistics = statistics;
    this.#files = files;
  }

  static async open(
    target: string,
    parts: RuntimeParts,
    settings: RunSettings = {},
    hasOneCaller = false,
  ): Promise<Runtime> {
    const checked = checkSettings(settings, target);
    const database = await openDatabase(
      target,
      UPGRADE_STEPS.map((step) => (tx) => step(tx, parts)),
      { statementMs: checked.statementMs, hasOneCaller },
    );
    try {
      const schemas = new SchemaCache();
      const anySchema = await transact(database, { mode: 'read' }, async (tx) => {
        const schema = await schemas.within(tx);
        await preloadSources(tx, schema);
        return schema;
      });
      const runner = new Runner(database, schemas, parts, checked);
      return new Runtime(
        database,
        parts,
        runner,
        anySchema,
        new KeptCalls(database),
        new Statistics(database),
        new LazyFiles(database, checked.s3),
      );
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  /** The same workspace as a copy of the origin's model. It refuses every write, which would be lost with the copy. */
  mirroring(origin: Origin): Runtime {
    const mirror = new Runtime(
      this.database,
      this.parts,
      this.#runner,
      this.#anySchema,
      this.#kept,
      this.#statistics,
      this.#files,
    );
    mirror.#origin = origin;
    return mirror;
  }

  get settings(): CheckedSettings {
    return this.#runner.settings;
  }

  get isMirror(): boolean {
    return this.#origin !== undefined;
  }

  #beforeWriting(): void {
    if (this.#origin) {
      throw new ModelwrightError('READ_ONLY', `${this.#origin.name} is opened read-only.`, {
        hint: 'To work on it here, bring it into a workspace with "modelwright import".',
      });
    }
    this.#statistics.noteWrite();
  }

  read<T>(caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T> {
    const start = (): Promise<T> => this.#runner.transact('read', caller, work);
    return this.#origin?.refresh?.().then(start) ?? start();
  }

  /** `work` may run more than once, so it must do nothing outside the session. */
  async write<T>(caller: Caller, work: (session: Session) => Promise<T>): Promise<T> {
    this.#beforeWriting();
    return await this.#runner.transact('write', caller, work);
  }

  /** As `read`, for work that may take long. */
  async readBulk<T>(caller: Caller, work: (session: Session, inPart: InPart) => Promise<T>): Promise<T> {
    return this.#runner.bulk('long read', caller, {}, work);
  }

  /** As `write`, with all other writers kept out. */
  async writeBulk<T>(
    caller: Caller,
    options: RunOptions,
    work: (session: Session, inPart: InPart) => Promise<T>,
  ): Promise<T> {
    this.#beforeWriting();
    return this.#runner.bulk('sole write', caller, options, work);
  }

  /** As `write`, for several small calls of actions. */
  async batch<T>(
    caller: Caller,
    signal: AbortSignal,
    work: (session: Session, inBatch: InBatch) => Promise<T>,
  ): Promise<T> {
    this.#beforeWriting();
    return this.#runner.batch(caller, signal, work);
  }

  /** For many inserts that let other writers go on. Undefined if the database cannot do that. */
  async beginStaging(): Promise<Staging | undefined> {
    this.#beforeWriting();
    return this.database.beginStaging?.();
  }

  /** For the end of a write that may have changed the size of a table by much. */
  refreshStatistics(): Promise<void> {
    return this.#statistics.refreshNow();
  }

  /** One outermost call of actions, in one transaction. `work` may run more than once. */
  async run<T>(caller: Caller, options: RunOptions, work: (run: Run) => Promise<T>): Promise<RunReport<T>> {
    this.#beforeWriting();
    return this.#runner.run(caller, options, work);
  }

  /**
   * Gives the reply of `work`, or that of an earlier call with the same idempotency key. `work` may run more than once,
   * and must use only the runtime that it is given. `mustEnd` says that it has begun to act outside the workspace, and
   * so must not be cancelled: no retry could finish it.
   */
  async once(request: KeyedRequest, work: (runtime: Runtime, mustEnd: boolean) => Promise<object>): Promise<object> {
    if (this.#origin)
      throw new ModelwrightError(
        'INVALID_ARGUMENT',
        `No idempotencyKey can be kept with a write to ${this.#origin.name}.`,
        { hint: 'Leave it out. If no answer comes, look at the model before you repeat the call.' },
      );
    const { KeyedCall } = await import('../run/idempotency/keyed-call.js');
    const through = (database: Database, watcher: CallWatcher): Runtime =>
      new Runtime(
        database,
        this.parts,
        this.#runner.through(database, watcher),
        this.#anySchema,
        this.#kept,
        this.#statistics,
        this.#files,
      );
    return new KeyedCall(this.#kept, request, (holdsKey, view) =>
      work(view ? through(...view) : this, holdsKey),
    ).reply();
  }

  files(): Promise<FileStore> {
    return this.#files.store();
  }

  actions({ schema }: Session): Promise<ActionTable> {
    return this.#runner.actions(schema);
  }

  /** Every change of documents goes through here. `propose` runs with all other writers kept out. */
  async change<Outcome extends ChangeEffects>(
    caller: Caller,
    options: ApplyOptions,
    propose: (session: ChangeSession) => Promise<Proposal<Outcome>> | Proposal<Outcome>,
  ): Promise<ChangeResult<Outcome>> {
    this.#beforeWriting();
    return writeChange(
      this.database,
      { ...options, author: authorOf(caller) },
      async (tx) => {
        const session = await this.#runner.session(tx, caller);
        return this.#judged(session, await propose({ ...session, run: (...call) => this.#runner.runIn(...call) }));
      },
      onBehalfOf(caller, 'exclusive'),
    );
  }

  /** The proposal, with the model's stored tests run at its end. */
  #judged<Outcome extends ChangeEffects>({ schema, caller }: Session, proposal: Proposal<Outcome>): Proposal<Outcome> {
    const { edits } = proposal;
    const carryOut: typeof proposal.carryOut = async (stored, change) => {
      const outcome = await proposal.carryOut(stored, change);
      const next = { documents: schema.documents.with(stored), workspaceZone: schema.workspaceZone };
      if (next.documents.all(MDL_LANGUAGE, 'test').length === 0) return outcome;
      const { judgeChange } = await import('../authoring/testing/stored-tests.js');
      return judgeChange(this, { previous: schema, next, signal: caller.signal?.() }, outcome);
    };
    const mayAffectTests = edits.some(({ document }) => [MDL_LANGUAGE, 'flow'].includes(document.language));
    return mayAffectTests && !this.#isScratch ? { edits, carryOut } : proposal;
  }

  /** An empty workspace in memory, on the same clock. It can reach nothing outside. */
  async openScratch(statementTimeout: number): Promise<Runtime> {
    const { stoppedAt } = this.settings;
    const clock = stoppedAt === undefined ? undefined : new Date(stoppedAt);
    const scratch = await Runtime.open(IN_MEMORY, this.parts, { clock, statementTimeout });
    scratch.#isScratch = true;
    return scratch;
  }

  /** Writes documents of languages other than MDL. If none differs, what `propose` did in the session is undone. */
  async edit(
    caller: Caller,
    options: ApplyOptions,
    propose: (session: Session) => Promise<readonly DocumentWrite[]> | readonly DocumentWrite[],
  ): Promise<ChangeResult<DocumentsOutcome>> {
    const { proposeWrites } = await import('../authoring/changes/write-documents.js');
    return this.change(caller, options, async (session) => proposeWrites(this.parts, session, await propose(session)));
  }

  async apply(caller: Caller, script: Script, options: ApplyOptions = {}): Promise<ChangeResult<ScriptOutcome>> {
    if (this.#origin?.apply) return this.#origin.apply(caller, script, options);
    // Queries alone need no lock, and so never wait for a writer.
    if (!script.writes) return { ...(await this.query(caller, script)), change: null, summary: [], losses: [] };
    const { proposeScript } = await loadScripts();
    const whole = script.mentionsOpenApi
      ? await (await import('../integration/openapi/import-clients.js')).importClients(
          script,
          this.settings.allowedHosts,
        )
      : script;
    return this.change(caller, options, (session) => proposeScript(this.parts, session, whole));
  }

  /** Refuses a script that writes. */
  async query(caller: Caller, script: Script): Promise<Pick<ScriptOutcome, 'output' | 'warnings'>> {
    if (this.#origin?.apply && !script.writes) return this.#origin.apply(caller, script, {});
    const { answerQueries } = await loadScripts();
    return this.read(caller, (session) =>
      answerQueries(session, script, async () => (await this.actions(session)).flowSignatures(session)),
    );
  }

  /** Undefined for a key that is unknown, revoked, expired or suspended. */
  authenticate(key: string): Promise<UserCaller | undefined> {
    return authenticate(this.database, this.#anySchema, key, (caller, work) =>
      this.#runner.transact('read', caller, work),
    );
  }

  /** For one statement on the built-in tables, which needs no transaction. */
  lookUp<T>(work: (connection: Connection, schema: Schema) => Promise<T>): Promise<T> {
    return work(this.database, this.#anySchema);
  }

  /** For the local owner's `--as`: the user, as a key with the default scopes would be. */
  async impersonate(name: string): Promise<UserCaller> {
    return actingAs(name, await requireUser(this.database, this.#anySchema, name));
  }

  /** The impersonated user as it is now. By id, because its name may since have passed to someone else. */
  async refresh({ userId, name }: UserCaller): Promise<UserCaller> {
    return actingAs(name, await findUserById(this.database, this.#anySchema, userId));
  }

  async close(): Promise<void> {
    this.#kept.close();
    await this.#origin?.close?.();
    await this.#files.close();
    await this.#statistics.close();
    await this.database.close();
  }
}
