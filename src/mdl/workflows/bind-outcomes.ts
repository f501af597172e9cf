import { listSome } from '../../common/text.js';
import { bindEnumerationValue } from '../microflow/bind-expression.js';
import type { ValueType } from '../microflow/bound.js';
import { describeType } from '../microflow/types.js';
import type { Span } from '../source.js';
import type { Token } from '../syntax/lexer.js';
import type { ConditionOutcome, WorkflowBlock } from './bound.js';
import { invalid, type WorkflowBindContext } from './context.js';
import type { WorkflowBranch } from './tree.js';

/** A branch whose steps are bound. */
export interface Branch {
  readonly written: WorkflowBranch;
  readonly block: WorkflowBlock;
}

function parseLabel(context: WorkflowBindContext, { label }: WorkflowBranch): Token {
  return context.parse(label, (cursor) => {
    const token = cursor.peek();
    if (!['true', 'false', 'default', 'empty'].some((word) => cursor.accept(word))) cursor.string('a value in quotes');
    cursor.accept('->');
    if (token.kind !== 'string' || /^([A-Za-z_][\w.]*)?$/.test(token.text)) return token;
    throw invalid(
      token,
      `The outcome '${token.text}' is not a valid enumeration value identifier. Use a value's name, without spaces.`,
    );
  });
}

function bindOutcome(
  context: WorkflowBindContext,
  type: ValueType | undefined,
  label: Token,
  block: WorkflowBlock,
): ConditionOutcome {
  if (label.key === 'default') return { ...block, kind: 'default' };
  const of = (value: boolean | string | null): ConditionOutcome => ({ ...block, kind: 'value', value });
  const isBoolean = label.key === 'true' || label.key === 'false';
  if (type?.kind === 'unknown') return of(isBoolean ? label.key === 'true' : label.text);
  if (type?.kind === 'Boolean') {
    if (isBoolean) return of(label.key === 'true');
    throw invalid(label, 'The value is a Boolean, so the outcomes are: true -> { } false -> { }.');
  }
  if (type?.kind !== 'enumeration') {
    const result = type ? describeType(type) : 'nothing';
    throw invalid(label, `Only a Boolean or an enumeration picks an outcome, but the microflow returns ${result}.`);
  }
  if (label.key === 'empty' || label.text === '') return of(null);
  const bound = bindEnumerationValue(context, type.enumeration, label);
  return of(bound.kind === 'literal' ? bound.value : null);
}

function valuesOf(type: ValueType | undefined): (boolean | string)[] {
  if (type?.kind === 'enumeration') return type.enumeration.values.map(({ name }) => name.text);
  return type?.kind === 'Boolean' ? [true, false] : [];
}

/** Binds the outcomes of a decision, or of a call. `type` is absent if the microflow returns nothing. */
export function bindOutcomes(
  context: WorkflowBindContext,
  at: Span,
  type: ValueType | undefined,
  branches: readonly Branch[],
): ConditionOutcome[] {
  const labelled = branches.map(({ written, block }) => ({ label: parseLabel(context, written), block }));
  const seen = new Set<unknown>();
  const outcomes = labelled.map(({ label, block }) => {
    const outcome = bindOutcome(context, type, label, block);
    const value = outcome.kind === 'value' ? outcome.value : undefined;
    if (seen.has(value)) throw invalid(label, `The outcome ${label.text || "''"} is given twice.`);
    seen.add(value);
    return outcome;
  });
  const missing = seen.has(undefined) ? [] : valuesOf(type).filter((value) => !seen.has(value));
  if (missing.length === 0) return outcomes;
  const labels = missing.map((value) => (typeof value === 'string' ? `'${value}'` : `${value}`));
  throw invalid(
    { at },
    `There is no outcome for ${listSome(labels)}. Add ${labels[0]} -> { }, or default -> { } for all the rest.`,
  );
}
