import type { ErrorBody } from '../../common/errors.js';
import { isFailure } from '../../common/results.js';
import { isObject, quote } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { parseArguments } from '../../tools/arguments.js';
import type { CallContext } from '../../tools/context.js';
import { type Dispatcher, toErrorBody } from '../../tools/dispatcher.js';
import { capabilitiesOf } from '../../tools/meta/capabilities.js';
import { clientName, MARKDOWN } from '../mcp.js';
import { type HttpContext, json, protocolError } from '../responses.js';
import type { GuardedRoute } from './route.js';

const CODES = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  serverError: -32000,
  toolFailed: -32001,
  resourceFailed: -32002,
  pluginFailed: -32003,
} as const;

const BY_CAUSE: Readonly<Record<string, number>> = {
  INTERNAL_ERROR: CODES.internalError,
  BUSY: CODES.serverError,
  STORAGE_ERROR: CODES.serverError,
  OUTCOME_UNKNOWN: CODES.serverError,
  PLUGIN_FAILED: CODES.pluginFailed,
};

const ACCESS_ENDED: ErrorBody = {
  code: 'UNAUTHENTICATED',
  message: 'The key or token stopped working during the batch.',
};

type Outcome = { result: unknown } | { error: { code: number; message: string; data?: object } };

const fail = (code: number, message: string, data?: object): Outcome => ({ error: { code, message, data } });

function toolFailure(tool: string, details: ErrorBody, code: number): Outcome {
  return fail(Object.hasOwn(BY_CAUSE, details.code) ? (BY_CAUSE[details.code] ?? code) : code, details.message, {
    tool,
    details,
  });
}

async function execute(dispatcher: Dispatcher, name: string, params: unknown, context: CallContext): Promise<Outcome> {
  try {
    const result = await dispatcher.call(name, params, context);
    if (!isFailure(result)) return { result };
    const details = isObject(result.error) ? result.error : { message: String(result.error) };
    return fail(CODES.toolFailed, String(details.message), { tool: name, details, result });
  } catch (error) {
    const details = toErrorBody(error, 'A tool call failed');
    if (details.code === 'UNKNOWN_TOOL' && !dispatcher.knows(name))
      return toolFailure(name, details, CODES.methodNotFound);
    return toolFailure(
      name,
      details,
      hasWrongArguments(dispatcher, name, params, context) ? CODES.invalidParams : CODES.toolFailed,
    );
  }
}

function hasWrongArguments(dispatcher: Dispatcher, name: string, params: unknown, { caller }: CallContext): boolean {
  const tool = dispatcher.tools(caller).find((one) => one.name === name);
  try {
    if (tool) parseArguments(tool, params);
    return false;
  } catch {
    return true;
  }
}

async function readResource(dispatcher: Dispatcher, uri: string, { caller }: CallContext): Promise<Outcome> {
  const resource = await dispatcher.resource(caller, uri);
  if (!resource)
    return fail(
      dispatcher.knows(uri) ? CODES.resourceFailed : CODES.methodNotFound,
      `No resource ${quote(uri)} is served to you.`,
      { uri },
    );
  return resource.text().then(
    (text) => ({ result: { uri, mimeType: MARKDOWN, text } }),
    (error: unknown) => fail(CODES.resourceFailed, toErrorBody(error, 'A resource could not be read').message, { uri }),
  );
}

async function run(dispatcher: Dispatcher, method: string, params: unknown, context: CallContext): Promise<Outcome> {
  if (!isObject(params)) return fail(CODES.invalidParams, 'params must be a JSON object.');
  switch (method) {
    case 'mcp.capabilities':
      return { result: await capabilitiesOf({ ...context, served: dispatcher }, { schemas: true }) };
    case 'mcp.tool.execute': {
      const { name, params: args = {}, ...others } = params;
      if (typeof name === 'string' && Object.keys(others).length === 0) return execute(dispatcher, name, args, context);
      return fail(CODES.invalidParams, 'mcp.tool.execute takes {name, params}.');
    }
    case 'mcp.resource.get':
      return typeof params.uri === 'string'
        ? readResource(dispatcher, params.uri, context)
        : fail(CODES.invalidParams, 'mcp.resource.get takes {uri}.');
    default:
      return execute(dispatcher, method, params, context);
  }
}

/** Runs one request. A notification gets no reply. A missing `context` means that the caller has lost its access. */
async function reply(dispatcher: Dispatcher, request: unknown, context?: CallContext): Promise<object | undefined> {
  const { jsonrpc, id, method, params } = isObject(request) ? request : ({} as Record<string, unknown>);
  const hasFitId = id === undefined || id === null || typeof id === 'string' || typeof id === 'number';
  if (jsonrpc !== '2.0' || typeof method !== 'string' || !hasFitId) {
    const message = 'A request is {"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}.';
    return { jsonrpc: '2.0', id: (hasFitId ? id : null) ?? null, ...fail(CODES.invalidRequest, message) };
  }
  const outcome = context
    ? await run(dispatcher, method, params ?? {}, context)
    : toolFailure(method, ACCESS_ENDED, CODES.toolFailed);
  return id === undefined ? undefined : { jsonrpc: '2.0', id, ...outcome };
}

/** Plain JSON-RPC 2.0, for scripts: no handshake, no special headers, and a tool's bare result. */
export const rpcRoute = (
  dispatcher: Dispatcher,
  authenticate: (c: HttpContext) => Promise<Caller | Response>,
): GuardedRoute => ({
  methods: ['POST'],
  isForScripts: true,
  async handle(c, body, given) {
    if (body === undefined) return protocolError(400, CODES.parseError, 'The body is empty.');
    if (Array.isArray(body) && body.length === 0)
      return protocolError(400, CODES.invalidRequest, 'The batch is empty.');
    const client = clientName(undefined, c.req.header('user-agent'));
    const replies: object[] = [];
    // Run a batch in order, so that a call can rely on earlier ones. Those may take long or revoke the key, so
    // authenticate again.
    for (const [index, request] of (Array.isArray(body) ? body : [body]).entries()) {
      const caller = index === 0 ? given.caller : await authenticate(c);
      const context = 'headers' in caller ? undefined : { ...given, caller: { ...caller, client } };
      const answer = await reply(dispatcher, request, context);
      if (answer) replies.push(answer);
    }
    if (replies.length === 0) return new Response(null, { status: 202 });
    if (Array.isArray(body)) return json(replies);
    return json(replies[0], isObject(body) && body.jsonrpc === '2.0' ? 200 : 400);
  },
});
