import { findSignature } from '../microflow/functions.js';
import type { LocatedText, Passage } from '../source.js';
import type { Token } from '../syntax/lexer.js';
import { stringOf, tokensOf } from '../syntax/passage.js';
import { clauseOf, stepsIn, type WorkflowDefinition, type WorkflowStep } from './tree.js';

// The names that can be read from a workflow's outline, without a model.

const isName = (token: Token | undefined): token is Token => token?.kind === 'word' || token?.kind === 'quoted';

function qualifiedNameAt(tokens: readonly Token[], index: number): string | undefined {
  const [module, dot, name] = tokens.slice(index);
  return isName(module) && dot?.key === '.' && isName(name) ? `${module.text}.${name.text}` : undefined;
}

/** The variable, without its `$`, and the entity of `parameter $Order: Shop.Order`. */
export function statedContext(workflow: WorkflowDefinition): { variable?: string; entity?: string } {
  const parameter = clauseOf(workflow, 'parameter');
  const tokens = parameter ? tokensOf(parameter) : [];
  return { variable: tokens[0]?.text.slice(1), entity: qualifiedNameAt(tokens, 2) };
}

export const calleeOf = ({ kind, subject }: WorkflowStep): string | undefined =>
  kind.startsWith('call ') ? qualifiedNameAt(tokensOf(subject), 0) : undefined;

const startsExpression = (first: Token, second: Token | undefined): boolean =>
  first.kind === 'word' &&
  (/^(if|not|true|false|empty)$/.test(first.key) ||
    second?.key === '.' ||
    (second?.key === '(' && (second.at.offset === first.end || findSignature(first.text) !== undefined)));

export function statedName({ kind, subject }: WorkflowStep): LocatedText | undefined {
  const tokens = tokensOf(subject);
  const [first, second] = tokens;
  if (kind.startsWith('call ')) return tokens.at(-2)?.key === 'as' ? tokens.at(-1) : undefined;
  if (kind === '' || kind === 'jump to' || !isName(first)) return undefined;
  return (kind === 'decision' || kind === 'wait for timer') && startsExpression(first, second) ? undefined : first;
}

export function statedCaption(step: WorkflowStep): string | undefined {
  const inSubject = /task|event|annotation/.test(step.kind) ? tokensOf(step.subject) : [];
  const stated = stringOf(clauseOf(step, 'caption') ?? clauseOf(step, 'comment'));
  return stated ?? inSubject.find(({ kind }) => kind === 'string')?.text;
}

/** The name after `notification` in the words that start an event. */
export function notificationIn(label: Passage): LocatedText | undefined {
  const tokens = tokensOf(label);
  const index = tokens.findIndex(({ key }) => !/^(on|non|interrupting)$/.test(key));
  const name = tokens[index + 1];
  return tokens[index]?.key === 'notification' && isName(name) ? name : undefined;
}

/** The names that `notify workflow … target` can give. */
export const notificationsOf = (workflow: WorkflowDefinition): string[] =>
  stepsIn(workflow).flatMap((step) => [
    ...(step.kind.endsWith('notification') ? [statedName(step)?.text ?? []].flat() : []),
    ...step.branches.flatMap(({ kind, label }) => {
      const name = notificationIn(label);
      return (name ?? (kind === 'start' ? statedName(step) : undefined))?.text ?? [];
    }),
  ]);

export const taskOutcomesOf = (workflow: WorkflowDefinition): string[] =>
  stepsIn(workflow)
    .filter(({ kind }) => kind.endsWith('user task'))
    .flatMap(({ branches }) => branches.flatMap(({ label }) => stringOf(label) ?? []));
