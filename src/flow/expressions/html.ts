import type { AnyNode } from 'acorn';
import { escapeHtml } from '../../common/html.js';
import { type FlowTemplate, onlyHole } from '../syntax/template.js';
import { literalString, unwrap } from '../syntax/tree.js';
import { toText } from '../values.js';
import { compile, concatenation } from './compile.js';
import type { CompileContext } from './compile-context.js';
import type { FlowEvaluator } from './scopes.js';

/** Whether the author wrote text in it. Otherwise a `+` may be a sum. */
function hasMarkup(written: AnyNode): boolean {
  const node = unwrap(written);
  if (node.type === 'ConditionalExpression') return hasMarkup(node.consequent) || hasMarkup(node.alternate);
  if (node.type === 'BinaryExpression') return node.operator === '+' && (hasMarkup(node.right) || hasMarkup(node.left));
  return node.type === 'TemplateLiteral' || literalString(node) !== undefined;
}

/** A value that stands alone is the HTML itself. */
function compilePart(written: AnyNode, context: CompileContext, standsAlone = false): FlowEvaluator {
  const node = unwrap(written);
  const part = (inner: AnyNode): FlowEvaluator => compilePart(inner, context);
  if (node.type === 'ConditionalExpression') {
    const test = compile(node.test, context);
    const yes = compilePart(node.consequent, context, standsAlone);
    const no = compilePart(node.alternate, context, standsAlone);
    return (scopes) => (test(scopes) ? yes(scopes) : no(scopes));
  }
  if (node.type === 'TemplateLiteral') {
    const values = node.expressions.map(part);
    return concatenation(node.quasis.flatMap(({ value }, index) => [value.cooked ?? '', values[index] ?? '']));
  }
  if (node.type === 'BinaryExpression' && hasMarkup(node)) return concatenation([part(node.left), part(node.right)]);
  const evaluate = compile(node, context);
  const isMarkup = hasMarkup(node) || (standsAlone && node.type !== 'BinaryExpression');
  return isMarkup ? evaluate : (scopes) => escapeHtml(toText(evaluate(scopes)));
}

/** Escapes the values that `{{ }}`, a template literal or a `+` puts into HTML. */
export function compileHtml(template: FlowTemplate, context: CompileContext): FlowEvaluator {
  const only = onlyHole(template);
  if (only) return compilePart(only.expression, context, true);
  return concatenation(
    template.map((part) => (typeof part === 'string' ? part : compilePart(part.expression, context))),
  );
}
