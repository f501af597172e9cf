import type { Assignment, Expression } from '../microflow/tree.js';
import type { XPath } from '../model/xpath.js';
import type { LocatedText } from '../source.js';

export interface MicroflowCall {
  readonly kind: 'microflow-call';
  readonly name: LocatedText;
  readonly arguments: readonly Assignment[];
}

export interface Setting {
  readonly name: LocatedText;
  readonly value: Expression | MicroflowCall;
}

export interface Update {
  readonly kind: 'update';
  readonly entity: LocatedText;
  readonly settings: readonly Setting[];
  readonly where?: XPath;
}

/** A statement that writes records, and leaves the model as it is. */
export interface DataStep {
  readonly kind: 'data-step';
  readonly action: Update | MicroflowCall;
  /** The statement in mdl 1, on one line and without its `;`. */
  readonly text: string;
}
