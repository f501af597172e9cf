import type { MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';
import type { Environment, HttpContext } from '../responses.js';

/** The routes for programs. None of them needs a cookie. */
const OPEN_PATHS = /^\/(mcp|api\/v1\/mcp|rpc|files(\/[^/]+)?|\.well-known\/.+|oauth\/(token|register|revoke|jwks))\/?$/;

const EXPOSED = [
  ...['www-authenticate', 'mcp-protocol-version', 'mcp-session-id', 'retry-after'],
  ...['etag', 'accept-ranges', 'content-range', 'content-disposition'],
].join(', ');

function readOrigin(text: string): string {
  if (/^https?:\/\/[^\s/?#*@]+\/?$/i.test(text) && URL.canParse(text)) return new URL(text).origin;
  throw new ModelwrightError('INVALID_ARGUMENT', `${quote(text)} is no origin, such as https://chat.example.com.`);
}

/** MCP lets a tool name headers of its own, so all that are asked for are allowed. */
export const preflight = ({ req }: HttpContext): Response =>
  new Response(null, {
    status: 204,
    headers: {
      'access-control-allow-methods': 'GET, POST, PUT, PATCH, DELETE',
      'access-control-allow-headers': req.header('access-control-request-headers') ?? '',
      'access-control-max-age': '7200',
    },
  });

/** Lets pages of these origins call the routes for programs, with a key or a token. Credentials are never allowed. */
export function crossOrigin(
  allowOrigins: readonly string[],
  baseOf: (c: HttpContext) => string,
  answerPreflight: (c: HttpContext) => Promise<Response>,
): MiddlewareHandler<Environment> {
  const origins = allowOrigins.map(readOrigin);
  return async (c, next) => {
    // Where only this middleware matches, a published service may answer, with any headers.
    const isUnrouted = matchedRoutes(c).length === 1;
    if (!isUnrouted && !OPEN_PATHS.test(c.req.path)) return next();
    const origin = c.req.header('origin') ?? '';
    c.env.isCrossOrigin = origins.includes(origin) && origin !== new URL(baseOf(c)).origin;
    if (c.env.isCrossOrigin && c.req.method === 'OPTIONS') c.res = await answerPreflight(c);
    else await next();
    c.res.headers.append('vary', 'origin');
    if (!c.env.isCrossOrigin) return;
    c.res.headers.set('access-control-allow-origin', origin);
    c.res.headers.set('access-control-expose-headers', isUnrouted ? '*' : EXPOSED);
  };
}
