import * as z from 'zod';
import { asWritten } from '../common/json.js';
import { memoizeByObject } from '../common/memoize.js';
import { nearName } from '../common/near-name.js';
import type { Scope } from '../common/scopes.js';
import { isObject, quote } from '../common/text.js';
import type { Caller, Schema } from '../core/index.js';
import type { Runtime } from '../runtime/index.js';
import type { Metrics } from './metrics.js';

/** How calls reach this process, and what guards them. */
export interface ServerFacts {
  readonly transport: 'local' | 'stdio' | 'http';
  readonly tls: boolean;
  readonly authentication: readonly string[];
  /** Calls a minute for each client. 0 is no limit. */
  readonly rateLimit: number;
}

export interface PluginStatus {
  readonly name: string;
  /** Why it did not load. */
  readonly error?: string;
}

/** What is served, and what has been called. */
export interface Introspection {
  readonly toolsets: readonly string[];
  readonly readOnly: boolean;
  readonly plugins: readonly PluginStatus[];
  readonly metrics: Metrics;
  tools(caller: Pick<Caller, 'scopes'>): Tool[];
  resources(caller: Pick<Caller, 'scopes'>): Resource[];
}

/** Gives a short-lived URL at which the caller can get or put a record's contents. */
export type FileAddress = (recordId: string, method: 'GET' | 'PUT') => Promise<string>;

export interface ToolContext {
  readonly server: ServerFacts;
  readonly served: Introspection;
  readonly runtime: Runtime;
  readonly caller: Caller;
  /** Aborted when the client cancels the call. */
  readonly signal?: AbortSignal;
  /** Only over HTTP. */
  readonly fileAddress?: FileAddress;
  /** The absolute form of a path argument. Refuses one that this transport may not name. Never put it in a reply. */
  resolvePath(path: string): Promise<string>;
}

/** What a tool does to the workspace. Its MCP hints are derived from this. */
export type Effect = 'reads' | 'adds' | 'updates' | 'destroys';

/** Everything about a tool, in one value. */
export interface Tool<Input extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly title: string;
  readonly toolset: string;
  readonly scope: Scope | 'any';
  readonly effect: Effect;
  /** It has that effect only for a caller with `data:write` or `actions:execute`. So a read-only server serves it, without those. */
  readonly followsScopes?: boolean;
  /** Whether it always starts a program or uses the server's files. If so, it needs `--allow-tool` over a network. */
  readonly usesHost?: boolean;
  /** Asked when a server starts. A tool that is off is neither listed nor callable. */
  isOff?(): boolean;
  /** A client's list has the tool only while this holds. It can be called in any case. */
  isUseful?(schema: Schema): boolean;
  /** It can reach other systems. */
  readonly openWorld?: boolean;
  /**
   * By default, a tool that writes only through its context's runtime accepts an `idempotencyKey` automatically. `none`
   * refuses a key, for a tool that also writes elsewhere. `at most once` uses up the key before the tool starts, for a
   * tool whose effects are unknown. `needless` is for a tool that is meant to be repeated, as a read is.
   */
  readonly idempotency?: 'none' | 'at most once' | 'needless';
  /** Removes from a stored reply whatever the caller can no longer read. */
  narrowReplay?(reply: object, context: ToolContext): Promise<object>;
  readonly description: string;
  readonly input: Input;
  handle(args: z.output<Input>, context: ToolContext): Promise<object>;
}

export interface Resource {
  readonly uri: string;
  readonly name: string;
  readonly description: string;
  /** Anyone who can call a tool of this toolset can read the resource. */
  readonly toolset: string;
  /** Markdown. */
  text(): Promise<string>;
}

/** A prepared prompt that a client can send to its own model. */
export interface Prompt {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly toolset: string;
  readonly scope: Scope;
  readonly arguments: readonly { readonly name: string; readonly description: string; readonly required?: boolean }[];
  text(args: Readonly<Record<string, string>>, context: ToolContext): Promise<string>;
}

export const defineTool = <Input extends z.ZodType>(tool: Tool<Input>): Tool => tool;

/** The tool as it is for a caller who may only read. */
export const forReaders = memoizeByObject(
  (tool: Tool): Tool => (tool.followsScopes ? { ...tool, effect: 'reads', openWorld: false } : tool),
);

export const KEY_ARGUMENT = 'idempotencyKey';

/** Argument names that agents bring from other APIs, which are too different for a spelling suggestion to find. */
const COMMON_MISNAMES: Readonly<Record<string, readonly string[]>> = {
  where: ['filter', 'filters', 'query', 'conditions'],
  orderBy: ['sort', 'sortby'],
  order: ['direction', 'dir'],
  objectName: ['entity', 'entityname', 'table', 'name'],
  recordId: ['id'],
  fields: ['select', 'columns'],
  expand: ['include', 'populate'],
  data: ['record', 'values', 'fields'],
  limit: ['top', 'take', 'pagesize'],
  offset: ['skip', 'page'],
  script: ['mdl', 'query', 'source', 'text'],
  function: ['fn', 'op'],
};

function unknownArgument(key: string, known: readonly string[]): string {
  if (key === KEY_ARGUMENT)
    return `${key} is not taken here: only beside the other arguments of a tool that writes the workspace.`;
  const meant = known.find((name) => COMMON_MISNAMES[name]?.includes(key.toLowerCase())) ?? nearName(key, known);
  const advice = meant ? `Did you mean ${meant}?` : known.length > 0 ? `Use ${known.join(', ')}.` : 'There are none.';
  return `Unknown argument ${quote(key)}. ${advice}`;
}

/** An object that refuses unknown keys, and names the one that was probably meant. */
export function argumentsOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys
            .slice(0, 3)
            .map((key) => unknownArgument(key, Object.keys(shape)))
            .join(' ')
        : undefined,
  });
}

/**
 * An object whose keys depend on the model. It is passed on as written, with exact numbers; z.record would drop some
 * keys.
 */
export function openObject(description?: string): z.ZodType<Record<string, unknown>> {
  return z
    .unknown()
    .refine(isObject, {
      error: ({ input }) => (input === undefined ? 'is required' : `must be a JSON object, not ${quote(input)}`),
    })
    .overwrite(asWritten)
    .meta({ type: 'object', additionalProperties: true, ...(description && { description }) }) as z.ZodType<
    Record<string, unknown>
  >;
}
