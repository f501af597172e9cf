import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { cached, extend } from '../../common/collections.js';
import { memoizeByText } from '../../common/memoize.js';
import { storageFailure, tooComplex } from '../failures.js';
import { ResultMeter } from '../result-size.js';
import type { Cell, Sql } from '../sql.js';
import { requestCancel } from './cancel.js';
import { stateOf } from './errors.js';
import { FIXED_FOR_SESSION, withoutFixed } from './settings.js';

const PREPARED_STATEMENTS = 500;
/** SQLite's limit, so that both engines refuse the same requests. Past twice as many, the protocol's count wraps. */
const MOST_PARAMETERS = 32_766;
/** A request that arrives between two steps of a statement is lost. */
const CANCEL_PAUSES_MS = [100, 400, 1000];
const UNBOUND = 'the server does not sign in with channel binding, which channel_binding=require asks for';

type Result = pg.QueryArrayResult<Cell[]>;

const numbered = memoizeByText((text) => {
  let count = 0;
  return text.replace(/\?/g, () => `$${++count}`);
});

/** A connection to the server or to a pooler. Statements go out at once, without waiting for earlier answers. */
export class Client extends pg.Client {
  declare readonly processID: number;
  declare readonly secretKey: number;
  declare readonly connectionParameters: { options: string | undefined };
  /** Whether the server's session is this connection's alone. */
  isDirect: boolean | undefined;
  #awaitsBinding = false;
  /** Why the connection was closed in the middle of a result. */
  #refusal: unknown;
  readonly #statementNames = new Map<string, string>();

  constructor(config: pg.ClientConfig = {}) {
    super(config);
    // Otherwise the driver would send PGOPTIONS at start-up.
    this.connectionParameters.options = config.options;
    // A lost connection fails the query that uses it. Unheard, the event would end the process.
    this.on('error', () => {});
    if (config.enableChannelBinding) this.#requireChannelBinding();
  }

  /** Comes before any other statement. */
  async checkServer(): Promise<void> {
    if (this.#awaitsBinding) throw storageFailure(UNBOUND);
    this.#meterResults();
    // A pooler greets its clients with a process id of its own making, as no one process serves them.
    const { rows } = await this.send('SELECT pg_catalog.pg_backend_pid()');
    this.isDirect = rows[0]?.[0] === this.processID;
    if (this.isDirect) await this.send(FIXED_FOR_SESSION);
  }

  /** Sends one of the `beginnings`. */
  begin(beginning: string): Promise<Result> {
    return this.send(this.isDirect ? withoutFixed(beginning) : beginning);
  }

  /** Of several statements in one text, the last gives the result. */
  async send(query: string | (pg.QueryConfig & { query_timeout?: number })): Promise<Result> {
    // Statements that are sent together share one packet.
    const { stream } = this.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    try {
      const config = typeof query === 'string' ? { text: query } : query;
      const results: Result | Result[] = await this.query<Cell[]>(extend(config, { rowMode: 'array' as const }));
      return Array.isArray(results) ? results.at(-1) : results;
    } catch (error) {
      if (stateOf(error)) throw error;
      throw this.#refusal ?? storageFailure('the connection to PostgreSQL was lost', error);
    }
  }

  /** Sends the waiting statements now, and not at the end of this tick. */
  flush(): void {
    const { stream } = this.connection;
    while (stream.writableCorked > 0) stream.uncork();
  }

  async run({ text, params }: Sql, mayPrepare = false): Promise<Cell[][]> {
    if (params.length > MOST_PARAMETERS) throw tooComplex();
    const prepares = mayPrepare && this.isDirect;
    return (
      await this.send({ name: prepares ? this.#nameOf(text) : undefined, text: numbered(text), values: [...params] })
    ).rows;
  }

  /** If the server does not stop the statement soon, that is left to its time limit. */
  async cancelAndClose(running: Promise<unknown>): Promise<void> {
    const hasEnded = running.then(
      () => true,
      () => true,
    );
    for (const pause of CANCEL_PAUSES_MS) {
      await requestCancel(this);
      if (await Promise.race([hasEnded, sleep(pause, false, { ref: false })])) break;
    }
    this.connection.stream.destroy();
  }

  /** Counts bytes as they arrive, before even one huge row is parsed. Only closing the connection stops a result. */
  #meterResults(): void {
    const { stream } = this.connection;
    let meter = new ResultMeter();
    this.connection.on('readyForQuery', () => {
      meter = new ResultMeter();
    });
    stream.prependListener('data', (chunk: Buffer) => {
      try {
        meter.add(chunk.length);
      } catch (error) {
        this.#refusal ??= error;
        stream.destroy();
      }
    });
  }

  /** The driver only offers it, and would give its password to a server that asked in another way. */
  #requireChannelBinding(): void {
    const refuse = (): unknown => this.connection.stream.destroy(new Error(UNBOUND));
    this.#awaitsBinding = true;
    this.connection
      .on('authenticationCleartextPassword', refuse)
      .on('authenticationMD5Password', refuse)
      .on(
        'authenticationSASL',
        ({ mechanisms }: { mechanisms: string[] }) => mechanisms.includes('SCRAM-SHA-256-PLUS') || refuse(),
      )
      .on('authenticationSASLFinal', () => {
        this.#awaitsBinding = false;
      });
  }

  /** A hash of the text, so that in no session can a name stand for another statement. */
  #nameOf(text: string): string | undefined {
    const names = this.#statementNames;
    if (names.size >= PREPARED_STATEMENTS) return names.get(text);
    return cached(names, text, () => createHash('sha256').update(text).digest('base64url'));
  }
}
