import type { ObjectExpression } from 'acorn';
import { type FlowTreeNode, nodeProperties, SLOTS } from '../definition.js';
import { blockProperty } from '../descriptor.js';
import { propertyKey } from '../syntax/tree.js';
import { commentsWithin } from './comments.js';
import type { Original } from './original.js';
import { indentAt, patchObject } from './patch-object.js';
import type { PrintContext } from './print-node.js';
import { printFlowExpression, printFlowValue, printProperty } from './print-value.js';
import type { ScriptStatement, TextSplice } from './script.js';

const ATTRIBUTES = ['block', 'id', 'out', 'comment', 'commentAfter', 'disabled'];

/** Patches a node that was written as a call, by editing the entries of its argument. */
function patchCall(
  node: FlowTreeNode,
  keys: string[],
  object: ObjectExpression,
  original: Original,
  context: PrintContext,
): TextSplice[] | undefined {
  const [written, properties] = [object.properties.map(propertyKey), new Map(nodeProperties(node))];
  if (keys.some((key) => (original.had(node, key) ? !written.includes(key) : !properties.has(key)))) return undefined;
  const print = (key: string): string | undefined =>
    properties.has(key)
      ? printProperty(node[key], blockProperty(context.find(node.block), key), context.short)
      : undefined;
  return patchObject(original.script.source, object, new Map(keys.map((key) => [key, print(key)])));
}

/** Patches a node that was written as a JavaScript statement: its value, condition or items, or a new `else`. */
function patchStatement(
  node: FlowTreeNode,
  key: string,
  statement: ScriptStatement,
  original: Original,
  context: PrintContext,
): TextSplice | undefined {
  const { source, origins } = original.script;
  const [value, span] = [node[key], origins.get(node)?.values?.get(key)];
  if (key === 'else' && !original.had(node, key) && original.bodyOf(node.then)?.braced) {
    const text = ` else {${context.body(value as FlowTreeNode[], indentAt(source, statement.start))}}`;
    return { start: statement.end, end: statement.end, text };
  }
  if (!span || value === undefined) return undefined;
  const expression = typeof value === 'string' ? printFlowExpression(value, context.short) : undefined;
  const text =
    key === 'value' ? printFlowValue(value, context.short) : expression?.startsWith('{') ? undefined : expression;
  return text === undefined ? undefined : { start: span.start, end: span.end, text };
}

/** Returns the edits that apply a node's changes to its statement's text, or undefined if it must be printed again. */
export function patchNode(
  node: FlowTreeNode,
  statement: ScriptStatement,
  original: Original,
  context: PrintContext,
): TextSplice[] | undefined {
  const keys = original.changedKeys(node);
  if (keys.length === 0) return [];
  const { values, calledWith } = original.script.origins.get(node) ?? {};
  const holdsComment = (key: string): boolean => {
    const span = values?.get(key);
    return span !== undefined && commentsWithin(original.script.comments, span).length > 0;
  };
  if (statement.nodes.length > 1 || keys.some((key) => ATTRIBUTES.includes(key) || holdsComment(key))) return undefined;
  if (calledWith)
    return keys.some((key) => SLOTS.includes(key) && key !== 'fields')
      ? undefined
      : patchCall(node, keys, calledWith, original, context);
  const splices = keys.map((key) => patchStatement(node, key, statement, original, context));
  return splices.every((splice) => splice !== undefined) ? splices : undefined;
}
