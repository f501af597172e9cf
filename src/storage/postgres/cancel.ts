import pg from 'pg';

const PATIENCE_MS = 2000;

interface Session {
  readonly host: string;
  readonly port: number;
  readonly ssl: unknown;
  readonly processID: number;
  readonly secretKey: number;
}

/** What the driver's types leave out. */
interface RawConnection extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  requestSsl(): void;
  cancel(processID: number, secretKey: number): void;
}

/**
 * Sends the protocol's CancelRequest, on a connection of its own. A pooler passes it on without a free session, which
 * `pg_cancel_backend` would need. There is no answer: the other side closes the connection when it has acted.
 */
export async function requestCancel({ host, port, ssl, processID, secretKey }: Session): Promise<void> {
  const connection = new pg.Connection({ ssl } as pg.ConnectionConfig) as RawConnection;
  let timer: NodeJS.Timeout | undefined;
  await new Promise((resolve) => {
    timer = setTimeout(resolve, PATIENCE_MS);
    connection.on('end', resolve).on('error', resolve);
    if (ssl) connection.on('connect', () => connection.requestSsl());
    connection.on(ssl ? 'sslconnect' : 'connect', () => connection.cancel(processID, secretKey));
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
  });
  clearTimeout(timer);
  connection.stream.destroy();
}
