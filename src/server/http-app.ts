import { hostHeaderValidation, originValidation } from '@modelcontextprotocol/hono';
import { createMcpHandler, isJsonContentType } from '@modelcontextprotocol/server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type ErrorBody, present } from '../common/errors.js';
import { LIMITS, overLimit } from '../common/limits.js';
import type { UserCaller } from '../runtime/caller.js';
import { toErrorBody } from '../tools/dispatcher.js';
import { createMcpServer, type Serving } from './mcp.js';

export const MCP_PATH = '/mcp';
const MCP_PATHS = [MCP_PATH, '/api/v1/mcp'];

type Environment = { Variables: { caller: UserCaller } };

const utf8 = new TextDecoder('utf-8', { fatal: true });

function refusal(c: Context, httpStatus: ContentfulStatusCode, error: ErrorBody): Response {
  return c.json({ success: false, error: { ...error, httpStatus } }, httpStatus);
}

function protocolError(c: Context, status: ContentfulStatusCode, code: number, message: string): Response {
  return c.json({ jsonrpc: '2.0', error: { code, message }, id: null }, status);
}

const limitBody = bodyLimit({
  maxSize: LIMITS.requestBytes,
  onError: (c) => refusal(c, 413, overLimit('The request has too many bytes', LIMITS.requestBytes).toJSON()),
});

function presentedKey({ req }: Context): string | undefined {
  return req.header('x-api-key') ?? /^(?:Bearer|ApiKey) +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1];
}

function unauthenticated(c: Context, hadKey: boolean): Response {
  c.header('WWW-Authenticate', `Bearer realm="modelwright"${hadKey ? ', error="invalid_token"' : ''}`);
  return refusal(c, 401, {
    code: 'UNAUTHENTICATED',
    message: hadKey ? 'The key is unknown, revoked or expired, or its user is blocked.' : 'This server needs a key.',
    hint: 'Send "Authorization: Bearer KEY". The owner makes one with: modelwright key create --user NAME',
  });
}

/** The guards run in this order: Host and Origin, the key, then the size of the body, which is read last. */
export function createHttpApp(
  serving: Serving,
  hostnames: string[],
): { app: Hono<Environment>; close(): Promise<void> } {
  const mcp = createMcpHandler(({ authInfo, requestInfo }) => {
    const caller = present(authInfo?.extra?.caller as UserCaller | undefined, 'the caller of a request');
    return createMcpServer(serving, { caller, userAgent: requestInfo?.headers.get('user-agent') ?? undefined });
  });

  const app = new Hono<Environment>({ strict: false });
  app.use(hostHeaderValidation(hostnames), originValidation(hostnames));
  app.on(
    'ALL',
    MCP_PATHS,
    async (c, next) => {
      const key = presentedKey(c);
      const caller = key ? await serving.runtime.authenticate(key) : undefined;
      if (!caller) return unauthenticated(c, Boolean(key));
      c.set('caller', caller);
      if (c.req.method === 'POST') return next();
      c.header('Allow', 'POST');
      return refusal(c, 405, {
        code: 'METHOD_NOT_ALLOWED',
        message: 'This server is stateless: send each message by POST.',
      });
    },
    // bodyLimit opens the body as a web stream, which costs a fifth of a call, so a declared length passes by it.
    (c, next) => (Number(c.req.header('content-length')) <= LIMITS.requestBytes ? next() : limitBody(c, next)),
    async (c) => {
      if (!isJsonContentType(c.req.header('content-type'))) {
        return protocolError(c, 415, -32000, 'Content-Type must be application/json.');
      }
      let parsedBody: unknown;
      try {
        parsedBody = JSON.parse(utf8.decode(await c.req.arrayBuffer()));
      } catch {
        return protocolError(c, 400, -32700, 'The body is not valid JSON in UTF-8.');
      }
      if (Array.isArray(parsedBody) && parsedBody.length > LIMITS.messagesPerRequest) {
        return refusal(c, 413, overLimit('The request has too many messages', LIMITS.messagesPerRequest).toJSON());
      }
      const { caller } = c.var;
      // The SDK only carries this to the factory above, so the key itself stays out of it.
      const authInfo = { token: '', clientId: caller.userId, scopes: [...caller.scopes], extra: { caller } };
      return mcp.fetch(c.req.raw, { authInfo, parsedBody });
    },
  );
  app.notFound((c) => refusal(c, 404, { code: 'NOT_FOUND', message: `There is nothing here. MCP is at ${MCP_PATH}.` }));
  app.onError((error, c) => {
    const { code } = toErrorBody(error, 'A request failed');
    // The caller may have no key, so it is not told why the database is away.
    return refusal(c, code === 'INTERNAL_ERROR' ? 500 : 503, {
      code,
      message: 'The server cannot answer at the moment.',
    });
  });
  return { app, close: mcp.close };
}
