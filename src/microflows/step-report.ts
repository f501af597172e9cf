import { ModelwrightError } from '../common/errors.js';
import { plural, shorten } from '../common/text.js';
import { ExpressionError } from '../core/index.js';
import type { BoundStep } from '../mdl/microflow/bound.js';
import { printSimpleActivity } from '../mdl/microflow/print-activity.js';
import { describedLine } from '../mdl/source.js';
import { dateJson, isNumber, LiveObject, type MicroflowValue, systemObject, toBig } from '../objects/index.js';
import { noticeText, type Trace } from '../run/index.js';
import type { Activation, CompiledStep, StepOutcome } from './activation.js';

const TRACED_CHARACTERS = 120;

/** The error of a built-in action. Handlers tell it by the name of its Java class, in `$latestError/ErrorType`. */
export class JavaException extends ModelwrightError {
  constructor(
    readonly className: string,
    message: string | null,
  ) {
    super('ACTION_FAILED', noticeText(message ?? className));
  }
}

/** An error that names the activity at which it occurred. */
class LocatedError extends ModelwrightError {
  constructor(
    error: ModelwrightError,
    readonly reason: string,
    readonly place: string,
  ) {
    const code = error instanceof ExpressionError ? 'ACTION_FAILED' : error.code;
    super(code, `${reason} (${place})`, { hint: error.hint, diagnostics: error.diagnostics, cause: error });
  }
}

/** The error as its activity threw it. */
export const withoutLocation = (error: ModelwrightError): ModelwrightError =>
  error instanceof LocatedError ? (error.cause as ModelwrightError) : error;

export function locate(error: unknown, { flow, run }: Activation, step: BoundStep): unknown {
  if (!(error instanceof ModelwrightError) || error instanceof LocatedError) return error;
  // The value at fault may be one that a user cannot read.
  const detail = error instanceof ExpressionError && run.session.permissions.isUnrestricted ? error.detail : undefined;
  const reason = detail ? `${error.message.replace(/\.$/, '')}: ${detail}.` : error.message;
  return new LocatedError(error, reason, `in ${flow.name}, line ${describedLine(step.activity.at)}`);
}

export function errorObject(call: Activation, error: ModelwrightError): LiveObject {
  const { reason, place } = error instanceof LocatedError ? error : { reason: error.message, place: '' };
  const ErrorType = error.cause instanceof JavaException ? error.cause.className : error.code;
  return systemObject(call.context.space, 'System.Error', { ErrorType, Message: reason, Stacktrace: place });
}

function preview(value: MicroflowValue): unknown {
  if (Array.isArray(value)) return `a list of ${plural(value.length, 'object')}`;
  if (value instanceof LiveObject) return `${value.entity.name.text} ${value.hasRow ? value.id : '(not stored)'}`;
  if (value instanceof Date) return dateJson(value);
  if (typeof value === 'string') return shorten(value, TRACED_CHARACTERS);
  return isNumber(value) && typeof value !== 'number' ? shorten(toBig(value).toFixed()) : value;
}

/** Performs the step, and adds it to the trace with the value that it gave. */
export async function traced(
  trace: Trace,
  call: Activation,
  step: BoundStep,
  perform: CompiledStep,
): Promise<StepOutcome> {
  const { activity } = step;
  const caption =
    'branches' in activity || activity.kind === 'loop' || activity.kind === 'while'
      ? activity.kind
      : printSimpleActivity(activity);
  const entry = {
    action: call.flow.name,
    line: describedLine(step.activity.at),
    step: shorten(caption, TRACED_CHARACTERS),
  };
  trace.add(entry);
  const outcome = await perform(call);
  if (step.kind === 'return') Object.assign(entry, { detail: preview(call.result) });
  else if ('result' in step && step.result)
    Object.assign(entry, { detail: preview(call.slots[step.result.slot] ?? null) });
  return outcome;
}
