import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Database, DatabaseOptions } from '../database.js';
import { lockTimeout } from '../failures.js';
import { reasonToCancel } from '../fair-queue.js';
import { FOR_READERS, type Release, Semaphore } from '../semaphore.js';
import { type Cell, raw, type Sql } from '../sql.js';
import type { Staging } from '../staging.js';
import { type BeginOptions, isReading, type OpenTransaction, withDeadline } from '../transaction.js';
import { timeLimitOf } from '../watch.js';
import { Contention } from './contention.js';
import { postgresDialect } from './dialect.js';
import { translate } from './errors.js';
import { findOutcome } from './outcome.js';
import { Pool } from './pool.js';
import { DEFAULT_MARK, readServerState } from './server-state.js';
import { type Beginnings, beginnings, COPY_LOCK, STAGING_LOCK } from './settings.js';
import { PostgresStaging } from './staging.js';
import { type Loan, PostgresTransaction } from './transaction.js';
import { type Address, readUrl } from './url.js';

/** Reads, long reads and writes each get this many, so that none can use up the connections of another. */
const CONNECTIONS = 8;
const READING = { ...FOR_READERS, mostLong: 2 };
/** After this many conflicts a write stops competing and takes the workspace for itself, so it cannot starve. */
const OPTIMISTIC_ATTEMPTS = 3;

const STAGING_POLL_MS = 50;
const IS_FREE_OF_STAGING = {
  'sole write': raw(`SELECT pg_try_advisory_xact_lock_shared(${COPY_LOCK})`),
  exclusive: raw(`SELECT pg_try_advisory_xact_lock(${STAGING_LOCK})`),
};
const MAY_STAGE = raw(`SELECT has_database_privilege(current_database(), 'TEMPORARY')`);

/** Every statement runs inside a transaction that sets all that it needs, so any session of the server can serve it. */
class PostgresDatabase implements Database {
  readonly dialect = postgresDialect;
  readonly #address: Address;
  readonly #pool: Pool;
  readonly #begin: Beginnings;
  readonly #options: DatabaseOptions;
  readonly #reads = new Semaphore(CONNECTIONS, READING);
  readonly #longReads = new Semaphore(CONNECTIONS, READING);
  readonly #writes = new Semaphore(CONNECTIONS, { heldPerFree: 3 });
  /** The server grants its lock in the order of arrival. Sole writers wait here instead, where users take turns. */
  readonly #soleWrites = new Semaphore(1);
  readonly #contention = new Contention();
  #closed: Promise<void> | undefined;

  constructor(address: Address, pool: Pool, begin: Beginnings, options: DatabaseOptions) {
    this.#address = address;
    this.#pool = pool;
    this.#begin = begin;
    this.#options = options;
  }

  query(statement: Sql): Promise<Cell[][]> {
    return this.#runAlone(this.#begin.read, statement);
  }

  execute(statement: Sql): Promise<Cell[][]> {
    return this.#runAlone(this.#begin.loneWrite, statement);
  }

  async begin(given: BeginOptions): Promise<OpenTransaction> {
    if (isReading(given.mode)) {
      const loan = await this.#borrow([given.mode === 'read' ? this.#reads : this.#longReads], given);
      return new PostgresTransaction(loan, given, this.#begin.read);
    }
    if (given.isApart)
      return new PostgresTransaction(await this.#borrow([this.#reads], given), given, this.#begin.loneWrite);
    const { conflicts = 0 } = given;
    const stopsCompeting =
      given.mode === 'write' && (this.#contention.shouldWriteAlone() || conflicts >= OPTIMISTIC_ATTEMPTS);
    const mode = stopsCompeting ? 'sole write' : given.mode;
    const options = withDeadline({ ...given, mode });
    if (conflicts > 0) await sleep(Math.random() * 2 ** conflicts);
    if (conflicts > 0 && given.mode !== 'write') await this.#waitUntil(IS_FREE_OF_STAGING[given.mode], options);
    const loan = await this.#borrow(mode === 'write' ? [this.#writes] : [this.#soleWrites, this.#writes], options);
    // To the server, 0 means no limit.
    const tx = new PostgresTransaction(loan, options, this.#begin[mode](Math.max(1, options.deadline - Date.now())));
    // Nobody can tell when a shared lock is granted, so the first statement follows at once.
    if (mode !== 'write') await tx.locked();
    return tx;
  }

  async beginStaging(): Promise<Staging | undefined> {
    if (!(await this.#holds(MAY_STAGE))) return undefined;
    const options = { mode: 'sole write' } as const;
    const staging = new PostgresStaging(await this.#borrow([this.#writes], options), options, this.#begin.staging);
    await staging.begun;
    return staging;
  }

  close(): Promise<void> {
    this.#closed ??= this.#pool.close();
    return this.#closed;
  }

  async #holds(condition: Sql): Promise<boolean> {
    return (await this.query(condition))[0]?.[0] === true;
  }

  /** Polls, so that the wait takes up no connection and no place in a queue. */
  async #waitUntil(condition: Sql, options: BeginOptions & { deadline: number }): Promise<void> {
    while (!(await this.#holds(condition))) {
      const reason = reasonToCancel(options);
      if (reason) throw reason;
      if (Date.now() > options.deadline) throw lockTimeout();
      await sleep(STAGING_POLL_MS);
    }
  }

  #runAlone(beginning: string, statement: Sql): Promise<Cell[][]> {
    return this.#reads
      .use(() => this.#pool.runAlone(beginning, statement))
      .catch((error: unknown) => Promise.reject(translate(error, this.#options.statementMs)));
  }

  async #borrow(semaphores: readonly Semaphore[], options: BeginOptions): Promise<Loan> {
    const permits: Release[] = [];
    try {
      for (const semaphore of semaphores) permits.push(await semaphore.acquire(options));
      const client = await this.#pool.take();
      return {
        client,
        limitMs: timeLimitOf(options.mode, this.#options),
        contention: this.#contention,
        findOutcome: (transaction) => findOutcome(this.#address, this.#begin.read, transaction),
        giveBack(isReusable) {
          client.release(!isReusable);
          for (const release of permits) release();
        },
      };
    } catch (error) {
      for (const release of permits) release();
      throw translate(error);
    }
  }
}

export async function openPostgres(url: string, options: DatabaseOptions = {}): Promise<Database> {
  const address = readUrl(url);
  const pool = new Pool(address, { max: 3 * CONNECTIONS });
  try {
    return await pool.use(async (client) => {
      const { schema, settings, hasLockTable, needsMark } = await readServerState(client, address);
      const begin = beginnings(schema, settings, options);
      if (!hasLockTable || needsMark) {
        const mark = needsMark ? `COMMENT ON TABLE sys_write_lock IS ${pg.escapeLiteral(DEFAULT_MARK)};` : '';
        // IF NOT EXISTS alone races when two processes open a new database at once.
        await client.send(`${begin.setup} SELECT pg_advisory_xact_lock(hashtext('modelwright'));
          ${hasLockTable ? '' : 'CREATE TABLE IF NOT EXISTS sys_write_lock ();'} ${mark} COMMIT`);
      }
      return new PostgresDatabase(address, pool, begin, options);
    });
  } catch (error) {
    await pool.close();
    throw translate(error);
  }
}
