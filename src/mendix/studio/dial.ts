import { once } from 'node:events';
import { type Agent, type IncomingMessage, request } from 'node:http';
import type { TcpNetConnectOpts } from 'node:net';
import { Readable } from 'node:stream';
import { type HostAndPort, isLocalStudioHost, type StudioAddress } from './address.js';

const LOOPBACKS = [
  { address: '::1', family: 6 },
  { address: '127.0.0.1', family: 4 },
];

/** Studio Pro may listen on either loopback family, whichever the machine's `localhost` means. */
export function socketOptions({ host, port }: HostAndPort): TcpNetConnectOpts {
  if (!isLocalStudioHost(host)) return { host, port };
  const addresses = host === '127.0.0.1' ? LOOPBACKS.toReversed() : LOOPBACKS;
  return {
    host: 'localhost',
    port,
    autoSelectFamily: true,
    lookup: (_name, _options, found) => found(null, addresses),
  };
}

/** The global `fetch` cannot send a Host header other than the address that it dials. */
export function dialingFetch(
  { url, dial }: StudioAddress,
  agent: Agent,
): (target: string | URL, init?: RequestInit) => Promise<Response> {
  return async (_target, { method, headers, body, signal } = {}) => {
    // Decline the stream of server messages, because each run asks for the tool list again.
    if (method === 'GET') return new Response(null, { status: 405 });
    const outgoing = request({
      ...socketOptions(dial),
      agent,
      method,
      path: url.pathname + url.search,
      headers: { ...Object.fromEntries(new Headers(headers)), host: url.host },
      signal: signal ?? undefined,
    });
    // Once there is a reply, a failure shows in its body.
    outgoing.on('error', () => {}).end(body ?? undefined);
    const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
    const status = reply.statusCode ?? 500;
    const isEmpty = [204, 205, 304].includes(status);
    return new Response(isEmpty ? null : (Readable.toWeb(reply) as ReadableStream), {
      status,
      headers: Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
  };
}
