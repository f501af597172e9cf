import { isObject } from '../text.js';

const HIDDEN = '[secret]';
/** Shorter values are not hidden, because nearly every text would contain one by chance. */
const SHORTEST = 4;
/** In a truncated text, this many leading characters are enough to recognise a value. */
const HEAD = 6;

/**
 * At most this many leading characters are compared. Otherwise a caller could learn a value one character at a time, by
 * watching what gets hidden.
 */
const LONG_HEAD = 24;

export const isPlainWord = (value: string): boolean => /^(?:\p{L}\p{Ll}{0,13}|\p{Lu}{1,14})$/u.test(value);

/** Whether the value is unlikely to occur by chance. Hiding a common word in unrelated texts would reveal it. */
export const isDistinctive = (value: string): boolean => value.length >= 8 && !isPlainWord(value);

/** The ways in which a value may be written into a request, or echoed by a server. */
function spellings(value: string): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = escaped(value);
  return [
    value,
    json,
    escaped(json),
    json.replaceAll('/', '\\/'),
    value.replaceAll("'", "''"),
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ '': value }).toString().slice(1),
    Buffer.from(value).toString('base64'),
  ];
}

/** Hides the spelling in the text, including a truncated start of it that ends in `…`. */
function hide(text: string, spelling: string): string {
  const whole = text.replaceAll(spelling, '\0');
  const head = spelling.slice(0, HEAD);
  if (!whole.includes('…')) return whole;
  const hideCut = (part: string): string => {
    const from = Math.max(0, part.length - spelling.length);
    const long = part.indexOf(spelling.slice(0, LONG_HEAD), from);
    const start = long >= 0 ? long : part.indexOf(head, Math.max(from, part.length - LONG_HEAD + 1));
    return start >= 0 ? `${part.slice(0, start)}\0` : part;
  };
  return whole
    .split('…')
    .map((part, index, all) => (index < all.length - 1 ? hideCut(part) : part))
    .join('…');
}

/** Takes known values out of what is about to be shown. */
export class Scrubber {
  readonly #longestFirst: readonly string[];

  constructor(values: Iterable<string>) {
    const all = new Set([...values].filter(({ length }) => length >= SHORTEST).flatMap(spellings));
    this.#longestFirst = [...all].sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    const found = this.#longestFirst.filter((spelling) => text.includes(spelling.slice(0, HEAD)));
    // Matches become NUL first, so that a short value is not found again inside the replacement text.
    return found.length === 0 ? text : found.reduce(hide, text).replaceAll('\0', HIDDEN);
  }

  /** Returns a copy of a JSON value with every string scrubbed. Object keys are not changed. */
  json<T>(value: T): T {
    if (this.#longestFirst.length === 0) return value;
    if (typeof value === 'string') return this.text(value) as T;
    if (Array.isArray(value)) return value.map((item) => this.json(item)) as T;
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.json(item)])) as T;
  }
}
