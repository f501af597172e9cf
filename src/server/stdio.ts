import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { LIMITS } from '../common/limits.js';
import { log } from '../common/log.js';
import { shorten } from '../common/text.js';
import { localOwner } from '../runtime/caller.js';
import { createMcpServer, type Serving } from './mcp.js';

export interface StdioServer {
  /** Settles when the client has gone. */
  readonly ended: Promise<void>;
  close(): Promise<void>;
}

/** Serves the local owner or, with `user`, acts as that user. */
export async function startStdio(serving: Serving, user: string | undefined): Promise<StdioServer> {
  const { runtime } = serving;
  const caller = user === undefined ? localOwner() : await runtime.impersonate(user);
  const refresh = caller.kind === 'user' ? () => runtime.refresh(caller) : undefined;
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: LIMITS.requestBytes });
  const handle = serveStdio(() => createMcpServer(serving, { caller, refresh }), {
    transport,
    onerror: (error) => log(`stdio: ${shorten(error.message, 200)}`),
  });
  const ended = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  return { ended, close: () => handle.close() };
}
