import Big from 'big.js';
import { assertDefined } from '../../common/errors.js';
import { escapeHtml } from '../../common/html.js';
import { InvalidValue } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { ExpressionError, isMatch } from '../../core/index.js';
import type { BoundExpression } from '../../mdl/microflow/bound.js';
import { findSignature } from '../../mdl/microflow/functions.js';
import { wallClockIn } from '../../mdl/microflow/types.js';
import type { EnumerationDefinition } from '../../mdl/model/elements.js';
import { readOption } from '../../mdl/model/values.js';
import {
  fitDate,
  type MicroflowNumber,
  type MicroflowObject,
  type MicroflowValue,
  UtcMoment,
} from '../../objects/index.js';
import { aggregate } from './aggregate.js';
import { compileDateFunction, isDateFunction } from './date-functions.js';
import { parseDate } from './date-parse.js';
import { formatDecimal, parseDecimal } from './decimal-format.js';
import type { Evaluate, ExpressionHost } from './frame.js';
import { checkTextLength } from './limits.js';
import { abs, ceil, floor, pow, readDecimal, readWhole, round, sqrt } from './numbers.js';
import { REQUEST_FUNCTIONS } from './request-text.js';
import { replace, substring, toText, trim, urlDecode, urlEncode } from './text.js';

/** A function that depends on the caller or on the settings finds them in `this`. */
type Implementation = (this: ExpressionHost, ...given: never[]) => MicroflowValue;

const optional = (number: MicroflowNumber | undefined): number | undefined =>
  number === undefined ? number : Number(number);

/** Here an empty String counts as `''`, and any other empty argument is an error. */
const STRICT: Record<string, Implementation> = {
  trim,
  toUpperCase: (text: string) => text.toUpperCase(),
  toLowerCase: (text: string) => text.toLowerCase(),
  substring: (text: string, start: MicroflowNumber, length?: MicroflowNumber) =>
    substring(text, Number(start), optional(length)),
  find: (text: string, part: string, from?: MicroflowNumber) => text.indexOf(part, optional(from)),
  findLast: (text: string, part: string, from: MicroflowNumber = Infinity) =>
    Number(from) < 0 ? -1 : text.lastIndexOf(part, Number(from)),
  contains: (text: string, part: string) => text.includes(part),
  startsWith: (text: string, part: string) => text.startsWith(part),
  endsWith: (text: string, part: string) => text.endsWith(part),
  urlEncode,
  urlDecode,
  abs,
  floor,
  ceil,
  pow,
  sqrt,
  random: () => new Big(Math.random()),
  round(number: MicroflowNumber, places: MicroflowNumber = 0) {
    return round(number, Number(places), this.roundingMode);
  },
  min(...values: MicroflowValue[]) {
    return aggregate('minimum', values, this.calendar);
  },
  max(...values: MicroflowValue[]) {
    return aggregate('maximum', values, this.calendar);
  },
  formatDecimal(number: MicroflowNumber, pattern = '', locale?: string) {
    return formatDecimal(number, pattern, locale || this.calendar.locale, this.roundingMode);
  },
  isNew: (object: MicroflowObject) => object.isNew,
  // Nothing works offline here.
  isSynced: () => true,
  isSyncing: () => false,
};

/** These may give a promise, because a slow match runs in a worker. */
const MATCHING = new Map<string, (...texts: [string, string, string]) => MicroflowValue | Promise<MicroflowValue>>([
  ['isMatch', isMatch],
  ['replaceAll', (text, pattern, replacement) => replace(text, pattern, replacement, true)],
  ['replaceFirst', (text, pattern, replacement) => replace(text, pattern, replacement, false)],
]);

/** Without a fallback, text that cannot be read is an error. The fallback may be `empty`. */
function parsed(
  name: string,
  text: MicroflowValue | undefined,
  value: MicroflowValue | undefined,
  fallback: MicroflowValue | undefined,
): MicroflowValue {
  if (value !== undefined) return value;
  if (fallback !== undefined) return fallback;
  throw new ExpressionError(`${name} cannot read its text. Give it a default as its last argument.`, quote(text));
}

/** These functions accept `empty`. */
const LENIENT = new Map<string, Implementation>(
  Object.entries<Implementation>({
    length: (value: string | MicroflowObject[] | null) => value?.length ?? 0,
    toString(this: ExpressionHost, value: MicroflowValue) {
      return toText(value, this.calendar);
    },
    /** No script can call it. It is bound around the values in a mail's HTML. */
    escapeHtml(this: ExpressionHost, value: MicroflowValue) {
      return value === null ? null : escapeHtml(toText(value, this.calendar));
    },
    getKey: toText,
    parseInteger: (text: string | null, fallback?: MicroflowValue) =>
      parsed('parseInteger', text, readWhole(text ?? ''), fallback),
    parseDecimal(text: string | null, second?: MicroflowValue, third?: MicroflowValue) {
      return typeof second === 'string'
        ? parsed('parseDecimal', text, parseDecimal(text ?? '', second, this.calendar.locale), third)
        : parsed('parseDecimal', text, readDecimal(text ?? ''), third === undefined ? second : third);
    },
  }),
);

function strictly(name: string, given: readonly Evaluate[]): Evaluate[] {
  const { parameters } = assertDefined(findSignature(name), name);
  return given.map((evaluate, index): Evaluate => {
    if (parameters[index] === 'text') return (frame) => evaluate(frame) ?? '';
    return (frame) => {
      const value = evaluate(frame);
      if (value === null) throw new ExpressionError(`Argument ${index + 1} of ${name} is empty.`);
      return value;
    };
  });
}

function applying(implementation: Implementation, given: readonly Evaluate[]): Evaluate {
  const apply = implementation as (this: ExpressionHost, ...values: MicroflowValue[]) => MicroflowValue;
  const [a, b] = given;
  if (a && given.length === 1) return (frame) => apply.call(frame.host, a(frame));
  if (a && b && given.length === 2) return (frame) => apply.call(frame.host, a(frame), b(frame));
  return (frame) => apply.call(frame.host, ...given.map((evaluate) => evaluate(frame)));
}

function captions({ type }: BoundExpression): (key: MicroflowValue) => string {
  const values = type.kind === 'enumeration' ? type.enumeration.values : [];
  const byName = new Map<MicroflowValue, string | undefined>(values.map(({ name, caption }) => [name.text, caption]));
  return (key) => byName.get(key) ?? toText(key);
}

const valueNamed =
  ({ name, values }: EnumerationDefinition) =>
  (text: MicroflowValue): MicroflowValue => {
    const value = text === null || text === '' ? null : readOption(values, text);
    if (value instanceof InvalidValue) throw new ExpressionError(`A text names no value of ${name.text}.`, quote(text));
    return value;
  };

export function compileFunction(
  { name, arguments: bound, type, isUtc = false }: Extract<BoundExpression, { kind: 'function' }>,
  given: readonly Evaluate[],
): Evaluate {
  if (name === 'valueNamed' && type.kind === 'enumeration') return applying(valueNamed(type.enumeration), given);
  if (Object.hasOwn(REQUEST_FUNCTIONS, name))
    return applying(REQUEST_FUNCTIONS[name as keyof typeof REQUEST_FUNCTIONS], given);
  if (name === 'fitDate') {
    return applying(function (value: MicroflowValue) {
      return value instanceof Date ? fitDate(value, wallClockIn(type), this.calendar) : value;
    }, given);
  }
  if (isDateFunction(name)) return compileDateFunction(name, isUtc, strictly(name, given));
  const lenient = name === 'getCaption' && bound[0] ? captions(bound[0]) : LENIENT.get(name);
  if (lenient) return applying(lenient, given);
  if (name === 'parseDateTime') {
    return (frame) => {
      const [text = null, pattern = null, fallback] = given.map((evaluate) => evaluate(frame));
      const { calendar } = frame.host;
      const date = parseDate(toText(text), toText(pattern), isUtc ? calendar.utc : calendar, frame.host.now());
      return parsed(name, text, date && isUtc ? new UtcMoment(date) : date, fallback);
    };
  }
  const match = MATCHING.get(name);
  if (match) {
    return (frame) => {
      const [text = '', pattern = '', replacement = ''] = given.map((evaluate) => toText(evaluate(frame)));
      return frame.host.awaited(given, () => match(text, pattern, replacement));
    };
  }
  const evaluate = applying(assertDefined(STRICT[name], name), strictly(name, given));
  if (!['urlEncode', 'toUpperCase', 'toLowerCase'].includes(name)) return evaluate;
  // These can give a longer text than they were given.
  return (frame) => {
    const text = evaluate(frame) as string;
    checkTextLength(text.length);
    return text;
  };
}
