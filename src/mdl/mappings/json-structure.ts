import { groupBy } from '../../common/collections.js';
import { parseExactJson } from '../../common/json.js';
import { Numeral } from '../../common/numeral.js';
import { isObject } from '../../common/text.js';
import { MDL_LIMITS } from '../limits.js';
import { Problem, unknownName } from '../problems.js';
import type { LocatedText, Passage } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { cursorOver } from '../syntax/passage.js';
import type { JsonShape } from './bound.js';
import { binderOf, invalid } from './findings.js';
import { expectEnd, parseText } from './parse-parts.js';

export const UNKNOWN_SHAPE: JsonShape = { kind: 'unknown' };

interface CustomName {
  readonly isOfItem: boolean;
  readonly key: LocatedText;
  readonly name: string;
}

function parseCustomName(cursor: Cursor): CustomName {
  const isOfItem = cursor.accept('item of');
  const key = cursor.take('string', 'a key in single quotes');
  cursor.expect('as');
  return { isOfItem, key, name: cursor.string() };
}

function kindOf(json: unknown): JsonShape['kind'] {
  if (Array.isArray(json)) return 'array';
  if (json instanceof Numeral || typeof json === 'number') return 'number';
  return isObject(json) ? 'object' : typeof json === 'string' ? 'string' : 'boolean';
}

class ShapeReader {
  /** Every key that was met, for the check of the custom names. */
  readonly keys = new Set(['Root']);

  constructor(
    readonly names: readonly CustomName[],
    readonly sample: LocatedText,
  ) {}

  #custom(key: string, isOfItem: boolean): string | undefined {
    return this.names.find((one) => one.key.text === key && one.isOfItem === isOfItem)?.name;
  }

  /** The shape of all the values at one place, so that a member counts if any item of an array has it. */
  read(all: readonly unknown[], key: string, exposedName: string, depth: number): JsonShape {
    if (depth > MDL_LIMITS.nesting)
      throw new Problem('limit', this.sample.at, `A sample may be nested ${MDL_LIMITS.nesting} levels deep at most.`);
    const values = all.filter((one) => one !== null);
    const [kind = 'unknown', other] = new Set(values.map(kindOf));
    if (other || kind === 'unknown') return UNKNOWN_SHAPE;
    if (kind === 'array') {
      const itemName = this.#custom(key, true) ?? `${exposedName}Item`;
      return { kind, itemName, item: this.read(values.flat(), '', itemName, depth + 1) };
    }
    if (kind !== 'object') return { kind, sample: String(values.find((one) => /\./.test(String(one))) ?? values[0]) };
    const entries = values.flatMap((one) => Object.entries(one as object));
    const members = [...groupBy(entries, ([name]) => name)].map(([name, own]) => {
      this.keys.add(name);
      const exposed = this.#custom(name, false) ?? name.replace(/\W/g, '_').replace(/^./, (one) => one.toUpperCase());
      const inner = own.map(([, value]) => value);
      return { key: name, exposedName: exposed, shape: this.read(inner, name, exposed, depth + 1) };
    });
    return { kind, members };
  }
}

function parseSample({ text, at }: LocatedText): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a token.
    const [place = ''] = / at position \d+/.exec((error as Error).message) ?? [];
    throw invalid(at, `The sample is not valid JSON${place}.`);
  }
}

export function parseJsonStructure(body: Passage): { sample: LocatedText; names: CustomName[] } {
  const cursor = cursorOver(body);
  const { sample, names = [] } = cursor.clauses<{
    folder: string;
    comment: string;
    sample: LocatedText;
    names: CustomName[];
  }>(() => {
    if (cursor.accept('folder')) return { folder: cursor.string() };
    if (cursor.accept('comment')) return { comment: cursor.string() };
    if (cursor.accept('sample') || cursor.accept('snippet')) return { sample: parseText(cursor) };
    return cursor.accept('custom name map')
      ? { names: cursor.parenthesized(() => parseCustomName(cursor)) }
      : undefined;
  });
  if (!sample) throw cursor.unexpected();
  expectEnd(cursor);
  return { sample, names };
}

export const bindJsonStructure = binderOf<'json structure', JsonShape>((findings, { body }) => {
  const { sample, names } = parseJsonStructure(body);
  const reader = new ShapeReader(names, sample);
  const shape = reader.read([parseSample(sample)], 'Root', 'Root', 0);
  for (const { key } of names.filter((one) => !reader.keys.has(one.key.text)))
    findings.errors.push(unknownName('key', key, () => reader.keys, ' in the sample'));
  return shape;
});
