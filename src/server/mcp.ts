import {
  CLIENT_INFO_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  Server,
} from '@modelcontextprotocol/server';
import type { ErrorBody } from '../common/errors.js';
import { isFailure } from '../common/results.js';
import type { Scope } from '../common/scopes.js';
import { isObject, quote, shorten } from '../common/text.js';
import type { Caller } from '../core/index.js';
import type { Runtime } from '../runtime/index.js';
import { contentOf } from '../tools/content.js';
import { type CallContext, DispatchContext } from '../tools/context.js';
import { type Dispatcher, toErrorBody } from '../tools/dispatcher.js';
import { GUIDE_URI, MANUAL } from '../tools/guide.js';
import { briefly, listingFor, usefulTools } from '../tools/listing.js';
import { SERVER_INFO } from '../tools/meta/capabilities.js';
import { instructionsFor } from './instructions.js';
import type { TraceFile } from './trace.js';

export interface Serving {
  readonly runtime: Runtime;
  readonly dispatcher: Dispatcher;
  readonly trace?: TraceFile;
}

export interface ClientContext extends Pick<CallContext, 'files' | 'server' | 'idempotencyKey' | 'fileAddress'> {
  /** The caller, which decides what is listed. */
  readonly caller: Caller;
  /** Reads the caller's current state, for a connection that lasts longer than a call. */
  readonly refresh?: () => Promise<Caller>;
  /** Used as the client's name if the protocol does not give one. */
  readonly userAgent?: string;
}

interface McpRequest {
  readonly id: string | number;
  readonly envelope?: unknown;
  readonly signal: AbortSignal;
}

const LONGEST_CLIENT_NAME = 100;
const MOST_COMPLETIONS = 100;
export const MARKDOWN = 'text/markdown';

/** Calls a tool, and returns its result or failure both as JSON and as text. */
export async function callTool(
  { dispatcher }: Serving,
  name: string,
  args: unknown,
  context: CallContext | Promise<CallContext>,
): Promise<{ json: object; text: string; isError: boolean }> {
  try {
    const json = await dispatcher.call(name, args, context instanceof Promise ? await context : context);
    return { json, text: JSON.stringify(json), isError: isFailure(json) };
  } catch (error) {
    const json = { error: toErrorBody(error, 'A tool call failed') };
    return { json, text: JSON.stringify(json), isError: true };
  }
}

/** From 2026-07-28 on each request names its client; before that only the handshake did. */
export function clientName(envelope: unknown, fallback: string | undefined): string | undefined {
  const info = isObject(envelope) ? envelope[CLIENT_INFO_META_KEY] : undefined;
  const name = isObject(info) && typeof info.name === 'string' ? info.name : fallback;
  return name && shorten(name, LONGEST_CLIENT_NAME).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
}

/** An OAuth client asks for another scope only when a call needs it, so the admin tools must be listed for it. */
const listedScopes = (caller: Caller): readonly Scope[] =>
  caller.kind === 'user' && caller.token ? [...caller.scopes, 'admin'] : caller.scopes;

/** The SDK wants a new server for each HTTP request, so this only binds a few handlers to the prebuilt table. */
export function createMcpServer(serving: Serving, connection: ClientContext): Server {
  const { runtime, dispatcher } = serving;
  const { caller, refresh, userAgent, ...transport } = connection;
  const server = new Server(SERVER_INFO, {
    capabilities: { tools: {}, resources: {}, prompts: {}, completions: {} },
    instructions: instructionsFor(dispatcher, runtime, caller),
  });

  const contextOf = async ({ id, envelope, signal }: McpRequest): Promise<CallContext> => {
    const client = clientName(envelope, server.getClientVersion()?.name ?? userAgent);
    return {
      runtime,
      caller: { ...(refresh ? await refresh() : caller), client },
      signal: () => signal,
      requestId: id,
      ...transport,
    };
  };

  server.setRequestHandler('tools/list', async () => {
    const useful = await usefulTools(dispatcher.tools({ scopes: listedScopes(caller) }), runtime);
    const tools = useful.map((tool) => listingFor(caller, tool));
    return { tools: transport.server?.transport === 'stdio' ? tools.map(briefly) : tools };
  });

  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const { json, text, isError } = await callTool(serving, params.name, params.arguments, contextOf(mcpReq));
    if (!dispatcher.serves(params.name)) {
      const { error } = json as { error: ErrorBody };
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, error.message, error);
    }
    const content = contentOf(json);
    return {
      content: [{ type: 'text', text }, ...(content ? [content] : [])],
      structuredContent: json as Record<string, unknown>,
      ...(isError && { isError }),
    };
  });

  server.setRequestHandler('resources/list', () => ({
    resources: dispatcher
      .resources(caller)
      .map(({ uri, name, description }) => ({ uri, name, description, mimeType: MARKDOWN })),
  }));
  server.setRequestHandler('resources/templates/list', () => ({
    resourceTemplates: dispatcher.servesManual(caller)
      ? [{ uriTemplate: `${GUIDE_URI}${MANUAL}{+page}`, name: 'Manual', mimeType: MARKDOWN }]
      : [],
  }));
  server.setRequestHandler('resources/read', async ({ params: { uri } }) => {
    const resource = await dispatcher.resource(caller, uri);
    if (!resource) throw new ResourceNotFoundError(uri);
    const text = await resource.text().catch((error: unknown) => {
      // The SDK sends an exception's message to the client, and this one would contain a path.
      throw new Error(toErrorBody(error, 'A resource could not be read').message);
    });
    return { contents: [{ uri, mimeType: MARKDOWN, text }] };
  });

  server.setRequestHandler('prompts/list', () => ({
    prompts: dispatcher.prompts(caller).map(({ name, title, description, arguments: args }) => ({
      name,
      title,
      description,
      arguments: [...args],
    })),
  }));
  server.setRequestHandler('prompts/get', async ({ params }, { mcpReq }) => {
    const prompt = dispatcher.prompts(caller).find(({ name }) => name === params.name);
    if (!prompt) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt ${quote(params.name)}.`);
    try {
      const text = await prompt.text(params.arguments ?? {}, new DispatchContext(await contextOf(mcpReq), dispatcher));
      return { description: prompt.description, messages: [{ role: 'user', content: { type: 'text', text } }] };
    } catch (error) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, toErrorBody(error, 'A prompt failed').message);
    }
  });

  server.setRequestHandler('completion/complete', async ({ params: { ref, argument } }, { mcpReq }) => {
    const prompt = dispatcher.prompts(caller).find(({ name }) => ref.type === 'ref/prompt' && name === ref.name);
    // A prompt's `name` is that of a document in its toolset's language.
    const documents =
      prompt && argument.name === 'name'
        ? await runtime.read((await contextOf(mcpReq)).caller, ({ schema }) => schema.documents.all(prompt.toolset))
        : [];
    const names = documents
      .map(({ name }) => name)
      .filter((name) => name.toLowerCase().startsWith(argument.value.toLowerCase()));
    return {
      completion: {
        values: names.slice(0, MOST_COMPLETIONS),
        total: names.length,
        hasMore: names.length > MOST_COMPLETIONS,
      },
    };
  });

  return server;
}
