import pg from 'pg';
import { ModelwrightError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { calculationFailed, lockTimeout, statementTimeout, storageFailure, tooComplex } from '../failures.js';

/** Serialization failure and deadlock. */
export const CONFLICTS = new Set(['40001', '40P01']);
export const UNIQUE_VIOLATION = '23505';
export const FOREIGN_KEY_VIOLATION = '23503';
export const LOCK_NOT_AVAILABLE = '55P03';
/** Such as a time zone that Node knows and the server does not. */
const INVALID_PARAMETER_VALUE = '22023';
const FEATURE_NOT_SUPPORTED = '0A000';
const QUERY_CANCELED = '57014';
const UNTRANSLATABLE_CHARACTER = '22P05';

export const UTF8_HINT = `Make a database with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0.`;

/** The SQLSTATE, or nothing for an error that the server did not send. */
export const stateOf = (error: unknown): string => (error instanceof pg.DatabaseError && error.code) || '';

/** A subquery with several rows, or an overflow, in a view. */
export const isCausedByValues = (state: string): boolean => state === '21000' || state.startsWith('22');

export function translate(error: unknown, limitMs: number = LIMITS.statementMs): unknown {
  if (!(error instanceof pg.DatabaseError)) return error;
  const state = stateOf(error);
  if (state === LOCK_NOT_AVAILABLE || CONFLICTS.has(state)) return lockTimeout();
  if (state.startsWith('54')) return tooComplex(error);
  if (state === QUERY_CANCELED) return statementTimeout(limitMs);
  if (state === INVALID_PARAMETER_VALUE) {
    return new ModelwrightError('INVALID_ARGUMENT', `PostgreSQL refused a value: ${error.message}.`);
  }
  if (state === UNTRANSLATABLE_CHARACTER) return storageFailure(error.message, error, UTF8_HINT);
  // A standby refuses the BEGIN of a write with a code that many faults share.
  if (state === FEATURE_NOT_SUPPORTED && error.routine?.endsWith('_check_hook')) {
    return storageFailure('the server is a standby, which takes no writes', error);
  }
  if (isCausedByValues(state)) return calculationFailed(error);
  // Connection, sign-in, missing database or schema, privilege, resources, shutdown, I/O, standby, session timeout.
  const unusable = /^(08|28|3D|3F|42501|53|57|58|25006|25P0[34])/.test(state);
  return unusable ? storageFailure(error.message, error) : error;
}
