import type { BoundExpression } from './bound.js';
import { STRING } from './types.js';

type Join = Extract<BoundExpression, { kind: 'binary' }>;

const isJoin = (node: BoundExpression): node is Join => node.kind === 'binary' && node.operator === 'join';

const escaped = (value: BoundExpression): BoundExpression => ({
  kind: 'function',
  name: 'escapeHtml',
  arguments: [value],
  type: STRING,
});

/** A part of a longer text. Only what the author wrote is markup. */
function asPart(node: BoundExpression): BoundExpression {
  if (node.kind === 'literal' || node.kind === 'constant') return node;
  if (node.kind === 'if') return { ...node, whenTrue: asPart(node.whenTrue), whenFalse: asPart(node.whenFalse) };
  if (!isJoin(node)) return escaped(node);
  // A long text is a deep tree, so its left side is walked in a loop.
  const joins: Join[] = [];
  let first: BoundExpression = node;
  for (; isJoin(first); first = first.left) joins.push(first);
  return joins.reduceRight((left, join) => ({ ...join, left, right: asPart(join.right) }), asPart(first));
}

/** Escapes the values that a template or a `+` puts into HTML. A value that stands alone is the HTML itself. */
export function withValuesEscaped(node: BoundExpression): BoundExpression {
  switch (node.kind) {
    case 'template': {
      // This is how Studio Pro stores an expression, whose author has escaped what needs it.
      if (node.text.kind === 'literal' && node.text.value === '{1}') return node;
      const parameters = new Map([...node.parameters].map(([number, value]) => [number, escaped(value)]));
      return { ...node, text: withValuesEscaped(node.text), parameters };
    }
    case 'if':
      return { ...node, whenTrue: withValuesEscaped(node.whenTrue), whenFalse: withValuesEscaped(node.whenFalse) };
    case 'function':
      return node.name === 'toString' ? { ...node, arguments: node.arguments.map(withValuesEscaped) } : node;
    default:
      return isJoin(node) ? asPart(node) : node;
  }
}
