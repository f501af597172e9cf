import { type CoreBlocks, expression, required, text, typed, value } from '../engine/block.js';
import type { BlockCall, InferenceContext } from '../engine/types.js';
import { selectAt, selectorKeys } from '../expressions/paths.js';
import { listShape, mergeShapes, objectShape, type Shape, shapeAt, UNKNOWN_SHAPE } from '../shape.js';
import { member, toText } from '../values.js';
import { SOURCE_PROPERTY } from './json.js';

function entries(call: BlockCall): [string, unknown][] {
  const source = call.get('source');
  const found = typeof source === 'object' && source !== null ? Object.entries(source) : [];
  call.frame.run.spend(found.length >> 2);
  return found;
}

const anyValue = (inference: InferenceContext): Shape =>
  Object.values(inference.of('source').properties ?? {}).reduce(mergeShapes, UNKNOWN_SHAPE);

const pathsOf = (keys: unknown): string[] =>
  (Array.isArray(keys) ? keys.map(toText) : toText(keys).split(',')).map((path) => path.trim()).filter(Boolean);

const picked = <T>(keys: unknown, at: (path: string) => T): Record<string, T> =>
  Object.fromEntries(pathsOf(keys).map((path) => [selectorKeys(path).at(-1), at(path)]));

export const OBJECT_BLOCKS: CoreBlocks = {
  'object.pick': {
    description: "An object with only some values, each under its path's last key.",
    properties: {
      ...SOURCE_PROPERTY,
      keys: text('unknown', 'Paths, as a list or with commas between them.', required),
    },
    run(call) {
      const source = call.get('source');
      return picked(call.get('keys'), (path) => selectAt(source, path));
    },
    infer: (inference) =>
      objectShape(picked(inference.literal('keys'), (path) => shapeAt(inference.of('source'), selectorKeys(path)))),
  },
  'object.merge': {
    description: 'A new object with the keys of both. The source wins.',
    properties: {
      target: expression('object', 'The first.', required),
      source: expression('object', 'The second.', required),
    },
    run: (call) => ({ ...call.object('target'), ...call.object('source') }),
    infer: (inference) => objectShape({ ...inference.of('target').properties, ...inference.of('source').properties }),
  },
  'object.get': {
    description: 'The value under a key or, failing that, at that dotted path.',
    properties: {
      ...SOURCE_PROPERTY,
      key: expression('string', 'The key.', { ...required, orText: true }),
      defaultValue: value('unknown', 'Where there is none.'),
    },
    run(call) {
      const [source, key] = [call.get('source'), call.text('key')];
      return (key ? (member(source, key) ?? selectAt(source, key)) : undefined) ?? call.get('defaultValue') ?? null;
    },
    infer(inference) {
      const key = inference.literal('key');
      return key === undefined ? anyValue(inference) : shapeAt(inference.of('source'), selectorKeys(toText(key)));
    },
  },
  'object.keys': {
    description: "An object's keys.",
    properties: SOURCE_PROPERTY,
    output: listShape(typed('string')),
    run: (call) => entries(call).map(([key]) => key),
  },
  'object.values': {
    description: "An object's values.",
    properties: SOURCE_PROPERTY,
    run: (call) => entries(call).map(([, inner]) => inner),
    infer: (inference) => listShape(anyValue(inference)),
  },
  'object.firstEntry': {
    description: "An object's first key and its value.",
    properties: SOURCE_PROPERTY,
    run(call) {
      const [key = null, first = null] = entries(call)[0] ?? [];
      return { key, value: first };
    },
    infer: (inference) => objectShape({ key: typed('string'), value: anyValue(inference) }),
  },
};
