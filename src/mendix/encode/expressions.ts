import { printExpression } from '../../mdl/microflow/print-expression.js';
import type { Expression, Template } from '../../mdl/microflow/tree.js';
import type { Member } from '../../mdl/model/domain.js';
import type { XPath } from '../../mdl/model/xpath.js';
import { printXPath } from '../../mdl/print/print-xpath.js';

const MENDIX_SPELLING: Readonly<Record<string, string>> = { '"': '', ' / ': ' div ', ' % ': ' mod ' };

/** Converts MDL-only syntax outside strings: it drops the quotes around names, and respells `/` and `%`. */
export const forMendix = (text: string): string =>
  text.replace(/'[^']*'|"| \/ | % /g, (found) => MENDIX_SPELLING[found] ?? found);

export const expressionText = (expression: Expression | undefined): string =>
  expression ? forMendix(printExpression(expression)) : '';

export const xpathText = (xpath: XPath | undefined): string => forMendix(printXPath(xpath));

/** In a list operation, MDL lets a bare name stand for a member of the item. */
export function onItem(expression: Expression): Expression {
  const { at } = expression;
  switch (expression.kind) {
    case 'name':
      if (expression.name.text.split('.').length > 2) return expression;
      return { kind: 'variable', name: { text: 'currentObject', at }, steps: [expression.name], at };
    case 'group':
    case 'negate':
      return { ...expression, operand: onItem(expression.operand) };
    case 'binary':
      return { ...expression, left: onItem(expression.left), right: onItem(expression.right) };
    case 'if': {
      const { condition, whenTrue, whenFalse } = expression;
      return { ...expression, condition: onItem(condition), whenTrue: onItem(whenTrue), whenFalse: onItem(whenFalse) };
    }
    case 'call':
      return { ...expression, arguments: expression.arguments.map(onItem) };
    default:
      return expression;
  }
}

/** A template's text is fixed in Mendix, so any other expression becomes its one parameter. */
export function templateFields({ text, parameters }: Template): { text: string; arguments: string[] } {
  if (text.kind !== 'string') return { text: '{1}', arguments: [expressionText(text)] };
  const count = Math.max(0, ...parameters.map(({ number }) => number));
  const values = Array.from(
    { length: count },
    (_, index) => parameters.find(({ number }) => number === index + 1)?.value,
  );
  return { text: text.text, arguments: values.map((value) => expressionText(value) || "''") };
}

export const memberReference = (member: Member): { attribute: string } | { association: string } =>
  member.kind === 'attribute'
    ? { attribute: `${member.declaredIn.name.text}.${member.name}` }
    : { association: member.definition.name.text };
