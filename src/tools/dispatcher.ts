import { extend } from '../common/collections.js';
import { type ErrorBody, ModelwrightError } from '../common/errors.js';
import { logBug } from '../common/log.js';
import { didYouMean } from '../common/near-name.js';
import { isFailure } from '../common/results.js';
import { isObject, quote } from '../common/text.js';
import type { Caller, Schema } from '../core/index.js';
import { actAs, hasAs } from './act-as.js';
import { parseArguments } from './arguments.js';
import { type CallContext, DispatchContext } from './context.js';
import { fitRecord } from './data/shared.js';
import { manualPages, type Readable } from './guide.js';
import { GUIDE_TOOL } from './guide-tool.js';
import { isDryRun, splitKey } from './idempotency.js';
import { type CallTrace, Metrics } from './metrics.js';
import { type RunningCall, RunningCalls } from './running-calls.js';
import { forReaders, type Introspection, type PluginStatus, type Prompt, type Resource, type Tool } from './tool.js';
import { TOOLSETS } from './toolsets.js';

export interface ToolTable {
  readonly tools: readonly Tool[];
  readonly resources: readonly Resource[];
  readonly prompts?: readonly Prompt[];
}

export interface DispatchOptions {
  readonly toolsets: readonly string[];
  /** Those of the toolsets that are listed only while the workspace has documents in the language of that name. */
  readonly listedIfUsed?: readonly string[];
  /** Tools to serve whatever their toolset, even if they use the host. */
  readonly allowTools?: readonly string[];
  readonly allowResources?: readonly string[];
  readonly readOnly?: boolean;
  /** The calls come over a network. */
  readonly remote?: boolean;
  readonly plugins?: readonly PluginStatus[];
  readonly trace?: (call: CallTrace) => void;
}

type Scoped = Pick<Caller, 'scopes'>;

/** What a caller may see of a failure. A bug's details go to the log, never to the caller. */
export function toErrorBody(error: unknown, context: string): ErrorBody {
  if (error instanceof ModelwrightError)
    return { ...error.toJSON(), ...(error.current && { current: fitRecord(error.current) }) };
  logBug(context, error);
  return { code: 'INTERNAL_ERROR', message: 'The call failed through a fault of the server. Its log has the details.' };
}

const mayUse = ({ scopes }: Scoped, { scope }: Pick<Tool, 'scope'>): boolean =>
  scope === 'any' || scopes.includes(scope);

/** A copy would build the tool's schema, which may be made only on demand. */
const listedIfUsed = (tool: Tool): Tool =>
  Object.assign(Object.create(tool), { isUseful: ({ documents }: Schema) => documents.all(tool.toolset).length > 0 });

function requireKnown(what: string, asked: readonly string[], known: readonly string[]): void {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new ModelwrightError('INVALID_ARGUMENT', `There is no ${what} ${quote(unknown)}.${didYouMean(unknown, known)}`);
}

/** Authorises, validates, runs and times every tool call, whichever transport carried it. */
export class Dispatcher implements Introspection {
  readonly toolsets: readonly string[];
  readonly readOnly: boolean;
  readonly plugins: readonly PluginStatus[];
  readonly metrics = new Metrics();
  readonly running: RunningCalls;
  readonly #table: ToolTable;
  readonly #options: DispatchOptions;
  readonly #tools: ReadonlyMap<string, Tool>;

  constructor(table: ToolTable, options: DispatchOptions) {
    const { toolsets, allowTools = [], allowResources = [], readOnly = false, remote, plugins = [] } = options;
    requireKnown(
      'tool',
      allowTools,
      table.tools.map(({ name }) => name),
    );
    requireKnown(
      'resource',
      allowResources,
      table.resources.map(({ uri }) => uri),
    );
    requireKnown('toolset', toolsets, [...TOOLSETS, ...table.tools.map(({ toolset }) => toolset)]);
    const served = table.tools
      .filter(
        ({ name, toolset, usesHost }) =>
          allowTools.includes(name) || (toolsets.includes(toolset) && !(remote && usesHost)),
      )
      .map((tool) =>
        options.listedIfUsed?.includes(tool.toolset) && !allowTools.includes(tool.name) ? listedIfUsed(tool) : tool,
      )
      .map((tool) => (readOnly ? forReaders(tool) : tool))
      .filter((tool) => (!readOnly || tool.effect === 'reads') && !tool.isOff?.());
    this.toolsets = toolsets;
    this.readOnly = readOnly;
    this.plugins = plugins;
    this.running = new RunningCalls(remote === true);
    this.#table = table;
    this.#options = options;
    this.#tools = new Map(served.map((tool) => [tool.name, tool]));
  }

  /** Exactly the tools that the caller can call. */
  tools(caller: Scoped): Tool[] {
    return [...this.#tools.values()].filter((tool) => mayUse(caller, tool));
  }

  /**
   * Lists the resources of the toolsets in which the caller can call a tool, and those that the owner allows by name.
   */
  resources(caller: Scoped): Resource[] {
    const toolsets = new Set(this.tools(caller).flatMap(({ toolset, scope }) => (scope === 'any' ? [] : toolset)));
    return this.#table.resources.filter(
      ({ uri, toolset }) => toolsets.has(toolset) || this.#options.allowResources?.includes(uri),
    );
  }

  servesManual(caller: Scoped): boolean {
    return this.tools(caller).some(({ name }) => name === GUIDE_TOOL);
  }

  /** Finds a listed resource, or a page of the manual. */
  async resource(caller: Scoped, uri: string): Promise<Readable | undefined> {
    const isIt = (one: Readable): boolean => one.uri === uri;
    return (
      this.resources(caller).find(isIt) ?? (this.servesManual(caller) ? (await manualPages()).find(isIt) : undefined)
    );
  }

  prompts(caller: Scoped): Prompt[] {
    return (this.#table.prompts ?? []).filter(
      (prompt) => this.toolsets.includes(prompt.toolset) && mayUse(caller, prompt),
    );
  }

  /** Whether the product has such a tool or resource at all, served or not. */
  knows(nameOrUri: string): boolean {
    return (
      this.#table.tools.some(({ name }) => name === nameOrUri) ||
      this.#table.resources.some(({ uri }) => uri === nameOrUri)
    );
  }

  listsIfUsed(toolset: string): boolean {
    return this.#options.listedIfUsed?.includes(toolset) ?? false;
  }

  serves(name: string): boolean {
    return this.#tools.has(name);
  }

  find(name: string, caller: Scoped): Tool {
    const tool = this.#tools.get(name);
    if (!tool) {
      const names = this.tools(caller).map((one) => one.name);
      throw new ModelwrightError('UNKNOWN_TOOL', `No tool ${quote(name)} is served here.${didYouMean(name, names)}`);
    }
    if (!mayUse(caller, tool)) throw new ModelwrightError('FORBIDDEN', `${name} needs the ${tool.scope} scope.`);
    return tool;
  }

  call(name: string, args: unknown, context: CallContext): Promise<object> {
    const known = this.#tools.get(name);
    return this.watch(known ? name : 'unknown', context, known?.effect === 'reads', (signal) => {
      const [tool, own] = [this.find(name, context.caller), extend(context, { signal })];
      return hasAs(tool, args)
        ? actAs(args, own).then((acting) => this.#run(tool, ...acting))
        : this.#run(tool, args, own);
    });
  }

  /** Counts, times and traces one call under the name `tool`, and holds it to its caller's share of the server. */
  async watch<T extends object>(
    tool: string,
    context: CallContext,
    onlyReads: boolean,
    work: (signal: () => AbortSignal) => Promise<T>,
  ): Promise<T> {
    const started = performance.now();
    let errorCode: string | undefined;
    let running: RunningCall | undefined;
    this.metrics.running++;
    try {
      running = this.running.start(context, onlyReads);
      const result = await work(running.signal);
      if (isFailure(result)) errorCode = isObject(result.error) ? String(result.error.code) : 'ACTION_FAILED';
      return result;
    } catch (error) {
      errorCode = error instanceof ModelwrightError ? error.code : 'INTERNAL_ERROR';
      throw error;
    } finally {
      const call = {
        at: Date.now(),
        tool,
        caller: context.caller.name,
        milliseconds: performance.now() - started,
        errorCode,
      };
      if (running) this.running.end(running);
      this.metrics.running--;
      this.metrics.record(call);
      this.#options.trace?.(call);
    }
  }

  #run(tool: Tool, given: unknown, context: CallContext): Promise<object> {
    const { key, args: own } = splitKey(tool, given, context.idempotencyKey);
    const args = parseArguments(tool, own);
    const contextOf = (call: CallContext): DispatchContext => new DispatchContext(call, this, tool.name);
    const isOpaque = tool.idempotency === 'at most once';
    // A plug-in's dry run may still write, so it uses the key.
    if (key === undefined || (!isOpaque && isDryRun(args))) return tool.handle(args, contextOf(context));
    const { caller, signal } = context;
    const mayHoldSecrets = isOpaque || tool.scope === 'model:write';
    const narrow = async (reply: object): Promise<object> => tool.narrowReplay?.(reply, contextOf(context)) ?? reply;
    // A zone that came beside the arguments changes their meaning too.
    const meant = caller.callTimeZone ? [args, caller.callTimeZone] : args;
    return context.runtime.once(
      { key, caller, tool: tool.name, args: meant, isOpaque, mayHoldSecrets, signal, narrow },
      (runtime, mustEnd) => tool.handle(args, contextOf({ ...context, runtime, signal: mustEnd ? undefined : signal })),
    );
  }
}
