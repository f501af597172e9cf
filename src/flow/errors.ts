import type { Diagnostic } from '../common/diagnostic.js';
import { type ErrorBody, ModelwrightError } from '../common/errors.js';
import { nearName } from '../common/near-name.js';
import { quote } from '../common/text.js';

interface FlowErrorDetails {
  readonly hint?: string;
  readonly diagnostics?: readonly Diagnostic[];
  readonly candidates?: readonly string[];
  readonly status?: number;
  readonly details?: unknown;
  readonly cause?: unknown;
  /** The offset of the error in the source text. */
  readonly offset?: number;
}

/** A failure with one of the flow language's codes, or with a code that a flow threw itself. */
export class FlowError extends ModelwrightError {
  readonly particulars: FlowErrorDetails;
  /** The id, flow and line of the node that failed. The engine fills it in. */
  place: { readonly path?: string; readonly flow: string; readonly line?: number } | undefined;

  constructor(code: string, message: string, particulars: FlowErrorDetails = {}) {
    super(code, message, particulars);
    this.particulars = particulars;
  }

  override toJSON(): ErrorBody {
    const { status, details } = this.particulars;
    return {
      ...super.toJSON(),
      ...this.place,
      ...(status !== undefined && { status }),
      ...(details !== undefined && { details }),
    };
  }
}

/** Up to five names that `name` may be a misspelling of, the likeliest first. */
export function nearNames(name: string, known: Iterable<string>): string[] {
  const rest = new Set(known);
  const found: string[] = [];
  for (let near = nearName(name, rest); near && found.length < 5; near = nearName(name, rest)) {
    found.push(near);
    rest.delete(near);
  }
  return found;
}

export function unknownNameError(
  code: string,
  what: string,
  name: string,
  known: Iterable<string>,
  hint: string,
): FlowError {
  const candidates = nearNames(name, known);
  const advice = candidates[0] ? ` Did you mean ${candidates[0]}?` : '';
  return new FlowError(code, `Unknown ${what} ${quote(name)}.${advice}`, { hint, candidates });
}
