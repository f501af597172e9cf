import {
  type CoreBlocks,
  expression,
  required,
  type Typing,
  template,
  text,
  typed,
  value,
  writtenPath,
} from '../engine/block.js';
import type { Call } from '../engine/call.js';
import { after, finishing } from '../engine/now-or-later.js';
import { FlowError } from '../errors.js';
import { select, selectorKeys } from '../expressions/paths.js';
import { listOf, objectOf, readShape, type Shape, shapeAt, UNKNOWN } from '../shape.js';
import {
  type Bag,
  checkCount,
  isNothing,
  parseJson,
  put,
  readJson,
  requireRoomToParse,
  toJson,
  toList,
  toText,
} from '../values.js';

export const SOURCE = { source: expression('unknown', 'The value.', required) };
const VALUE_OR_NODES = { value: value('unknown', 'Without it, the value of its last node.') };

/** Calls `use` with the `value` property, or else with the value of the node's children. */
const withValue = (call: Call, use: (value: unknown) => unknown): unknown =>
  call.has('nodes') && !call.has('value') ? after(call.slot('nodes'), use) : use(call.get('value'));
const valueShape = (typing: Typing): Shape =>
  typing.node.value === undefined ? typing.slot('nodes') : typing.of('value');

function selected(typing: Typing, fallback: string): Shape {
  const path = typing.node.path === undefined ? fallback : typing.literal('path');
  return typeof path === 'string' ? shapeAt(typing.of('source'), selectorKeys(path)) : UNKNOWN;
}

function buildObject(call: Call): unknown {
  const { frame } = call;
  const outer = frame.target;
  const made: Bag = {};
  frame.target = made;
  const built = finishing(
    () => call.slot('fields'),
    () => {
      frame.target = outer;
    },
  );
  return after(built, () => made);
}

function safeParse(call: Call): Bag {
  const given = call.get('text');
  const failed = (why: string): Bag => ({
    ok: false,
    value: {},
    error: [call.text('errorPrefix'), why].filter(Boolean).join(' '),
  });
  if (call.flag('truncated')) return failed('The text was cut short.');
  if (typeof given === 'string') requireRoomToParse(given, 'json');
  try {
    return {
      ok: true,
      value: typeof given === 'object' && given !== null ? given : readJson(toText(given)),
      error: '',
    };
  } catch (error) {
    return failed((error as Error).message);
  }
}

export const JSON_BLOCKS: CoreBlocks = {
  'json.object': {
    description: 'Builds an object from the json.field nodes inside it.',
    properties: {},
    slots: ['fields'],
    run: buildObject,
    infer: (typing) => typing.object('fields'),
  },
  'json.field': {
    description: 'Adds a key to the json.object around it.',
    properties: { key: text('string', 'The key.', required), ...VALUE_OR_NODES },
    slots: ['nodes'],
    run(call) {
      const { target } = call.frame;
      if (!target) throw new FlowError('JSON_TARGET_REQUIRED', 'json.field must stand inside json.object.');
      return withValue(call, (field) => {
        put(target, call.text('key'), field);
        return field;
      });
    },
    infer(typing) {
      const [key, shape] = [typing.literal('key'), valueShape(typing)];
      if (key !== undefined) typing.field(toText(key), shape);
      return shape;
    },
  },
  'json.push': {
    description: 'Adds an item to a list, which is made if it is missing. Also written as rows.push(item).',
    properties: { path: writtenPath('The list.', required), ...VALUE_OR_NODES },
    slots: ['nodes'],
    run: (call) =>
      withValue(call, (item) => {
        const held = call.read('path');
        const items = Array.isArray(held) ? held : toList(held, `The value at ${call.text('path')}`);
        if (items !== held) call.write('path', items);
        checkCount(items.push(item ?? null));
        return items;
      }),
    infer(typing) {
      const shape = listOf(valueShape(typing));
      typing.write('path', shape);
      return shape;
    },
  },
  'json.array': {
    description: 'Starts an empty list.',
    properties: {
      path: writtenPath('Where it goes.'),
      itemType: { kind: 'schema', type: 'object', description: 'The schema of its items.' },
    },
    run(call) {
      const items: unknown[] = [];
      call.write('path', items);
      return items;
    },
    infer(typing) {
      const shape = listOf(readShape(typing.node.itemType));
      typing.write('path', shape);
      return shape;
    },
  },
  'json.select': {
    description: 'The value at a path inside another.',
    properties: { ...SOURCE, path: { kind: 'selector', type: 'string', description: 'Such as rows[0].name.' } },
    run: (call) => select(call.get('source'), call.text('path')) ?? null,
    infer: (typing) => selected(typing, ''),
  },
  'json.items': {
    description: 'Always a list: the one at a path, else the source itself. Nulls are dropped.',
    properties: {
      ...SOURCE,
      path: text('string', 'Where the list is.', { default: 'items' }),
      includeScalar: expression('boolean', 'Makes a lone value a list of one.', { default: true }),
    },
    run(call) {
      const source = call.get('source');
      const found = select(source, call.text('path')) ?? source;
      return (Array.isArray(found) ? found : call.flag('includeScalar') ? [found] : []).filter(
        (item) => !isNothing(item),
      );
    },
    infer: (typing) =>
      [selected(typing, 'items'), typing.of('source')].find(({ type }) => type === 'array') ?? listOf(UNKNOWN),
  },
  'json.parse': {
    description: 'The value that JSON text holds. What is not text passes through.',
    properties: { text: template('unknown', 'The JSON.', required) },
    run(call) {
      const given = call.get('text');
      return typeof given === 'string' ? parseJson(given) : (given ?? null);
    },
  },
  'json.safeParse': {
    description: 'Parses JSON text without failing.',
    properties: {
      text: template('unknown', 'The JSON.', required),
      errorPrefix: template('string', 'Goes before the error.'),
      truncated: expression('boolean', 'Says that the text is incomplete.'),
    },
    output: objectOf({ ok: typed('boolean'), value: UNKNOWN, error: typed('string') }),
    run: safeParse,
  },
  'json.stringify': {
    description: 'A value as JSON text.',
    properties: {
      value: value('unknown', 'The value.', required),
      pretty: text('boolean', 'Indents by two.', { default: false }),
    },
    output: typed('string'),
    run: (call) => toJson(call.get('value'), call.flag('pretty') ? 2 : undefined),
  },
};
