import type { AnyNode } from 'acorn';
import type { FlowTreeNode } from '../definition.js';
import type { FlowScript } from '../script/script.js';
import { evaluatedChildren, fixedKey, literalString, propertyKey, unwrap } from '../syntax/tree.js';

/** A string literal in a script. */
export interface WrittenText {
  readonly node: FlowTreeNode;
  readonly literal: AnyNode;
  readonly text: string;
  /** The field that it is assigned to or compared with, as in `{ State: { $in: ["Open"] } }`. */
  readonly field?: string;
}

function fieldRead(written: AnyNode): string | undefined {
  const node = unwrap(written);
  return node.type === 'MemberExpression' ? fixedKey(node.property, node.computed) : undefined;
}

/** Returns the field that this node's children are values of. `outer` is the same for the node itself. */
function fieldWithin(syntax: AnyNode, outer: string | undefined): string | undefined {
  if (syntax.type === 'Property') return propertyKey(syntax)?.startsWith('$') ? outer : propertyKey(syntax);
  if (syntax.type === 'BinaryExpression' && /^[=!]==?$/.test(syntax.operator))
    return fieldRead(syntax.left) ?? fieldRead(syntax.right);
  return /^(Object|Array|Conditional|Parenthesized)Expression$/.test(syntax.type) ? outer : undefined;
}

export function textsOf({ statements }: FlowScript): WrittenText[] {
  const firstNodes = new Map([...statements].toReversed().map(([node, { syntax }]) => [syntax, node]));
  const textsIn = (node: FlowTreeNode, syntax: AnyNode, field?: string): WrittenText[] => {
    const text = literalString(syntax);
    if (text !== undefined) return [{ node, literal: syntax, text, field }];
    const parts = evaluatedChildren(syntax).filter((part) => !firstNodes.has(part));
    return parts.flatMap((part) => textsIn(node, part, fieldWithin(syntax, field)));
  };
  return [...firstNodes].flatMap(([syntax, node]) => textsIn(node, syntax));
}
