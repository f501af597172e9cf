import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { localhostAllowedHostnames } from '@modelcontextprotocol/server';
import { ModelwrightError } from '../common/errors.js';
import { quote } from '../common/text.js';
import { createHttpApp, MCP_PATH } from './http-app.js';
import { DEFAULT_HOST, DEFAULT_PORT } from './http-defaults.js';
import type { Serving } from './mcp.js';

export interface HttpOptions {
  readonly host?: string;
  /** 0 takes any free port. */
  readonly port?: number;
  /** Further names under which clients reach the server, as their Host and Origin headers give them. */
  readonly allowHosts?: readonly string[];
}

export interface HttpServer {
  readonly url: string;
  close(): Promise<void>;
}

const WILDCARDS = ['0.0.0.0', '::'];
/** How long calls under way get to finish once the server is told to stop. */
const DRAIN_MS = 5000;
const SWEEP_MS = 50;

const asHostname = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** Host and Origin are compared by name alone, whatever scheme, case or port people write around it. */
function allowedHostname(text: string): string {
  const url = text.includes('://') ? text : `http://${asHostname(text)}`;
  if (URL.canParse(url) && !text.includes('*')) return new URL(url).hostname;
  throw new ModelwrightError('INVALID_ARGUMENT', `${quote(text)} is no host name, such as app.example.com.`);
}

export async function startHttp(serving: Serving, options: HttpOptions): Promise<HttpServer> {
  const { host = DEFAULT_HOST, port = DEFAULT_PORT, allowHosts = [] } = options;
  const reachedAt = asHostname(WILDCARDS.includes(host) ? DEFAULT_HOST : host);
  const { app, close } = createHttpApp(serving, [
    ...localhostAllowedHostnames(),
    reachedAt,
    ...allowHosts.map(allowedHostname),
  ]);
  const server = createServer(getRequestListener(app.fetch));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE') {
      throw new ModelwrightError('CONFLICT', `Port ${port} is in use.`, {
        hint: 'Choose another with --port.',
        cause: error,
      });
    }
    throw new ModelwrightError('INVALID_ARGUMENT', `Cannot listen on ${host}, port ${port} (${code}).`, {
      cause: error,
    });
  }
  return {
    url: `http://${reachedAt}:${(server.address() as AddressInfo).port}${MCP_PATH}`,
    async close() {
      const impatience = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      // A connection whose call ends after this point would otherwise be kept alive.
      const sweep = setInterval(() => server.closeIdleConnections(), SWEEP_MS);
      await once(server.close(), 'close');
      clearInterval(sweep);
      clearTimeout(impatience);
      await close();
    },
  };
}
