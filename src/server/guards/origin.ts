import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import { hostnameOf } from '../addresses.js';
import { type HttpContext, protocolError } from '../responses.js';

/** Refuses requests from other sites' pages, including DNS rebinding attacks. */
export function guardOrigin(allowHosts: readonly string[]): (c: HttpContext) => Response | undefined {
  const hostnames = [...localhostAllowedHostnames(), ...allowHosts.map(hostnameOf)];
  let lastGoodHost: string | undefined;
  return ({ req, env }) => {
    // A request that a host application has made itself may carry its host only in its URL.
    const host = req.header('host') ?? new URL(req.url).host;
    const byHost = host === lastGoodHost ? undefined : validateHostHeader(host, hostnames);
    const origin = env.isCrossOrigin ? undefined : req.header('origin');
    const result = byHost?.ok === false ? byHost : validateOriginHeader(origin, hostnames);
    if (!result.ok) return protocolError(403, -32000, result.message);
    lastGoodHost = host;
    return undefined;
  };
}

/** Browsers say where a request comes from, and no page can change that. Other programs have nobody's cookies. */
export function isFromOwnPage(c: HttpContext, baseUrl: string): boolean {
  const [relation, origin] = [c.req.header('sec-fetch-site'), c.req.header('origin')];
  if (relation !== undefined) return relation === 'same-origin' || relation === 'none';
  if (origin === undefined) return true;
  const own = [baseUrl, c.req.url].map((url) => new URL(url).host);
  return URL.canParse(origin) && own.includes(new URL(origin).host);
}
