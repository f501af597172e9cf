import type { BoundExpression, Variable } from '../../mdl/microflow/bound.js';
import { farEnd } from '../../mdl/model/domain.js';
import { printString } from '../../mdl/print/print-xpath.js';

const LEVELS = [['or'], ['and'], ['=', '!=', '<', '<=', '>', '>='], ['+', '-', 'join'], ['*', 'div', 'mod']];
/** The binder adds these where MDL takes more than Mendix does. */
const OWN_FUNCTIONS = ['valueNamed'];

const levelOf = (node: BoundExpression): number =>
  node.kind === 'binary' ? LEVELS.findIndex((some) => some.includes(node.operator)) : node.kind === 'if' ? -1 : 9;

function literalText({ value, type }: BoundExpression & { kind: 'literal' }): string {
  if (value === null) return 'empty';
  if (type.kind === 'enumeration') return `${type.enumeration.name.text}.${value}`;
  return type.kind === 'String' ? printString(String(value)) : String(value);
}

/** An expression of a page in Mendix's spelling, or undefined if it has none. `current` is `$currentObject`. */
export function pageExpression(root: BoundExpression, current: Variable | undefined): string | undefined {
  let isWritable = true;
  const operand = (node: BoundExpression, level: number): string =>
    levelOf(node) < level ? `(${print(node)})` : print(node);
  const print = (node: BoundExpression): string => {
    switch (node.kind) {
      case 'literal':
        return literalText(node);
      case 'variable':
        return node.slot === current?.slot ? '$currentObject' : `$${node.name}`;
      case 'constant':
        return `@${node.constant.name.text}`;
      case 'moment':
        return node.token;
      case 'current-user':
        return '[%CurrentUser%]';
      case 'attribute':
        return `${print(node.object)}/${node.member.name}`;
      case 'follow':
        return `${print(node.object)}/${node.link.member.definition.name.text}/${(node.only ?? farEnd(node.link)).name.text}`;
      case 'not':
        return `not(${print(node.operand)})`;
      case 'negate':
        return `-${operand(node.operand, 9)}`;
      case 'binary': {
        const [level, operator] = [levelOf(node), node.operator === 'join' ? '+' : node.operator];
        return `${operand(node.left, level)} ${operator} ${operand(node.right, level + 1)}`;
      }
      case 'if':
        return `if ${print(node.condition)} then ${operand(node.whenTrue, 0)} else ${print(node.whenFalse)}`;
      case 'function':
        isWritable &&= !OWN_FUNCTIONS.includes(node.name);
        return `${node.name}${node.isUtc ? 'UTC' : ''}(${node.arguments.map(print).join(', ')})`;
      default:
        isWritable = false;
        return '';
    }
  };
  const text = print(root);
  return isWritable ? text : undefined;
}
