import { createHash } from 'node:crypto';
import pg from 'pg';
import { cached } from '../../common/collections.js';
import { storageFailure, tooComplex } from '../failures.js';
import type { Cell, Sql } from '../sql.js';
import { stateOf } from './errors.js';
import { offersNoTls, type Transport, tlsHint } from './tls.js';
import type { Address } from './url.js';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;
const PREPARED_STATEMENTS = 500;
/** SQLite's limit, so that both engines refuse the same requests. Past twice as many, the protocol's count wraps. */
const MOST_PARAMETERS = 32_766;

export type Result = pg.QueryArrayResult<Cell[]>;

/** A connection to the server or to a pooler. Statements go out at once, without waiting for earlier answers. */
export class Client extends pg.Client {
  declare readonly processID: number;
  declare readonly connectionParameters: { options: string | undefined };
  /** Whether the server's session is this connection's alone. */
  isDirect: boolean | undefined;
  readonly #statementNames = new Map<string, string>();

  constructor(config: pg.ClientConfig = {}) {
    super(config);
    // Otherwise the driver would send PGOPTIONS at start-up.
    this.connectionParameters.options = config.options;
    // A lost connection fails the query that uses it. Unheard, the event would end the process.
    this.on('error', () => {});
  }

  /** A pooler greets its clients with a process id of its own making, as no one process serves them. */
  async detectPooler(): Promise<void> {
    const { rows } = await this.send('SELECT pg_catalog.pg_backend_pid()');
    this.isDirect = rows[0]?.[0] === this.processID;
  }

  /** Of several statements in one text, the last gives the result. */
  async send(query: string | (pg.QueryConfig & { query_timeout?: number })): Promise<Result> {
    // Statements that are sent together share one packet.
    const { stream } = this.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    try {
      const config = typeof query === 'string' ? { text: query } : query;
      const results: Result | Result[] = await this.query<Cell[]>({ ...config, rowMode: 'array' });
      return Array.isArray(results) ? results.at(-1) : results;
    } catch (error) {
      throw stateOf(error) ? error : storageFailure('the connection to PostgreSQL was lost', error);
    }
  }

  async run({ text, params }: Sql, mayPrepare = false): Promise<Cell[][]> {
    if (params.length > MOST_PARAMETERS) throw tooComplex();
    let count = 0;
    const numbered = text.replace(/\?/g, () => `$${++count}`);
    const prepares = mayPrepare && this.isDirect && (text.startsWith('SELECT') || params.length > 0);
    return (await this.send({ name: prepares ? this.#nameOf(text) : undefined, text: numbered, values: [...params] }))
      .rows;
  }

  /** A hash of the text, so that in no session can a name stand for another statement. */
  #nameOf(text: string): string | undefined {
    const names = this.#statementNames;
    if (names.size >= PREPARED_STATEMENTS) return names.get(text);
    return cached(names, text, () => createHash('sha256').update(text).digest('base64url'));
  }
}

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

  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    let isReusable = true;
    try {
      if (client.isDirect === undefined) await client.detectPooler();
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
      const [, rows] = await Promise.all([client.send(begin), client.run(statement, true), client.send('COMMIT')]);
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
