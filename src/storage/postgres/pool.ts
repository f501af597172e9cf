import pg from 'pg';
import { storageFailure } from '../failures.js';
import type { Cell, Sql } from '../sql.js';
import { Client } from './client.js';
import { offersNoTls, type Transport, tlsHint } from './tls.js';
import type { Address } from './url.js';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

const isUnreachable = (error: NodeJS.ErrnoException): boolean =>
  /^(connect|getaddrinfo)$/.test(error.syscall ?? '') ||
  error instanceof AggregateError ||
  /timeout/.test(error.message);

function connectionFailure(errors: readonly NodeJS.ErrnoException[]): Error {
  // That a server has no TLS is no news if the attempt without it failed too.
  const telling = errors.filter((error) => errors.length === 1 || !offersNoTls(error));
  const reasons = new Set(telling.map((error) => (isUnreachable(error) && error.code) || error.message));
  const hint = telling[0] && tlsHint(telling[0]);
  return storageFailure(`no connection to PostgreSQL could be made (${[...reasons].join('; ')})`, telling[0], hint);
}

/** Connections to one database. Each new one tries the transports in their order, as libpq does. */
export class Pool {
  readonly #pools: readonly pg.Pool[];

  constructor(
    { connectionString, transports, bindsChannel, routing }: Address,
    limits: Pick<pg.PoolConfig, 'max' | 'query_timeout'>,
  ) {
    const poolFor = (ssl: Transport): pg.Pool =>
      new pg.Pool({
        Client,
        connectionString,
        ssl,
        enableChannelBinding: bindsChannel,
        options: routing,
        pipeline: true,
        ...limits,
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        keepAlive: true,
        keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
        fallback_application_name: 'modelwright',
      }).on('error', () => {});
    // libpq ignores sslmode on a Unix socket.
    this.#pools = (hostOf(connectionString).startsWith('/') ? [false as const] : transports).map(poolFor);
  }

  /** The caller releases it, outside any transaction. */
  async take(): Promise<Client & pg.PoolClient> {
    const client = await this.#connect();
    try {
      if (client.isDirect === undefined) await client.checkServer();
      return client;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.take();
    let isReusable = true;
    try {
      return await work(client);
    } catch (error) {
      // Whatever went wrong, the next user must not find itself inside this transaction.
      isReusable = await client.send('ROLLBACK').then(
        () => true,
        () => false,
      );
      throw error;
    } finally {
      client.release(!isReusable);
    }
  }

  /** One statement in a transaction of its own, in one round trip. */
  runAlone(begin: string, statement: Sql): Promise<Cell[][]> {
    return this.use(async (client) => {
      const [, rows] = await Promise.all([client.begin(begin), client.run(statement, true), client.send('COMMIT')]);
      return rows;
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.#pools.map((pool) => pool.end()));
  }

  async #connect(): Promise<Client & pg.PoolClient> {
    const withIdle = this.#pools.find((pool) => pool.idleCount > pool.waitingCount);
    const errors: Error[] = [];
    for (const pool of withIdle ? [withIdle] : this.#pools) {
      try {
        return (await pool.connect()) as Client & pg.PoolClient;
      } catch (error) {
        errors.push(error as Error);
        if (isUnreachable(error as Error)) break;
      }
    }
    throw connectionFailure(errors);
  }
}

function hostOf(connectionString: string): string {
  try {
    return new pg.Client({ connectionString, ssl: true }).host;
  } catch (error) {
    throw storageFailure('its URL is not valid', error, 'Percent-encode special characters in the name and password.');
  }
}
