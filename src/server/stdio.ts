import { EventEmitter, once } from 'node:events';
import { PassThrough } from 'node:stream';
import { ProtocolErrorCode, parseJSONRPCMessage } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { ModelwrightError } from '../common/errors.js';
import { parseRequest } from '../common/json.js';
import { log } from '../common/log.js';
import { isObject, shorten } from '../common/text.js';
import { localOwner } from '../core/index.js';
import type { ServerFacts } from '../tools/tool.js';
import { createMcpServer, type Serving } from './mcp.js';
import { MessageReader } from './message-reader.js';
import type { ResponseLogger, TraceFile } from './trace.js';

export interface StdioServer {
  /** Resolves when the client has disconnected, or has sent input that cannot be decoded. */
  readonly ended: Promise<unknown>;
  /** Answers the running calls first, because a client would repeat a write whose reply was lost. */
  close(): Promise<void>;
}

const DRAIN_MS = 30_000;
const ON_STDIO: ServerFacts = { transport: 'stdio', tls: false, authentication: [], rateLimit: 0 };
const NOT_UTF8 = 'The input is not UTF-8.';

/** Returns a function that waits until every request so far has its reply. */
function watchRequests(transport: StdioServerTransport): () => Promise<unknown> {
  const [open, events] = [new Set<unknown>(), new EventEmitter()];
  const settle = (id: unknown): void => {
    if (open.delete(id) && open.size === 0) events.emit('answered');
  };
  const [onmessage, send] = [transport.onmessage, transport.send.bind(transport)];
  transport.onmessage = (message) => {
    if ('method' in message && message.method === 'notifications/cancelled') settle(message.params?.requestId);
    // A subscription is answered only when it ends.
    else if ('method' in message && 'id' in message && message.method !== 'subscriptions/listen') open.add(message.id);
    onmessage?.(message);
  };
  transport.send = (message) => send(message).finally(() => 'method' in message || settle(message.id));
  return async () =>
    open.size > 0 && once(events, 'answered', { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => {});
}

function traceMessages(transport: StdioServerTransport, trace: TraceFile): void {
  const open = new Map<unknown, ResponseLogger>();
  const [onmessage, send] = [transport.onmessage, transport.send.bind(transport)];
  transport.onmessage = (message) => {
    const answer = trace.request(message);
    if ('id' in message) open.set(message.id, answer);
    else if ('method' in message && message.method === 'notifications/cancelled')
      open.delete(message.params?.requestId);
    onmessage?.(message);
  };
  transport.send = (message) => {
    if (!('method' in message)) {
      open.get(message.id)?.(message);
      open.delete(message.id);
    }
    return send(message);
  };
}

/**
 * The SDK silently skips a line that it cannot parse, and the client would wait forever. So we answer with an error.
 */
function readMessage(transport: StdioServerTransport, line: string): void {
  let json: unknown;
  try {
    json = parseRequest(line);
    transport.onmessage?.(parseJSONRPCMessage(json));
  } catch (cause) {
    const id = isObject(json) && (typeof json.id === 'string' || typeof json.id === 'number') ? json.id : undefined;
    const error =
      cause instanceof SyntaxError
        ? { code: ProtocolErrorCode.ParseError, message: 'A line of the input is not JSON.' }
        : { code: ProtocolErrorCode.InvalidRequest, message: 'A line of the input is no JSON-RPC message.' };
    log(`stdio: ${error.message}`);
    void transport.send({ jsonrpc: '2.0', id, error });
  }
}

function refuseMessage(transport: StdioServerTransport, error: ModelwrightError, id?: string | number): void {
  log(`stdio: ${error.message}`);
  const { message } = error;
  void transport.send({
    jsonrpc: '2.0',
    id,
    error: { code: ProtocolErrorCode.InvalidRequest, message, data: error.toJSON() },
  });
}

/** Serves the local owner or, with `user`, acts as that user. Path arguments must stay under `root`. */
export async function startStdio(
  serving: Serving,
  { user, root }: { user?: string; root: string },
): Promise<StdioServer> {
  const { runtime } = serving;
  const caller = user === undefined ? localOwner() : await runtime.impersonate(user);
  const refresh = caller.kind === 'user' ? () => runtime.refresh(caller) : undefined;
  // If the SDK read stdin itself, it would drop replies when stdin ends, store invalid UTF-8 as U+FFFD, and round
  // numbers.
  const transport = new StdioServerTransport(new PassThrough(), process.stdout);
  const handle = serveStdio(() => createMcpServer(serving, { caller, refresh, files: { root }, server: ON_STDIO }), {
    transport,
    onerror: (error) => log(`stdio: ${shorten(error.message, 200)}`),
  });
  if (serving.trace) traceMessages(transport, serving.trace);
  const answered = watchRequests(transport);
  const { onclose } = transport;
  transport.onclose = () => {
    onclose?.();
    process.stdin.destroy();
  };

  const reader = new MessageReader({
    onLine: (line) => line.trim() && readMessage(transport, line),
    onRefused: (error, id) => refuseMessage(transport, error, id),
  });
  const ended = new Promise((resolve) => process.stdin.on('end', resolve).on('close', resolve).on('error', resolve));
  process.stdin.on('data', (chunk: Buffer) => {
    try {
      reader.read(chunk);
    } catch {
      log(`stdio: ${NOT_UTF8}`);
      void transport.send({ jsonrpc: '2.0', error: { code: ProtocolErrorCode.ParseError, message: NOT_UTF8 } });
      process.stdin.destroy();
    }
  });
  return {
    ended,
    async close() {
      process.stdin.destroy();
      await answered();
      await handle.close();
    },
  };
}
