import { didYouMean } from '../../common/near-name.js';
import { numberOrNumeral } from '../../common/numeral.js';
import { isObject, quote } from '../../common/text.js';
import { FlowError } from '../errors.js';
import { copy, isNullish, isNumber, mapValues, member, type PlainObject, put, strictlyEqual } from '../values.js';

/** `_flow.inputs`, where `city: "string"` is short for `city: { type: "string" }`. */
export const inputDefinitions = (declared: Readonly<PlainObject>): Record<string, PlainObject> =>
  mapValues(declared, (written) => (isObject(written) ? written : { type: written })) as Record<string, PlainObject>;

function numberIn(value: unknown): unknown {
  if (typeof value !== 'string' || value.trim() === '') return value;
  return /^-?\d+(\.\d+)?$/.test(value.trim()) ? numberOrNumeral(value.trim()) : Number(value);
}

/**
 * Converts a value to each type, or gives undefined. Forms and URLs send only text, so unambiguous text is accepted.
 */
const CONVERSIONS: Readonly<Record<string, (value: unknown) => unknown>> = {
  string: (value) => (typeof value === 'string' || isNumber(value) ? String(value) : undefined),
  number: (value) => [numberIn(value)].filter(isNumber).find((number) => Number.isFinite(Number(number))),
  integer: (value) => (Number.isSafeInteger(numberIn(value)) ? numberIn(value) : undefined),
  boolean: (value) =>
    typeof value === 'boolean' ? value : member({ true: true, false: false }, typeof value === 'string' ? value : ''),
  array: (value) => (Array.isArray(value) ? value : undefined),
  object: (value) => (isObject(value) ? value : undefined),
};

export const INPUT_TYPES: readonly string[] = [...Object.keys(CONVERSIONS), 'any', 'unknown'];

function readValue(given: unknown, definition: PlainObject, path: string, faults: string[]): unknown {
  const { type, items, properties, enum: choices } = definition;
  if (isNullish(given) && definition.default !== undefined) return copy(definition.default);
  if (isNullish(given)) {
    if (definition.required === true) faults.push(`${path} is required.`);
    return given;
  }
  const convert = member(CONVERSIONS, String(type)) as ((value: unknown) => unknown) | undefined;
  const value = convert ? convert(given) : given;
  if (value === undefined)
    faults.push(`${path} must be ${/^[aio]/.test(String(type)) ? 'an' : 'a'} ${type}, not ${quote(given)}.`);
  else if (Array.isArray(choices) && !choices.some((choice) => strictlyEqual(choice, value)))
    faults.push(`${path} must be one of ${choices.map(quote).join(', ')}.`);
  else if (Array.isArray(value) && isObject(items))
    return value.map((item, index) => readValue(item, items, `${path}[${index}]`, faults));
  else if (isObject(value) && isObject(properties)) return readFields(value, properties, `${path}.`, faults);
  return value;
}

function readFields(
  given: Readonly<PlainObject>,
  declared: Readonly<PlainObject>,
  prefix: string,
  faults: string[],
): PlainObject {
  const fields = { ...given };
  for (const [name, definition] of Object.entries(inputDefinitions(declared))) {
    const value = readValue(member(given, name), definition, prefix + name, faults);
    if (value !== undefined) put(fields, name, value);
  }
  return fields;
}

/** Copies the input and adds defaults. Throws for an input that the flow neither declares nor reads. */
export function readFlowInput(
  given: Readonly<PlainObject>,
  declared: Readonly<PlainObject>,
  reads: (name: string) => boolean,
): PlainObject {
  const names = Object.keys(declared);
  const faults = Object.keys(given)
    .filter((name) => names.length > 0 && !names.includes(name) && !reads(name))
    .slice(0, 5)
    .map((name) => `There is no input ${quote(name)}.${didYouMean(name, names)}`);
  const input = readFields(
    copy(given, undefined, (numeral) => numberOrNumeral(String(numeral))),
    declared,
    '',
    faults,
  );
  if (faults.length > 0)
    throw new FlowError('INVALID_ARGUMENT', faults.slice(0, 5).join(' '), {
      hint: `The inputs are ${names.join(', ')}.`,
    });
  return input;
}
