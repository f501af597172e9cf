import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { ModelwrightError } from '../../common/errors.js';
import { log } from '../../common/log.js';
import { type HostAndPort, printEndpoint } from './address.js';
import { socketOptions } from './dial.js';

export interface Bridge {
  readonly listening: HostAndPort;
  close(): Promise<void>;
}

/** Forwards raw TCP, so that the client's own Host header reaches Studio Pro. */
export async function startBridge(listen: HostAndPort, target: HostAndPort): Promise<Bridge> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const studio = connect({ ...socketOptions(target), allowHalfOpen: true });
    studio.on('error', ({ code }: NodeJS.ErrnoException) =>
      log(`Studio Pro does not answer at ${printEndpoint(target)} (${code}).`),
    );
    for (const [from, to] of [
      [client, studio],
      [studio, client],
    ] as const) {
      sockets.add(from);
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
      from.pipe(to);
    }
  });
  await once(server.listen(listen.port, listen.host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw new ModelwrightError('INVALID_ARGUMENT', `Cannot listen on ${printEndpoint(listen)} (${cause.code}).`, {
      cause,
    });
  });
  const { address, port } = server.address() as AddressInfo;
  return {
    listening: { host: address, port },
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
