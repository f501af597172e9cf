import pg from 'pg';
import { LIMITS } from '../../common/limits.js';
import { sameName } from '../../common/text.js';
import type { DatabaseOptions } from '../database.js';
import type { TransactionMode } from '../transaction.js';
import { timeLimitOf } from '../watch.js';

/** Waiting for a row nearly always ends in a conflict, and the server takes a whole second to notice a deadlock. */
const ROW_WAIT_MS = 20;

/** What our SQL and the driver's parsers assume, whatever the server, the database, the role or a pooler's last client set. */
export const FIXED_SETTINGS: Readonly<Record<string, string>> = {
  client_encoding: 'UTF8',
  DateStyle: 'ISO, MDY',
  TimeZone: 'UTC',
  IntervalStyle: 'postgres',
  bytea_output: 'hex',
  extra_float_digits: '1',
  standard_conforming_strings: 'on',
  array_nulls: 'on',
  transform_null_equals: 'off',
  idle_in_transaction_session_timeout: '0',
};

/** Only `SET LOCAL` is safe behind a pooler, where the session passes to another client after each transaction. */
export const setLocally = (settings: Iterable<readonly [string, string | number]>): string =>
  [...settings]
    .map(([name, value]) => `SET LOCAL ${pg.escapeIdentifier(name)} = ${pg.escapeLiteral(String(value))};`)
    .join(' ');

const set = (settings: Record<string, string | number>): string => setLocally(Object.entries(settings));

const FIXED_LOCALLY = set(FIXED_SETTINGS);

/** For a session that is ours alone. Its transactions then begin `withoutFixed`, with a third of the statements. */
export const FIXED_FOR_SESSION = FIXED_LOCALLY.replaceAll('SET LOCAL', 'SET');
export const withoutFixed = (beginning: string): string => beginning.replace(FIXED_LOCALLY, '');

export const isFixed = (name: string): boolean => Object.keys(FIXED_SETTINGS).some((fixed) => sameName(fixed, name));

/**
 * An IN under OR or NOT is hashed only if it fits in memory, and otherwise scanned for each outer row, so hashes get
 * room for millions of ids. JIT can take longer than the query, and the time limit cannot stop it.
 */
const FOR_RECORDS = set({ hash_mem_multiplier: 64, jit: 'off' });
const waitingForLocks = (ms: number): string => set({ statement_timeout: 0, lock_timeout: ms });
/** It takes the transaction's snapshot, so it comes after the lock. */
const UNLESS_READ_ONLY = `SELECT set_config('transaction_read_only', current_setting('default_transaction_read_only'), true);`;

/** Advisory locks. Each staging transaction shares the first, and has the second to itself from the start of its copy. */
export const [STAGING_LOCK, COPY_LOCK] = [1, 2].map((key) => `'sys_write_lock'::regclass::oid::int, ${key}`);

// Whoever waited for a staging transaction while holding the write lock would hold up all other writers. So such a
// wait ends in a conflict at once, and `PostgresDatabase` waits without the lock.
const UNLESS_STAGING = `${set({ lock_timeout: ROW_WAIT_MS })} SELECT pg_advisory_xact_lock(${STAGING_LOCK});`;
const YIELDING_TO_COPY = `SELECT set_config('lock_timeout', '${ROW_WAIT_MS}', true)
  WHERE NOT pg_try_advisory_xact_lock_shared(${COPY_LOCK});`;

type WriteMode = Exclude<TransactionMode, 'read' | 'long read'>;
/** The text that begins each kind of transaction, in one round trip. */
export interface Beginnings extends Record<WriteMode, (mostWaitMs: number) => string> {
  readonly read: string;
  readonly staging: string;
  /** For one statement that writes on its own. */
  readonly loneWrite: string;
  /** For work on tables that needs no write lock. */
  readonly setup: string;
}

/** `extra` is SQL that sets more. */
export function beginnings(schema: string, extra: string, options: DatabaseOptions = {}): Beginnings {
  const inTime = (mode: TransactionMode, lockMs: number): string =>
    set({ statement_timeout: timeLimitOf(mode, options), lock_timeout: lockMs });
  // The catalog comes first unasked. No other schema is searched, so none can shadow a table or a function.
  const path = `SET LOCAL search_path = ${pg.escapeIdentifier(schema)}, pg_temp;`;
  const begin = (kind: string, ...rest: string[]): string =>
    [`BEGIN ISOLATION LEVEL ${kind};`, extra, FIXED_LOCALLY, path, ...rest].join(' ');
  const unlocked = `${inTime('read', 0)} ${FOR_RECORDS}`;
  const waiting = (mode: WriteMode): string => inTime(mode, LIMITS.lockWaitMs);
  const write = (level: string, settings: string): string => begin(`${level} READ WRITE`, settings, UNLESS_READ_ONLY);
  // Writers share a lock on an empty table that `exclusive` takes alone. LOCK takes no snapshot, so a writer that
  // waited for a migration sees the migrated model.
  const locking = (level: string, mode: string, settings: string): ((mostWaitMs: number) => string) => {
    const before = begin(`${level} READ WRITE`);
    const after = `LOCK TABLE sys_write_lock IN ${mode} MODE; ${settings} ${UNLESS_READ_ONLY}`;
    return (mostWaitMs) => `${before} ${waitingForLocks(mostWaitMs)} ${after}`;
  };
  return {
    read: begin('REPEATABLE READ READ ONLY', unlocked),
    write: locking('SERIALIZABLE', 'ROW SHARE', `${inTime('write', ROW_WAIT_MS)} ${FOR_RECORDS}`),
    'sole write': locking('READ COMMITTED', 'EXCLUSIVE', `${waiting('sole write')} ${FOR_RECORDS} ${YIELDING_TO_COPY}`),
    exclusive: locking('READ COMMITTED', 'EXCLUSIVE', `${UNLESS_STAGING} ${waiting('exclusive')}`),
    staging: write(
      'READ COMMITTED',
      `${waitingForLocks(LIMITS.lockWaitMs)} SELECT pg_advisory_xact_lock_shared(${STAGING_LOCK}); ${waiting('sole write')} ${FOR_RECORDS}`,
    ),
    loneWrite: write('READ COMMITTED', unlocked),
    setup: write('READ COMMITTED', waitingForLocks(LIMITS.lockWaitMs)),
  };
}
