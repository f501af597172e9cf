import { openRuntime } from './app/open.js';
import type { Extensions } from './app/plugins.js';
import { reportOf } from './authoring/index.js';
import type { Plugin } from './common/plugin.js';
import type { ApplyReport } from './common/results.js';
import type { JavaAction, LogEntry, MailSettings, RunSettings, S3Settings } from './common/run-settings.js';
import type { Scope } from './common/scopes.js';
import type { UserPreferences } from './common/user-preferences.js';
import { inTimeZone, localOwner, timeZoneOf } from './core/index.js';
import { addUser, createKey, revokeKey, setPreferences } from './identity/index.js';
import type { Worker } from './jobs/index.js';
import { Script } from './mdl/script/script.js';
import { runAfterStartup } from './runtime/index.js';
import type { Serving } from './server/mcp.js';
import type { GuardOptions, ListenOptions } from './server/options.js';
import { DEFAULT_TOOLSETS } from './tools/toolsets.js';

export type { Diagnostic } from './common/diagnostic.js';
export { type ErrorCode, ModelwrightError } from './common/errors.js';
export type { ApplyReport, JavaAction, LogEntry, MailSettings, Plugin, RunSettings, S3Settings, Scope };

export interface ServeOptions extends GuardOptions {
  /** The default is `data`. Added toolsets are always served. */
  readonly toolsets?: readonly string[];
  readonly allowTools?: readonly string[];
  readonly allowResources?: readonly string[];
  readonly readOnly?: boolean;
  /** False leaves the jobs to other servers. Otherwise the worker starts, unless `readOnly` is set. */
  readonly worker?: boolean;
}

/** A web-standard `fetch` function. Without the client's address, all clients share one rate limit. */
export type Handler = (request: Request, connection?: { readonly clientAddress?: string }) => Promise<Response>;

/** An open workspace, used with the local owner's rights. Every refusal is a `ModelwrightError`. */
export interface Workspace {
  /** Applies an MDL script, all or nothing. */
  apply(
    script: string,
    options?: { dryRun?: boolean; confirm?: boolean; message?: string; baseChange?: number },
  ): Promise<ApplyReport>;

  /** Replays here the changes that a clone has made, with their data steps, as one change. The clone is only read. */
  promote(
    source: string,
    options?: {
      dryRun?: boolean;
      confirm?: boolean;
      message?: string;
      prefer?: 'source' | 'here';
      until?: number;
      again?: boolean;
    },
  ): Promise<ApplyReport>;

  /** Calls any tool and returns its JSON. With `as`, the call has that user's rights. `timezone` is an IANA name. */
  call(
    tool: string,
    args?: Record<string, unknown>,
    options?: { as?: string; timezone?: string },
  ): Promise<Record<string, unknown>>;

  /** `entity` must extend System.User, and `data` holds further fields of its record. */
  addUser(
    name: string,
    options: { roles: readonly string[]; entity?: string; data?: Record<string, unknown> } & UserPreferences,
  ): Promise<{ id: string }>;

  /** Sets the user's own zone or language. */
  updateUser(name: string, preferences: UserPreferences): Promise<void>;

  /** The key is returned this once. `expires` is an ISO date or a duration such as `90d`. */
  createKey(
    user: string,
    options?: { name?: string; scopes?: readonly Scope[]; expires?: string },
  ): Promise<{ id: string; key: string }>;

  revokeKey(id: string): Promise<void>;

  /** The application's zone: the model's, or else that of the machine that made the workspace. */
  timeZone(): Promise<{ name: string; from: string }>;

  /** Adds a toolset of your own, for `call` and for the servers and handlers made afterwards. */
  addToolset(plugin: Plugin): Promise<void>;

  /**
   * Runs the model's after-startup microflow, then serves MCP to holders of keys, on 127.0.0.1 unless told otherwise.
   * Port 0 takes any free one.
   */
  serveHttp(options?: ServeOptions & ListenOptions): Promise<{ url: string; close(): Promise<void> }>;

  /** The same routes and guards, for a server of your own to mount. It too runs the after-startup microflow. */
  createHandler(options?: ServeOptions): Promise<Handler>;

  /** Runs jobs as they fall due, until `stop` or `close`. */
  startWorker(): Promise<{ stop(): Promise<void> }>;

  /** Runs the jobs that are due, and those that they add, until none is. It counts how their attempts ended. */
  runJobs(): Promise<{ done: number; retried: number; failed: number; held: number }>;

  /** For tests: stops the application's clock at this moment. Without one, the real clock counts again. */
  setClock(moment?: string | Date): void;

  /** Close any server first. */
  close(): Promise<void>;
}

/**
 * Opens a SQLite file or a `postgres://` URL, and makes the workspace if there is none. A new one takes this machine's
 * time zone.
 *
 * @example
 * const workspace = await openWorkspace('shop.db');
 * await workspace.apply('create entity Shop.Product (Name: String(100));');
 * await workspace.call('create_record', { objectName: 'Product', data: { Name: 'Kettle' } });
 * await workspace.close();
 */
export async function openWorkspace(target: string, settings: RunSettings = {}): Promise<Workspace> {
  const { createDispatcher, EVERYTHING } = await import('./app/table.js');
  let added: Extensions = { tools: [], plugins: [] };
  let dispatcher = createDispatcher();
  const runtime = await openRuntime(target, settings);
  const owner = localOwner('library');
  let worker: Worker | undefined;
  const loadWorker = async (): Promise<Worker> => {
    worker ??= (await import('./jobs/worker.js')).workerOf(runtime);
    return worker;
  };
  const prepare = async (options: ServeOptions): Promise<Serving> => {
    const { toolsets = DEFAULT_TOOLSETS.http, allowTools, allowResources, readOnly } = options;
    const served = { toolsets, allowTools, allowResources, readOnly, plugins: added.plugins, remote: true };
    const serving = { runtime, dispatcher: createDispatcher(served, added.tools) };
    if (!readOnly) await runAfterStartup(runtime);
    if (!readOnly && options.worker !== false) (await loadWorker()).start();
    return serving;
  };
  return {
    apply: async (script, options) =>
      reportOf(await runtime.apply(owner, await Script.parse(script), options), options?.dryRun),
    async promote(source, options) {
      const { promote } = await import('./authoring/promotion/promote.js');
      return reportOf(await promote(runtime, owner, source, options), options?.dryRun);
    },
    async call(tool, args, options) {
      const user = options?.as === undefined ? owner : await runtime.impersonate(options.as);
      const caller = inTimeZone(user, options?.timezone);
      // Through JSON, so that the result is exactly what a client over a transport gets.
      return JSON.parse(
        JSON.stringify(await dispatcher.call(tool, args, { runtime, caller, files: 'anywhere' })),
      ) as Record<string, unknown>;
    },
    addUser: async (name, options) => ({
      id: await runtime.write(owner, (session) => addUser(session, { ...options, name })),
    }),
    async updateUser(name, preferences) {
      await runtime.write(owner, (session) => setPreferences(session, name, preferences));
    },
    async createKey(user, options) {
      const { id, key } = await runtime.write(owner, (session) => createKey(session, { ...options, user }));
      return { id, key };
    },
    async revokeKey(id) {
      await runtime.write(owner, (session) => revokeKey(session, id));
    },
    timeZone: () => runtime.read(owner, timeZoneOf),
    async addToolset(plugin) {
      const { addPlugin } = await import('./app/plugins.js');
      added = addPlugin(added, plugin);
      dispatcher = createDispatcher({ ...EVERYTHING, plugins: added.plugins }, added.tools);
    },
    serveHttp: async (options = {}) => (await import('./server/http.js')).startHttp(await prepare(options), options),
    async createHandler(options = {}) {
      const [{ createHttpApp, loadWeb }, serving] = [await import('./server/http-app.js'), await prepare(options)];
      const app = createHttpApp(serving, options, await loadWeb(serving, options));
      return (request, connection) => app.fetch(request, { peer: connection?.clientAddress });
    },
    async startWorker() {
      const started = await loadWorker();
      started.start();
      return { stop: () => started.stop() };
    },
    runJobs: async () => (await loadWorker()).drain(),
    setClock(moment) {
      runtime.settings.setClock(moment);
      worker?.wake();
    },
    async close() {
      await worker?.stop();
      await runtime.close();
    },
  };
}
