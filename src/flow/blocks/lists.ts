import { type CoreBlocks, expression, ITEMS, required, template, text, typed, value } from '../engine/block.js';
import type { BlockCall, InferenceContext } from '../engine/types.js';
import { FlowError } from '../errors.js';
import { compareKeys, flatten } from '../expressions/methods.js';
import { selectAt, selectorKeys } from '../expressions/paths.js';
import { itemOf, listShape, type Shape, shapeAt } from '../shape.js';
import { isCompound, isNullish, orderKey, toJson, toNumber, toText } from '../values.js';

const item = (inference: InferenceContext): Shape => itemOf(inference.of('items'));
const sameItems = (inference: InferenceContext): Shape => listShape(item(inference));
const perItem = { perItem: true } as const;

function sort(call: BlockCall): unknown[] {
  const direction = call.text('direction').toLowerCase();
  if (!/^(a|de)sc(ending)?$/.test(direction)) throw new FlowError('INVALID_ARGUMENT', 'direction must be asc or desc.');
  const sign = direction.startsWith('d') ? -1 : 1;
  const items = call.list();
  const keys = call.each('by', items).map(orderKey);
  // Sorting indexes by an array of keys touches far less memory than sorting pairs.
  const places = keys.map((_, place) => place);
  if (keys.every((key) => typeof key === 'number'))
    places.sort((a, b) => sign * ((keys[a] as number) - (keys[b] as number)));
  else places.sort((a, b) => sign * compareKeys(keys[a] ?? '', keys[b] ?? ''));
  return places.map((place) => items[place]);
}

function holds(value: unknown, test: (text: string) => boolean, depth = 0): boolean {
  if (!isCompound(value)) return test(toText(value));
  if (depth > 8) return test(toJson(value));
  return Object.entries(value).some(
    ([key, inner]) => (!Array.isArray(value) && test(key)) || holds(inner, test, depth + 1),
  );
}

function search(call: BlockCall): unknown[] {
  const fold = call.flag('caseSensitive') ? String : (part: string) => part.toLowerCase();
  const query = fold(call.text('query'));
  const test = (part: string): boolean => {
    call.frame.run.spend(1);
    return fold(part).includes(query);
  };
  return call
    .list()
    .filter((one) => holds(one, test))
    .slice(0, call.count('limit') || undefined);
}

const BLOCKS: CoreBlocks = {
  'list.filter': {
    description: 'The items for which a condition holds.',
    properties: { ...ITEMS, where: expression('boolean', 'Of current.', { ...required, ...perItem }) },
    run(call) {
      const items = call.list();
      const kept = call.each('where', items);
      return items.filter((_, index) => kept[index]);
    },
    infer: sameItems,
  },
  'list.map': {
    description: 'A value made from each item.',
    properties: { ...ITEMS, select: expression('unknown', 'Of current.', { default: 'current', ...perItem }) },
    run: (call) => call.each('select', call.list()),
    infer: (inference) => listShape(inference.of('select', item(inference))),
  },
  'list.sort': {
    description: 'A sorted copy. Numeric text counts as its number, and null comes first.',
    properties: {
      ...ITEMS,
      by: expression('unknown', 'Of current.', { default: 'current', ...perItem }),
      direction: text('string', 'asc or desc.', { default: 'asc' }),
    },
    run: sort,
    infer: sameItems,
  },
  'list.take': {
    description: 'A slice: the first, top or next few items.',
    properties: {
      ...ITEMS,
      count: expression('integer', 'By default, all the rest.'),
      offset: expression('integer', 'How many to skip.', { default: 0 }),
    },
    run(call) {
      const offset = call.count('offset') ?? 0;
      return call.list().slice(offset, offset + (call.count('count') ?? Infinity));
    },
    infer: sameItems,
  },
  'list.pluck': {
    description: 'The value at a path inside each item.',
    properties: {
      ...ITEMS,
      path: { kind: 'selector', type: 'string', description: 'Such as address.city.', required: true },
      skipMissing: expression('boolean', 'Leaves out items that lack it.', { default: true }),
      defaultValue: value('unknown', 'For items that lack it.'),
    },
    run(call) {
      const [path, fallback] = [call.text('path'), call.get('defaultValue')];
      const values = call.list().map((one) => selectAt(one, path) ?? fallback ?? null);
      return call.flag('skipMissing') ? values.filter((one) => one !== null) : values;
    },
    infer: (inference) => listShape(shapeAt(item(inference), selectorKeys(toText(inference.literal('path') ?? '?')))),
  },
  'list.compact': {
    description: 'Flattens one level, and drops null and blank items.',
    properties: {
      ...ITEMS,
      flatten: expression('boolean', 'Opens inner lists.', { default: true }),
      skipEmptyString: expression('boolean', 'Drops blank text.', { default: true }),
    },
    run(call) {
      const blank = ['null', 'undefined', ...(call.flag('skipEmptyString') ? [''] : [])];
      const items = call.flag('flatten') ? flatten(call.list()) : call.list();
      return items.filter((one) => !isNullish(one) && !(typeof one === 'string' && blank.includes(one.trim())));
    },
    infer(inference) {
      const opens = item(inference).type === 'array' && String(inference.node.flatten) !== 'false';
      return opens ? item(inference) : sameItems(inference);
    },
  },
  'list.search': {
    description: 'The items whose keys or values contain a text.',
    properties: {
      ...ITEMS,
      query: template('string', 'The text.', required),
      limit: expression('integer', 'At most so many.'),
      caseSensitive: expression('boolean', 'Whether letter case counts.', { default: false }),
    },
    run: search,
    infer: sameItems,
  },
  'list.first': {
    description: 'The first item, or null.',
    properties: ITEMS,
    run: (call) => call.list()[0] ?? null,
    infer: item,
  },
  'list.last': {
    description: 'The last item, or null.',
    properties: ITEMS,
    run: (call) => call.list().at(-1) ?? null,
    infer: item,
  },
  'list.count': {
    description: 'The number of items.',
    properties: ITEMS,
    output: typed('integer'),
    run: (call) => call.list().length,
  },
  'list.sum': {
    description: 'The total of the items that are numbers.',
    properties: ITEMS,
    output: typed('number'),
    run: (call) => call.list().reduce<number>((total, one) => total + (toNumber(one) || 0), 0),
  },
};

export const LIST_BLOCKS: CoreBlocks = Object.fromEntries(
  Object.entries(BLOCKS).map(([name, block]) => [name, { ...block, aliases: { in: 'items' } }]),
);
