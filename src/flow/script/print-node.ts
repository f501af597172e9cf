import { type FlowNode, nodesIn, propertiesOf, SCOPES, slotsOf } from '../definition.js';
import { type Descriptor, type FindDescriptor, propertyOf } from '../descriptor.js';
import { CONSTANTS } from '../expressions/functions.js';
import { pathKeys } from '../expressions/paths.js';
import { attempt, parseExpression, printPath, rootOf } from '../syntax/tree.js';
import { printExpression, printKey, printProperty, printValue, type Short } from './print-value.js';

export const INDENT = '  ';

/** What printing one node needs to know of the function around it. */
export interface Printing {
  readonly find: FindDescriptor;
  readonly short: Short;
  /** Whether this node is where its local is declared. */
  declares(node: FlowNode): boolean;
  /** The text between the braces of a list of nodes, for a statement that stands at `indent`. */
  body(nodes: FlowNode[], indent: string): string;
}

const RESERVED =
  /^(await|async|let|default|yield|static|Math|Object|JSON|Number|Array|Date|String|Boolean|Promise|console)$/;

export const canDeclare = (name: string): boolean =>
  !SCOPES.includes(name) &&
  !CONSTANTS.has(name) &&
  !RESERVED.test(name) &&
  attempt(() => parseExpression(name))?.type === 'Identifier';

const localOf = (path: unknown): string | undefined =>
  typeof path === 'string' ? /^local\.([\w$]+)$/.exec(path)?.[1] : undefined;

const has = (node: FlowNode, ...allowed: string[]): boolean =>
  node.out === undefined && [...propertiesOf(node), ...slotsOf(node)].every(([key]) => allowed.includes(key));

const isPlainSet = (node: FlowNode): boolean =>
  node.block === 'set' && has(node, 'path', 'value') && typeof node.path === 'string';

/** The local that a node's statement can declare. */
export function localWritten(node: FlowNode): string | undefined {
  if (node.block === 'forEach' && has(node, 'items', 'as', 'nodes')) return localOf(node.as);
  if (node.block === 'try' && node.catch && has(node, 'as', 'nodes', 'catch', 'finally')) return localOf(node.as);
  return localOf(isPlainSet(node) ? node.path : node.out);
}

/** The first node that writes each local. */
export function firstWriters(nodes: FlowNode[]): Map<string, FlowNode> {
  const steps = new Set(nodesIn(nodes).flatMap(({ node }) => (Array.isArray(node.step) ? node.step : [])));
  const writers = new Map<string, FlowNode>();
  for (const { node } of nodesIn(nodes)) {
    const name = localWritten(node);
    if (name && !writers.has(name) && !steps.has(node)) writers.set(name, node);
  }
  return writers;
}

function printTarget(node: FlowNode, path: string, printing: Printing): string {
  if (printing.declares(node)) return `var ${localOf(path)}`;
  const parsed = attempt(() => parseExpression(path));
  return (
    printExpression(parsed && rootOf(parsed) ? path : printPath(pathKeys(path) ?? []), printing.short) ??
    printPath(['local', path])
  );
}

/**
 * Prints a node's id. It uses `$$id` where `id` would be misread, and an empty id to stop a call from being expanded.
 */
function printId(node: FlowNode, descriptor: Descriptor | undefined): string[] {
  const isMarked = node.block === 'return' || propertyOf(descriptor, 'recordId') !== undefined;
  const isNeeded = node.block === 'return' || (node.block === 'list.map' && localOf(node.out) !== undefined);
  if (!isNeeded && (node.id === undefined || node.id === localOf(node.out))) return [];
  return [`${isMarked ? '$$id' : 'id'}: ${JSON.stringify(node.id ?? '')}`];
}

function printCall(node: FlowNode, printing: Printing, indent: string): string {
  const descriptor = printing.find(node.block);
  const assigned = localOf(node.out) && node.block !== 'return' && node.block !== 'throw';
  const slots = slotsOf(node);
  const trailing =
    node.block === 'config.use' ? undefined : slots.find(([slot]) => slot === (descriptor?.slots?.[0] ?? 'nodes'));
  const entries = [
    ...printId(node, descriptor),
    ...propertiesOf(node).map(
      ([key, value]) => `${printKey(key)}: ${printProperty(value, propertyOf(descriptor, key), printing.short)}`,
    ),
    ...(node.out !== undefined && !assigned
      ? [`out: ${printProperty(node.out, { kind: 'path' }, printing.short)}`]
      : []),
    ...slots
      .filter((slot) => slot !== trailing)
      .map(([slot, nodes]) => `${slot}: function () {${printing.body(nodes, indent)}}`),
  ];
  const call = `${node.block}({${entries.length > 0 ? ` ${entries.join(', ')} ` : ''}})${trailing ? ` {${printing.body(trailing[1], indent)}}` : ''}`;
  return assigned ? `${printTarget(node, node.out ?? '', printing)} = ${call}` : call;
}

/** Prints a node as a JavaScript statement, if there is one that can express the whole node. */
function printNative(node: FlowNode, printing: Printing, indent: string, isLast: boolean): string | undefined {
  const body = (slot: string): string => `{${printing.body((node[slot] ?? []) as FlowNode[], indent)}}`;
  const expression = (key: string): string | undefined => {
    const text = ['string', 'boolean'].includes(typeof node[key])
      ? printExpression(String(node[key]), printing.short)
      : undefined;
    return text?.startsWith('{') ? undefined : text;
  };
  const [condition, name] = [expression('condition'), localWritten(node)];
  const isNamed = name !== undefined && (printing.short.has(name) || printing.declares(node));
  switch (node.block) {
    case 'set':
      return isPlainSet(node)
        ? `${printTarget(node, String(node.path), printing)} = ${printValue(node.value, printing.short)}`
        : undefined;
    case 'if': {
      if (!condition || !has(node, 'condition', 'then', 'else')) return undefined;
      return `if (${condition}) ${body('then')}${node.else ? ` else ${body('else')}` : ''}`;
    }
    case 'forEach': {
      const items = isNamed && has(node, 'items', 'as', 'nodes') && expression('items');
      return items ? `for (const ${name} of ${items}) ${body('nodes')}` : undefined;
    }
    case 'while': {
      const [step, ...more] = (node.step ?? []) as FlowNode[];
      if (!condition || !has(node, 'condition', 'nodes', 'step')) return undefined;
      if (!step) return `while (${condition}) ${body('nodes')}`;
      const isSimple =
        more.length === 0 &&
        isPlainSet(step) &&
        !step.comment &&
        !step.commentAfter &&
        !step.disabled &&
        !printing.declares(step) &&
        step.id === localWritten(step);
      return isSimple
        ? `for (; ${condition}; ${printNode(step, printing, indent, false)}) ${body('nodes')}`
        : undefined;
    }
    case 'try': {
      if (
        !has(node, 'as', 'nodes', 'catch', 'finally') ||
        (node.as !== undefined && !isNamed) ||
        !(node.catch || node.finally)
      )
        return undefined;
      const handler = node.catch ? ` catch ${name ? `(${name}) ` : ''}${body('catch')}` : '';
      return `try ${body('nodes')}${handler}${node.finally ? ` finally ${body('finally')}` : ''}`;
    }
    case 'return': {
      const value = node.value === undefined ? '' : printValue(node.value, printing.short);
      // An object would be read back as a node for each key.
      if (!has(node, 'value') || /^\(*\{/.test(value)) return undefined;
      // A final `return result` produces no node unless it has an id.
      const mark = isLast && value === 'result' ? `// @id ${node.id ?? 'returnValue'}\n${indent}` : '';
      return `${mark}return ${value}`.trimEnd();
    }
    case 'break':
    case 'continue':
      return has(node) ? node.block : undefined;
    default:
      return undefined;
  }
}

/** Prints one statement that parses back to exactly this node, except for an id that it has no syntax for. */
export function printNode(node: FlowNode, printing: Printing, indent: string, isLast: boolean): string {
  return printNative(node, printing, indent, isLast) ?? printCall(node, printing, indent);
}
