import type { AnyNode, CallExpression } from 'acorn';
import { FUNCTIONS } from '../expressions/functions.js';
import { itemOf, listOf, mergeShapes, objectOf, type Shape, shapeAt, shapeOf, UNKNOWN } from '../shape.js';
import {
  bare,
  boundNames,
  declaredWithin,
  dottedName,
  fixedKey,
  fixedPath,
  isFunction,
  keyOf,
  partsOf,
  someWithin,
  stringOf,
} from '../syntax/tree.js';

export interface Known {
  /** Returns the shape at a scope path, and records that the path is read. */
  at(path: readonly string[]): Shape;
  /** Called for each key that the expression reads from any value. */
  member(owner: Shape, key: string): void;
  /** Called for a `+` that looks like a sum but concatenates text. */
  joinsNumbers(): void;
}

type Bound = ReadonlyMap<string, Shape>;

const METHOD_TYPES: Readonly<Record<string, RegExp>> = {
  string: /^(trim\w*|to(Lower|Upper)Case|toString|toFixed|toISOString|substring|charAt|replace\w*|repeat|pad\w+|join)$/,
  boolean: /^(includes|startsWith|endsWith|some|every)$/,
  integer: /^(\w*[iI]ndex(Of)?|localeCompare|getTime|push|unshift)$/,
};

function callbackShape(node: AnyNode | undefined, values: readonly Shape[], known: Known, bound: Bound): Shape {
  if (!node || !isFunction(node)) return UNKNOWN;
  const inner = new Map([
    ...bound,
    ...[...node.params.flatMap(boundNames), ...declaredWithin(node.body)].map((name): [string, Shape] => [
      name,
      UNKNOWN,
    ]),
  ]);
  node.params.forEach((param, index) => {
    const value = values[index] ?? UNKNOWN;
    if (param.type === 'Identifier') inner.set(param.name, value);
    for (const entry of param.type === 'ObjectPattern' ? param.properties : []) known.member(value, keyOf(entry) ?? '');
  });
  return expressionShape(node.body, known, inner);
}

function callShape(node: CallExpression, known: Known, bound: Bound): Shape {
  const callee = bare(node.callee);
  const builtin = FUNCTIONS.get(dottedName(callee) ?? '');
  const receiver =
    !builtin && callee.type === 'MemberExpression' ? expressionShape(callee.object, known, bound) : UNKNOWN;
  const method = callee.type === 'MemberExpression' ? (fixedKey(callee.property, callee.computed) ?? '') : '';
  const item = itemOf(receiver);
  const given = [method === 'reduce' ? UNKNOWN : item, /reduce|sort/i.test(method) ? item : { type: 'integer' }];
  const values = node.arguments.map((part) =>
    isFunction(part) ? callbackShape(part, given, known, bound) : expressionShape(part, known, bound),
  );
  if (dottedName(callee) === 'default') return values.reduce(mergeShapes, UNKNOWN);
  if (builtin) return builtin.gives === 'array' ? listOf(UNKNOWN) : { type: builtin.gives ?? 'unknown' };
  if (method === 'map') return listOf(values[0] ?? UNKNOWN);
  if (method === 'split') return listOf({ type: 'string' });
  if (/^(filter|sort|toSorted|reverse|toReversed)$/.test(method)) return listOf(item);
  if (/^(slice|concat)$/.test(method)) return receiver;
  if (/^(find|findLast|at|pop|shift)$/.test(method)) return item;
  return { type: Object.entries(METHOD_TYPES).find(([, names]) => names.test(method))?.[0] ?? 'unknown' };
}

/** Infers the shape of an expression's value. It visits every part, so that all reads are recorded. */
export function expressionShape(written: AnyNode, known: Known, bound: Bound = new Map()): Shape {
  const node = bare(written);
  const of = (part: AnyNode): Shape => expressionShape(part, known, bound);
  const path = fixedPath(node);
  if (path && !bound.has(path[0] ?? '')) return known.at(path);
  switch (node.type) {
    case 'Identifier':
      return bound.get(node.name) ?? UNKNOWN;
    case 'Literal':
      return shapeOf(node.value);
    case 'MemberExpression': {
      const [owner, key] = [of(node.object), fixedKey(node.property, node.computed)];
      if (key === undefined) of(node.property);
      else known.member(owner, key);
      return key === undefined ? itemOf(owner) : shapeAt(owner, [key]);
    }
    case 'CallExpression':
      return callShape(node, known, bound);
    case 'ArrayExpression':
      return listOf(
        partsOf(node)
          .map((part) => (part.type === 'SpreadElement' ? itemOf(of(part.argument)) : of(part)))
          .reduce(mergeShapes, UNKNOWN),
      );
    case 'ObjectExpression': {
      const entries = node.properties.flatMap((entry) => {
        if (entry.type === 'SpreadElement') return Object.entries(of(entry.argument).properties ?? {});
        const [key, shape] = [keyOf(entry), partsOf(entry).map(of).at(-1)];
        return key === undefined ? [] : [[key, shape]];
      });
      return objectOf(Object.fromEntries(entries));
    }
    default: {
      const parts = partsOf(node).map(of);
      const isSum =
        node.type === 'BinaryExpression' &&
        node.operator === '+' &&
        parts.every(({ type, format }) => type !== 'string' || format);
      if (isSum && parts.some(({ format }) => format) && !someWithin(node, (part) => stringOf(part) !== undefined))
        known.joinsNumbers();
      if (node.type === 'TemplateLiteral' || node.type === 'NewExpression') return { type: 'string' };
      if (node.type === 'ConditionalExpression') return parts.slice(1).reduce(mergeShapes);
      return node.type === 'LogicalExpression' && node.operator !== '&&' ? parts.reduce(mergeShapes) : UNKNOWN;
    }
  }
}
