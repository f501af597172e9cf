import { type AnyErrorCode, ModelwrightError } from '../common/errors.js';

const FATAL: readonly AnyErrorCode[] = ['LIMIT_EXCEEDED', 'CANCELLED', 'BUSY', 'STORAGE_ERROR'];

// Not told by the code, because a flow can throw any code itself.
const notRun = new WeakSet<Error>();

/**
 * Marks the error of a step that cannot be run here at all. An author's handler is written for a step that was tried
 * and failed, and would go on as if this one had been.
 */
export function cannotRun<Failure extends ModelwrightError>(error: Failure): Failure {
  notRun.add(error);
  return error;
}

export const isCannotRun = (error: unknown): error is ModelwrightError =>
  error instanceof ModelwrightError && (notRun.has(error) || isCannotRun(error.cause));

export const unsupported = (message: string, hint?: string): ModelwrightError =>
  cannotRun(new ModelwrightError('UNSUPPORTED', message, { hint }));

/** Whether an action's own error handling may catch it. Limits, faults of the server and steps that cannot run end the run. */
export const isCatchable = (error: unknown): error is ModelwrightError =>
  error instanceof ModelwrightError && !FATAL.includes(error.code) && !isCannotRun(error);

/** An expression has no value, as in a division by zero. A microflow's error handler may catch it. */
export class ExpressionError extends ModelwrightError {
  /** The values at fault. The message holds none, as its reader may not be allowed to see them. */
  readonly detail: string | undefined;

  constructor(message: string, detail?: string) {
    super('INVALID_ARGUMENT', message);
    this.detail = detail;
  }
}
