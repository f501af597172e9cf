import { type CallToolResult, CLIENT_INFO_META_KEY, ResourceNotFoundError, Server } from '@modelcontextprotocol/server';
import { VERSION } from '../common/package.js';
import { isObject, shorten } from '../common/text.js';
import type { Caller } from '../runtime/caller.js';
import type { Runtime } from '../runtime/runtime.js';
import { type Dispatcher, toErrorBody } from '../tools/dispatcher.js';
import { listingOf } from '../tools/listing.js';
import { instructionsFor } from './instructions.js';

export interface Serving {
  readonly runtime: Runtime;
  readonly dispatcher: Dispatcher;
}

export interface Connection {
  /** Decides what is listed. */
  readonly caller: Caller;
  /** For a connection that outlives a call: the caller as the workspace knows it now. */
  readonly refresh?: () => Promise<Caller>;
  /** Stands in for the client's name where the protocol does not carry it. */
  readonly userAgent?: string;
}

const LONGEST_CLIENT_NAME = 100;
const MARKDOWN = 'text/markdown';

function toolResult(json: object, isError: boolean): CallToolResult {
  const structuredContent = json as Record<string, unknown>;
  return { content: [{ type: 'text', text: JSON.stringify(json) }], structuredContent, ...(isError && { isError }) };
}

/** From 2026-07-28 on each request names its client; before that only the handshake did. */
function clientName(envelope: unknown, fallback: string | undefined): string | undefined {
  const info = isObject(envelope) ? envelope[CLIENT_INFO_META_KEY] : undefined;
  const name = isObject(info) && typeof info.name === 'string' ? info.name : fallback;
  return name && shorten(name, LONGEST_CLIENT_NAME).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
}

/** The SDK wants a new server for each HTTP request, so this only binds a few handlers to the prebuilt table. */
export function createMcpServer({ runtime, dispatcher }: Serving, { caller, refresh, userAgent }: Connection): Server {
  const server = new Server(
    { name: 'modelwright', title: 'Modelwright', version: VERSION },
    { capabilities: { tools: {}, resources: {} }, instructions: instructionsFor(dispatcher, caller) },
  );

  server.setRequestHandler('tools/list', () => ({ tools: dispatcher.tools(caller).map(listingOf) }));

  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    try {
      const client = clientName(mcpReq.envelope, server.getClientVersion()?.name ?? userAgent);
      const current = { ...(refresh ? await refresh() : caller), client };
      return toolResult(await dispatcher.call(params.name, params.arguments, { runtime, caller: current }), false);
    } catch (error) {
      return toolResult({ error: toErrorBody(error, 'A tool call failed') }, true);
    }
  });

  server.setRequestHandler('resources/list', () => ({
    resources: dispatcher
      .resources(caller)
      .map(({ uri, name, description }) => ({ uri, name, description, mimeType: MARKDOWN })),
  }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', async ({ params: { uri } }) => {
    const resource = dispatcher.resources(caller).find((one) => one.uri === uri);
    if (!resource) throw new ResourceNotFoundError(uri);
    const text = await resource.text().catch((error: unknown) => {
      // The SDK sends an exception's message to the client, and this one would hold a path.
      throw new Error(toErrorBody(error, 'A resource could not be read').message);
    });
    return { contents: [{ uri, mimeType: MARKDOWN, text }] };
  });

  return server;
}
