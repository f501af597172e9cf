import { Numeral, numberOrNumeral } from './numeral.js';
import { runAtOnce, type Steps } from './turns.js';

// JSON.parse rounds long numbers, and on Node 20 a reviver cannot see their digits. So we parse a text that has one a
// second time, with those numbers in quotes. JSON.parse still handles syntax, depth, `__proto__` and repeated keys.

type Container = Record<string, unknown>;

/** Sixteen digits or a large exponent, where a value can start. It may also match inside a string. */
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d(?:[\d.]{15}|[\d.]{0,14}e[+-]?\d\d)/i;

/** Returns the offset just past the string's closing quote. */
function endOfString(text: string, start: number): number {
  let at = start;
  while (text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}

/** How many tokens or values are handled between two chances to pause. */
const STEP = 4096;

/** Puts each long number in quotes. The text must be valid JSON. */
function* quoteLongNumbers(text: string): Steps<string> {
  const tokens = /"|-?\d[\d.e+-]{3,}/gi;
  const parts: string[] = [];
  let [copied, count] = [0, 0];
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (++count % STEP === 0) yield;
    if (token[0] === '"') tokens.lastIndex = endOfString(text, tokens.lastIndex);
    else if (LONG_NUMBER.test(token[0])) {
      parts.push(text.slice(copied, token.index), `"${token[0]}"`);
      copied = tokens.lastIndex;
    }
  }
  return parts.join('') + text.slice(copied);
}

/**
 * Returns a copy of `rounded` in which each long number is replaced by `read(digits)`. Calls `onPair` with each object
 * and its copy.
 */
function* reparseInSteps(
  text: string,
  rounded: unknown,
  read: (digits: string) => unknown,
  onPair?: (rounded: object, exact: object) => void,
): Steps<unknown> {
  const quoted = yield* quoteLongNumbers(text);
  if (quoted.length === text.length) return rounded;
  yield;
  let count = 0;
  const root = { value: JSON.parse(quoted) as unknown };
  const pairs: [Container, Container][] = [[{ value: rounded }, root]];
  for (let pair = pairs.pop(); pair; pair = pairs.pop()) {
    const [plain, exact] = pair;
    onPair?.(plain, exact);
    for (const key of Array.isArray(plain) ? plain.keys() : Object.keys(plain)) {
      if (++count % STEP === 0) yield;
      const [one, other] = [plain[key], exact[key]];
      if (typeof one === 'number' && typeof other === 'string') exact[key] = read(other);
      else if (typeof one === 'object' && one !== null) pairs.push([one as Container, other as Container]);
    }
  }
  return root.value;
}

const reparse = (...given: Parameters<typeof reparseInSteps>): unknown =>
  LONG_NUMBER.test(given[0]) ? runAtOnce(reparseInSteps(...given)) : given[1];

/** A safe integer stays a number, since it may be an id. */
const toStorableNumber = (digits: string): number | Numeral =>
  /^\d+$/.test(digits) ? numberOrNumeral(digits) : new Numeral(digits);

/** Like `JSON.parse`, but passes the digits of each long number to `read`, which by default makes a `Numeral`. */
export const parseExactJson = (text: string, read: (digits: string) => unknown = toStorableNumber): unknown =>
  reparse(text, JSON.parse(text), read);

/** As `parseExactJson`, for a text that may be long. */
export function* parseExactJsonInSteps(text: string, read: (digits: string) => unknown): Steps<unknown> {
  const rounded: unknown = JSON.parse(text);
  yield;
  return LONG_NUMBER.test(text) ? yield* reparseInSteps(text, rounded, read) : rounded;
}

const exactForms = new WeakMap<object, object>();

/**
 * Parses a request like `JSON.parse`. The protocol and most tools need plain numbers, so the exact numbers are kept
 * separately. A tool that stores its arguments gets them with `asWritten`.
 */
export function parseRequest(text: string): unknown {
  const rounded: unknown = JSON.parse(text);
  reparse(text, rounded, toStorableNumber, (plain, exact) => exactForms.set(plain, exact));
  return rounded;
}

/**
 * Returns the exact form of an object from `parseRequest`, with a `Numeral` for each long number. Other values are
 * returned unchanged.
 */
export const asWritten = <T>(value: T): T => (exactForms.get(value as object) as T | undefined) ?? value;

/** A copy without one key, for which `asWritten` still works. */
export function without(object: Container, key: string): Container {
  const { [key]: _, ...rest } = object;
  if (exactForms.has(object)) exactForms.set(rest, without(asWritten(object), key));
  return rest;
}

/** A copy with other values for some keys, for which `asWritten` still works. `undefined` takes a key out. */
export function withValues(object: Container, changes: readonly (readonly [string, unknown])[]): Container {
  const copy = (from: Container, form: (value: unknown) => unknown): Container => {
    const all = { ...from, ...Object.fromEntries(changes.map(([key, value]) => [key, form(value)])) };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  };
  const changed = copy(object, (value) => value);
  exactForms.set(changed, copy(asWritten(object), asWritten));
  return changed;
}

/** Lists the numbers that parsing has rounded in a value from `parseRequest`. */
export function roundedNumbers(value: unknown): Numeral[] {
  const found: Numeral[] = [];
  const parts = exactForms.has(value as object) ? [asWritten(value)] : [];
  for (const part of parts) {
    if (part instanceof Numeral) found.push(part);
    else if (typeof part === 'object' && part !== null) for (const inner of Object.values(part)) parts.push(inner);
  }
  return found.filter((one) => one.wouldRound && !one.isPrintedFloat);
}
