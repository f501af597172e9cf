// Some clients send every argument as JSON text, or `null` for each one that they leave out.

import * as z from 'zod';
import { parseRequest, withValues } from '../common/json.js';
import { jsonSizeError } from '../common/json-size.js';
import { memoizeByObject } from '../common/memoize.js';
import { isObject } from '../common/text.js';

type Schema = z.core.JSONSchema.JSONSchema;

/** Each of these guards against a stale write. A `null` may be a failed look-up, and must not lift the guard. */
const GUARD = /^(version|baseChange|revision|baseRevision|baseHash|expected[A-Z]\w*)$/;

export const isGuard = (key: unknown): boolean => typeof key === 'string' && GUARD.test(key);

const EXACT_DIGITS = 15;

const schemaOf = memoizeByObject(
  (input: z.ZodType): Schema => z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' }),
);

const choicesOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];

const typeOf = (value: unknown): string => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

/** The alternatives of a schema that take a value of this type. */
const choicesFor = (schema: Schema, value: unknown): Schema[] =>
  choicesOf(schema).filter(
    ({ type }) => !type || [type].flat().some((one) => (one === 'integer' ? 'number' : one) === typeOf(value)),
  );

function fromText(text: string, schema: Schema): unknown {
  if (choicesFor(schema, text).length > 0) return text;
  // The request's own check did not look inside its texts.
  const tooLarge = jsonSizeError(Buffer.from(text));
  if (tooLarge) throw tooLarge;
  try {
    const value = parseRequest(text);
    const isRounded = typeof value === 'number' && text.length > EXACT_DIGITS && String(value) !== text;
    return choicesFor(schema, value).length > 0 && !isRounded ? value : text;
  } catch (error) {
    if (error instanceof SyntaxError) return text;
    throw error;
  }
}

/** Only declared properties are looked at, so the values inside `data` or `where` stay as they are. */
function readProperties(object: Record<string, unknown>, { properties = {}, required = [] }: Schema): unknown {
  // In a batch, only a delete has a version.
  const guards = object.op !== 'create' && object.op !== 'update';
  const changes = Object.entries(properties).flatMap(([key, schema]): [string, unknown][] => {
    const given = object[key];
    if (given === undefined || typeof schema === 'boolean') return [];
    const isLeftOut =
      given === null && !required.includes(key) && choicesFor(schema, null).length === 0 && !(guards && isGuard(key));
    const value = isLeftOut ? undefined : read(given, schema);
    return value === given ? [] : [[key, value]];
  });
  return changes.length > 0 ? withValues(object, changes) : object;
}

function read(given: unknown, schema: Schema): unknown {
  const value = typeof given === 'string' ? fromText(given, schema) : given;
  const [choice, other] = choicesFor(schema, value);
  if (!choice || other) return value;
  if (isObject(value)) return readProperties(value, choice);
  const { items } = choice;
  if (!Array.isArray(value) || !isObject(items)) return value;
  const list = value.map((item) => read(item, items));
  return list.some((item, index) => item !== value[index]) ? list : value;
}

/** The arguments as they were meant, where the schema leaves no doubt. Whatever may be a text stays one. */
export const asMeant = (input: z.ZodType, args: unknown): unknown =>
  isObject(args) ? read(args, schemaOf(input)) : args;
