import { ModelwrightError } from '../common/errors.js';
import { LIMITS, overLimit } from '../common/limits.js';

export function lockTimeout(): ModelwrightError {
  return new ModelwrightError('BUSY', `Another writer kept the workspace for over ${LIMITS.lockWaitMs / 1000} s.`, {
    hint: 'Nothing was changed. Try again, with the same idempotencyKey if you gave one.',
  });
}

export function noConnection(): ModelwrightError {
  return new ModelwrightError('BUSY', `Other queries kept this one waiting for over ${LIMITS.readWaitMs / 1000} s.`, {
    hint: 'Nothing was changed. Try again, with fewer long queries at once.',
  });
}

export const statementTimeout = (limitMs: number): ModelwrightError =>
  overLimit('The query took too many milliseconds', limitMs, 'Use fewer conditions, or ones that an index covers.');

/** `reason` is that of a signal. */
export const cancelled = (reason?: unknown): ModelwrightError =>
  reason instanceof ModelwrightError ? reason : new ModelwrightError('CANCELLED', 'The call was cancelled.');

export const writeWhileReading = (): ModelwrightError =>
  new ModelwrightError('READ_ONLY', 'No record can be changed while records are read.');

export function tooComplex(cause?: unknown): ModelwrightError {
  return new ModelwrightError('LIMIT_EXCEEDED', 'The request is too large or too complex for the database.', {
    hint: 'Use fewer conditions or shorter values, or split the request.',
    cause,
  });
}

/** npm 12 skips the build of the driver's compiled part by default, and another major of Node refuses it. */
export function explainUnbuiltDriver(error: NodeJS.ErrnoException): never {
  if (!String(error.code).startsWith('ERR_DLOPEN') && !error.message.includes('bindings file')) throw error;
  throw new ModelwrightError('STORAGE_ERROR', `The SQLite driver is not built for Node ${process.versions.node}.`, {
    hint: 'Install Modelwright again with this Node. With npm 12 and -g, add --allow-scripts=better-sqlite3.',
    cause: error,
  });
}

/** The engines' codes for a write that found no room. SQLite reports a quota or a limit of size as an I/O error. */
const NO_ROOM = /^(SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE|SHMOPEN|TRUNCATE)|53100)$/;

/** The call changed nothing. */
export function storageFailure(reason: string, cause?: unknown, hint?: string): ModelwrightError {
  if (cause instanceof Error && 'code' in cause && NO_ROOM.test(String(cause.code))) {
    // PostgreSQL's own words name its files.
    return new ModelwrightError(
      'STORAGE_ERROR',
      'The workspace cannot be written: its disk is full or takes no more.',
      {
        hint: 'This call changed nothing, and earlier ones are safe. Make room, then repeat it.',
        cause,
      },
    );
  }
  return new ModelwrightError('STORAGE_ERROR', `The workspace cannot be used: ${reason}.`, { hint, cause });
}

/** A commit failed in a way that leaves open whether it took effect. */
export function outcomeUnknown(reason: string, cause?: unknown): ModelwrightError {
  return new ModelwrightError('OUTCOME_UNKNOWN', `It is not known whether this call was saved: ${reason}.`, {
    hint: 'It was saved whole or not at all. Repeat it with the same idempotencyKey. If it had none, look before you repeat it.',
    cause,
  });
}

/** It names no value, as the record may be one that the caller cannot read. */
export function calculationFailed(cause?: unknown): ModelwrightError {
  const reasons = 'a result is out of range, a date does not exist, or a subquery for one value has several rows';
  return new ModelwrightError('VALIDATION_ERROR', `A view cannot be worked out from the stored records: ${reasons}.`, {
    cause,
  });
}
