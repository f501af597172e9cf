import type { Diagnostic } from './diagnostic.js';

export type ErrorCode =
  | 'ACTION_FAILED'
  | 'BUSY'
  | 'CANCELLED'
  | 'CONFIRMATION_REQUIRED'
  | 'CONFLICT'
  | 'DELETE_PREVENTED'
  | 'DUPLICATE_VALUE'
  | 'EXTERNAL_FAILURE'
  | 'FORBIDDEN'
  | 'IDEMPOTENCY_KEY_REUSED'
  | 'INTERNAL_ERROR'
  | 'INVALID_ARGUMENT'
  | 'INVALID_FILE'
  | 'INVALID_FILTER'
  | 'INVALID_SCRIPT'
  | 'INVALID_SOURCE'
  | 'LIMIT_EXCEEDED'
  | 'METHOD_NOT_ALLOWED'
  | 'MIGRATION_REFUSED'
  | 'NOT_CONFIGURED'
  | 'NOT_FOUND'
  | 'OUTCOME_UNKNOWN'
  | 'PATCH_REFUSED'
  | 'PLUGIN_FAILED'
  | 'PURGE_INCOMPLETE'
  | 'RATE_LIMITED'
  | 'READ_ONLY'
  | 'REQUEST_FAILED'
  | 'STORAGE_ERROR'
  | 'TEST_FAILED'
  | 'UNAUTHENTICATED'
  | 'UNKNOWN_ACTION'
  | 'UNKNOWN_FIELD'
  | 'UNKNOWN_OBJECT'
  | 'UNKNOWN_TOOL'
  | 'UNSUPPORTED'
  | 'VALIDATION_ERROR';

/** Tools that imitate another product's tools also return that product's error codes. */
export type AnyErrorCode = ErrorCode | (string & NonNullable<unknown>);

export interface ErrorBody {
  readonly code: AnyErrorCode;
  readonly message: string;
  readonly hint?: string;
  readonly diagnostics?: readonly Diagnostic[];
  /** The record as it is now, when a write was refused because the caller's copy was stale. */
  readonly current?: Record<string, unknown>;
}

/** A refusal that is safe to show to the caller. Any other exception is a bug, and its text stays on the server. */
export class ModelwrightError extends Error {
  override readonly name = 'ModelwrightError';
  readonly code: AnyErrorCode;
  readonly hint: string | undefined;
  readonly diagnostics: readonly Diagnostic[] | undefined;
  readonly current: ErrorBody['current'];

  constructor(
    code: AnyErrorCode,
    message: string,
    details: Pick<ErrorBody, 'hint' | 'diagnostics' | 'current'> & { cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause });
    this.code = code;
    this.hint = details.hint;
    this.diagnostics = details.diagnostics;
    this.current = details.current;
  }

  toJSON(): ErrorBody {
    const { code, message, hint, diagnostics, current } = this;
    return { code, message, ...(hint && { hint }), ...(diagnostics && { diagnostics }), ...(current && { current }) };
  }
}

/** Unwraps a value that the program's own invariants guarantee. */
export function assertDefined<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`Expected ${what} to exist`);
  return value;
}

export const invalidArgument = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('INVALID_ARGUMENT', message, { hint });
