import { cached } from '../../common/collections.js';
import { type Connection, type Database, optionalText, queryNumber } from '../../storage/database.js';
import { raw, type Sql, sql } from '../../storage/sql.js';
import { IDEMPOTENCY_LIMITS } from './limits.js';
import { Quota } from './quota.js';

// No serializable transaction selects from this table. PostgreSQL would lock the index page that it read, and calls
// with different keys would then conflict.

const SWEEP_MS = 60_000;
const IDLE_SWEEP_MS = 3_600_000;
const SWEPT_AT_ONCE = 1000;

/** What is kept of a call with an idempotency key. */
export interface KeptCall {
  /** A hash of the caller and the key. */
  readonly id: string;
  /** A user's id, or `owner`. */
  readonly holder: string;
  readonly tool: string;
  /** Only a call that acts outside the workspace is stored while it runs, or after it has failed. */
  readonly state: 'running' | 'done' | 'failed';
  /** Milliseconds since 1970. */
  readonly savedAt: number;
  /** The fingerprint of the arguments. It and the outcome are absent while the call runs, and after a purge. */
  readonly fingerprint?: string;
  /** JSON. */
  readonly outcome?: string;
}

const long = ({ dialect }: Connection, value: number): Sql => dialect.param('long', String(value));
const oldestKept = (): number => Date.now() - IDEMPOTENCY_LIMITS.keptMs;
const isExpired = (connection: Connection): Sql => sql`saved_at < ${long(connection, oldestKept())}`;

async function insert(tx: Connection, call: KeptCall, onConflict: Sql): Promise<boolean> {
  const { id, holder, tool, state, savedAt, fingerprint = null, outcome = null } = call;
  const size = long(tx, outcome?.length ?? 0);
  const rows = await tx.execute(sql`INSERT INTO sys_idempotency AS kept
    (id, holder, tool, state, saved_at, fingerprint, outcome, size)
    VALUES (${id}, ${holder}, ${tool}, ${state}, ${long(tx, savedAt)}, ${fingerprint}, ${outcome}, ${size})
    ON CONFLICT (id) DO ${onConflict} RETURNING id`);
  return rows.length > 0;
}

/** False if another call has the key. */
export const addCall = (tx: Connection, call: KeptCall): Promise<boolean> => insert(tx, call, raw('NOTHING'));

/** Replaces the entry of a call that was running. False if it has ended already. */
export const endCall = (tx: Connection, call: KeptCall): Promise<boolean> =>
  insert(
    tx,
    call,
    raw(`UPDATE SET state = excluded.state, saved_at = excluded.saved_at, fingerprint = excluded.fingerprint,
      outcome = excluded.outcome, size = excluded.size WHERE kept.state = 'running'`),
  );

/** Erases replies and fingerprints, and gives their number. The keys stay used, so no retry does its work again. */
export async function purgeReplies(tx: Connection): Promise<number> {
  const count = await queryNumber(tx, raw('SELECT count(outcome) FROM sys_idempotency'));
  await tx.execute(
    raw('UPDATE sys_idempotency SET fingerprint = NULL, outcome = NULL, size = 0 WHERE outcome IS NOT NULL'),
  );
  return count;
}

/** Finds the calls of a workspace by their keys, and removes those that have expired. */
export class KeptCalls {
  readonly database: Database;
  readonly #timer = setInterval(() => this.#sweepAll().catch(() => {}), IDLE_SWEEP_MS).unref();
  readonly #quotas = new Map<string, Quota>();
  #nextSweep = 0;

  constructor(database: Database) {
    this.database = database;
  }

  quotaOf(holder: string): Quota {
    return cached(this.#quotas, holder, () => new Quota(this.database, holder));
  }

  async find(id: string): Promise<KeptCall | undefined> {
    if (Date.now() >= this.#nextSweep) await this.#sweep();
    const [row] = await this.database.query(
      sql`SELECT holder, tool, state, saved_at, fingerprint, outcome FROM sys_idempotency WHERE id = ${id}`,
    );
    if (!row) return undefined;
    const [holder, tool, state, savedAt, fingerprint, outcome] = row.map(optionalText);
    if (Number(savedAt) >= oldestKept())
      return {
        id,
        holder: String(holder),
        tool: String(tool),
        state: state as KeptCall['state'],
        savedAt: Number(savedAt),
        fingerprint,
        outcome,
      };
    await this.#remove(sql`id = ${id} AND ${isExpired(this.database)}`);
    return undefined;
  }

  /** Frees the key of a running call that has done nothing. */
  async release(id: string): Promise<void> {
    await this.#remove(sql`id = ${id} AND state = 'running'`);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  /** Removes some expired calls. True if there may be more, which the next call with a key then sees to. */
  async #sweep(): Promise<boolean> {
    this.#nextSweep = Date.now() + SWEEP_MS;
    const expired = isExpired(this.database);
    const some = sql`SELECT id FROM sys_idempotency WHERE ${expired} LIMIT ${raw(SWEPT_AT_ONCE)}`;
    const count = await queryNumber(this.database, sql`SELECT count(*) FROM (${some}) expired`);
    if (count > 0) await this.#remove(sql`id IN (${some}) AND ${expired}`);
    if (count === SWEPT_AT_ONCE) this.#nextSweep = 0;
    return count === SWEPT_AT_ONCE;
  }

  async #sweepAll(): Promise<void> {
    while (await this.#sweep());
  }

  async #remove(where: Sql): Promise<void> {
    await this.database.execute(sql`DELETE FROM sys_idempotency WHERE ${where}`);
  }
}
