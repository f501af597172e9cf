import { didYouMean } from '../../common/near-name.js';
import { numberOrNumeral } from '../../common/numeral.js';
import { isObject, quote } from '../../common/text.js';
import { FlowError } from '../errors.js';
import { type Bag, copy, isNothing, isNumber, isSame, mapValues, member, put } from '../values.js';

/** `_flow.inputs`, where `city: "string"` is short for `city: { type: "string" }`. */
export const inputDefinitions = (declared: Readonly<Bag>): Record<string, Bag> =>
  mapValues(declared, (written) => (isObject(written) ? written : { type: written })) as Record<string, Bag>;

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

function readValue(given: unknown, definition: Bag, path: string, faults: string[]): unknown {
  const { type, items, properties, enum: choices } = definition;
  if (isNothing(given) && definition.default !== undefined) return copy(definition.default);
  if (isNothing(given)) {
    if (definition.required === true) faults.push(`${path} is required.`);
    return given;
  }
  const convert = member(CONVERSIONS, String(type)) as ((value: unknown) => unknown) | undefined;
  const value = convert ? convert(given) : given;
  if (value === undefined)
    faults.push(`${path} must be ${/^[aio]/.test(String(type)) ? 'an' : 'a'} ${type}, not ${quote(given)}.`);
  else if (Array.isArray(choices) && !choices.some((choice) => isSame(choice, value)))
    faults.push(`${path} must be one of ${choices.map(quote).join(', ')}.`);
  else if (Array.isArray(value) && isObject(items))
    return value.map((item, index) => readValue(item, items, `${path}[${index}]`, faults));
  else if (isObject(value) && isObject(properties)) return readFields(value, properties, `${path}.`, faults);
  return value;
}

function readFields(given: Readonly<Bag>, declared: Readonly<Bag>, prefix: string, faults: string[]): Bag {
  const fields = { ...given };
  for (const [name, definition] of Object.entries(inputDefinitions(declared))) {
    const value = readValue(member(given, name), definition, prefix + name, faults);
    if (value !== undefined) put(fields, name, value);
  }
  return fields;
}

/** Copies the input and adds defaults. Throws for an input that the flow neither declares nor reads. */
export function readInput(given: Readonly<Bag>, declared: Readonly<Bag>, reads: (name: string) => boolean): Bag {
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
