import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { LIMITS } from '../../common/limits.js';
import type { Connection, Database, TransactionMode } from '../database.js';
import { outcomeUnknown } from '../failures.js';
import { type Cell, raw, type Sql } from '../sql.js';
import { Turnstile } from '../turnstile.js';
import type { Client } from './client.js';
import { Contention } from './contention.js';
import { postgresDialect } from './dialect.js';
import { CONFLICTS, LOCK_NOT_AVAILABLE, stateOf, translate, UNIQUE_VIOLATION } from './errors.js';
import { findOutcome, type TransactionId } from './outcome.js';
import { Pool } from './pool.js';
import { type Beginning, beginnings, type WriteMode } from './settings.js';
import { DEFAULT_MARK, survey } from './survey.js';
import { type Address, readUrl } from './url.js';

/** For each of reads, long reads and writes, so that none of them can use up the connections of another. */
const CONNECTIONS = 8;
/** After this many conflicts a write stops competing and takes the workspace for itself, so it cannot starve. */
const OPTIMISTIC_ATTEMPTS = 3;
const ATTEMPTS = 10;
/** A network that falls silent would otherwise keep the caller for many minutes. */
const COMMIT_IN_TIME = { text: 'COMMIT', query_timeout: LIMITS.postgresStatementMs };

/**
 * Gives the `TransactionId`, and has COMMIT wait for the disk. Every value of `synchronous_commit` but `off` does, and
 * some wait for a standby too, so those stay.
 */
const START_WRITING = raw(`SELECT pg_current_xact_id()::text, now()::text, pg_postmaster_start_time()::text,
  CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`);

type Work<T> = (tx: Connection) => Promise<T>;

/** COMMIT was sent, and what came back does not say that it failed. */
class InDoubt<T> extends Error {
  constructor(
    readonly transaction: TransactionId,
    readonly result: T,
    cause: unknown,
  ) {
    super('A commit is in doubt', { cause });
  }
}

/** A statement that came after the work would run outside its transaction, with another schema or in another's. */
async function perform<T>(client: Client, mayPrepare: boolean, work: Work<T>): Promise<T> {
  let isOpen = true;
  const query = (statement: Sql): Promise<Cell[][]> =>
    isOpen ? client.run(statement, mayPrepare) : Promise.reject(new Error('The transaction has ended'));
  try {
    return await work({ dialect: postgresDialect, query });
  } finally {
    isOpen = false;
  }
}

const rethrow = (error: unknown): never => {
  throw translate(error);
};

/** Every statement runs inside a transaction that sets all that it needs, so any session of the server can serve it. */
class PostgresDatabase implements Database {
  readonly dialect = postgresDialect;
  readonly #address: Address;
  readonly #pool: Pool;
  readonly #begin: Record<Beginning, string>;
  readonly #reads = new Turnstile(CONNECTIONS);
  readonly #longReads = new Turnstile(CONNECTIONS);
  readonly #writes = new Turnstile(CONNECTIONS);
  readonly #contention = new Contention();
  #closed: Promise<void> | undefined;

  constructor(address: Address, pool: Pool, begin: Record<Beginning, string>) {
    this.#address = address;
    this.#pool = pool;
    this.#begin = begin;
  }

  query(statement: Sql): Promise<Cell[][]> {
    const begin = this.#begin[statement.text.startsWith('SELECT') ? 'read' : 'lone write'];
    return this.#reads.pass(() => this.#pool.runAlone(begin, statement)).catch(rethrow);
  }

  transaction<T>(mode: TransactionMode, work: Work<T>): Promise<T> {
    if (mode !== 'read' && mode !== 'long read')
      return this.#writes.pass(() => this.#writeWithRetries(mode, work)).catch(rethrow);
    const turnstile = mode === 'read' ? this.#reads : this.#longReads;
    return turnstile.pass(() => this.#pool.use((client) => this.#read(client, work))).catch(rethrow);
  }

  close(): Promise<void> {
    this.#closed ??= this.#pool.close();
    return this.#closed;
  }

  async #writeWithRetries<T>(mode: WriteMode, work: Work<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const alone = mode === 'write' && (this.#contention.callsForTurns() || attempt > OPTIMISTIC_ATTEMPTS);
      let isCompeting = false;
      try {
        const result = await this.#pool.use((client) =>
          this.#write(client, alone ? 'sole write' : mode, (tx) => {
            isCompeting = mode === 'write' && !alone;
            return work(tx);
          }),
        );
        if (isCompeting) this.#contention.noteCommit();
        return result;
      } catch (error) {
        if (error instanceof InDoubt) return this.#settle<T>(error);
        // Writers look for duplicates first, so a violation means that another writer got in between.
        const raced = isCompeting && [UNIQUE_VIOLATION, LOCK_NOT_AVAILABLE].includes(stateOf(error));
        if (attempt === ATTEMPTS || !(raced || CONFLICTS.has(stateOf(error)))) throw error;
        this.#contention.noteConflict();
        await sleep(Math.random() * 2 ** attempt);
      }
    }
  }

  async #read<T>(client: Client, work: Work<T>): Promise<T> {
    // The first statement follows at once. If the beginning fails, so does the whole.
    const [begun, done] = await Promise.allSettled([client.send(this.#begin.read), perform(client, true, work)]);
    if (begun.status === 'rejected') throw begun.reason;
    if (done.status === 'rejected') throw done.reason;
    // What was read stands, and so does a copy that was made of it, even if the connection is lost now.
    await client.send('COMMIT').catch(() => {});
    return done.value;
  }

  async #write<T>(client: Client, mode: WriteMode, work: Work<T>): Promise<T> {
    const [, [identity = []]] = await Promise.all([client.send(this.#begin[mode]), client.run(START_WRITING, true)]);
    // A change of tables may be rolled back, and the same text then meet a column of another type.
    const result = await perform(client, mode !== 'exclusive', work);
    const { command } = await client.send(COMMIT_IN_TIME).catch((error: unknown) => {
      const [id = '', startedAt = '', serverStartedAt = ''] = identity.map(String);
      throw CONFLICTS.has(stateOf(error)) ? error : new InDoubt({ id, startedAt, serverStartedAt }, result, error);
    });
    if (command !== 'COMMIT') throw new Error('The transaction was rolled back after a failure that went unreported');
    return result;
  }

  async #settle<T>({ transaction, result, cause }: InDoubt<T>): Promise<T> {
    const outcome = await findOutcome(this.#address, this.#begin.read, transaction);
    if (outcome === 'committed') return result;
    if (outcome === 'aborted') throw cause;
    throw outcomeUnknown(
      'the connection to PostgreSQL was lost during the commit, and the server could not tell',
      cause,
    );
  }
}

export async function openPostgres(url: string): Promise<Database> {
  const address = readUrl(url);
  const pool = new Pool(address, { max: 3 * CONNECTIONS });
  try {
    return await pool.use(async (client) => {
      const { schema, settings, hasLockTable, needsMark } = await survey(client, address);
      const begin = beginnings(schema, settings);
      if (!hasLockTable || needsMark) {
        const mark = needsMark ? `COMMENT ON TABLE sys_write_lock IS ${pg.escapeLiteral(DEFAULT_MARK)};` : '';
        // IF NOT EXISTS alone races when two processes open a new database at once.
        await client.send(`${begin.setup} SELECT pg_advisory_xact_lock(hashtext('modelwright'));
          ${hasLockTable ? '' : 'CREATE TABLE IF NOT EXISTS sys_write_lock ();'} ${mark} COMMIT`);
      }
      return new PostgresDatabase(address, pool, begin);
    });
  } catch (error) {
    await pool.close();
    throw translate(error);
  }
}
