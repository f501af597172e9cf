import { type ErrorBody, ModelwrightError } from '../common/errors.js';
import type { TraceStep } from './report.js';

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
