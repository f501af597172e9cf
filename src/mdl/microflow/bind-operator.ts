import { Problem } from '../problems.js';
import type { BoundExpression, ValueType } from './bound.js';
import type { BindContext } from './context.js';
import type { Expression } from './tree.js';
import { BOOLEAN, commonType, DECIMAL, describeType, INTEGER, isNumeric, isOpen, STRING, UNKNOWN } from './types.js';

export type Binary = Extract<Expression, { kind: 'binary' }>;

const SPELLINGS = { ':': 'div', '/': 'div', '%': 'mod' } as const;

const isOrdered = (type: ValueType): boolean =>
  isNumeric(type) || isOpen(type) || type.kind === 'String' || type.kind === 'DateTime';

export function bindOperator(
  context: BindContext,
  node: Binary,
  left: BoundExpression,
  right: BoundExpression,
): BoundExpression {
  const written = node.operator;
  const operator = written === ':' || written === '/' || written === '%' ? SPELLINGS[written] : written;
  const types = [left.type, right.type];
  const refuse = (advice = ''): Problem =>
    new Problem(
      'invalid-expression',
      node.right.at,
      `"${written}" cannot combine ${types.map(describeType).join(' with ')}.${advice}`,
    );
  const common = commonType(context.domain, left.type, right.type);

  if (operator === 'and' || operator === 'or') {
    if (!types.every((type) => isOpen(type) || type.kind === 'Boolean'))
      throw refuse(' Both sides must be conditions.');
    return { kind: 'binary', operator, left, right, type: BOOLEAN };
  }
  if (operator === '+' && types.some(({ kind }) => kind === 'String')) {
    if (types.some((type) => 'entity' in type)) throw refuse();
    const odd = types.find((type) => !isOpen(type) && !isNumeric(type) && type.kind !== 'String');
    if (odd)
      context.warnForMendix(
        node.right.at,
        `Mendix does not join ${describeType(odd)} to text. Use toString(…).`,
        'invalid-expression',
      );
    return { kind: 'binary', operator: 'join', left, right, type: STRING };
  }
  if (operator === '=' || operator === '!=' || operator[0] === '<' || operator[0] === '>') {
    if (!common || (operator !== '=' && operator !== '!=' && !isOrdered(common))) throw refuse();
    return { kind: 'binary', operator, left, right, type: BOOLEAN };
  }
  if (!types.every((type) => isOpen(type) || isNumeric(type))) {
    throw refuse(
      types.some(({ kind }) => kind === 'DateTime') ? ' Use functions such as addDays and daysBetween.' : '',
    );
  }
  if (written === '/' || written === '%') {
    context.warnForMendix(node.right.at, `Mendix refuses "${written}" here. Write ${operator}.`, 'invalid-expression');
  }
  const type = operator === 'div' ? DECIMAL : common?.kind === 'empty' ? INTEGER : (common ?? UNKNOWN);
  return { kind: 'binary', operator, left, right, type };
}
