import { type AnyErrorCode, type ErrorBody, ModelwrightError } from '../../common/errors.js';
import type { TraceStep } from './report.js';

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

/** Ends a dry run before something that cannot be taken back. */
export class DryRunStop extends Error {}

export function conflictAfterSending(): ModelwrightError {
  return new ModelwrightError('CONFLICT', 'Another call changed the data while the action ran.', {
    hint: 'No record was changed. The action was not started again, because it had already sent something out.',
  });
}

/** The error of a run whose trace was asked for. */
export class TracedError extends ModelwrightError {
  readonly trace: readonly TraceStep[];

  constructor(error: ModelwrightError, trace: readonly TraceStep[]) {
    super(error.code, error.message, { hint: error.hint, diagnostics: error.diagnostics, cause: error });
    this.trace = trace;
  }

  override toJSON(): ErrorBody & { trace: readonly TraceStep[] } {
    return { ...super.toJSON(), trace: this.trace };
  }
}
