import { Numeral } from './numeral.js';

/** Formats a count as `12,345`. It avoids `toLocaleString`, whose first call adds 20 ms to every command. */
export const formatCount = (count: number): string => String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');

/** `1 record`, `2 records`. */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function shorten(text: string, length = 60): string {
  return text.length <= length ? text : `${text.slice(0, length).toWellFormed()}…`;
}

/** Names a caller's value in a message, at a bounded length. */
export function quote(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(shorten(value));
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'an object' : shorten(String(value));
}

/** `a, b, c`, cut after `most` items. */
export function listSome(items: readonly string[], most = 20): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Numeral);
}

/** Names in a model keep their case but are matched without it. */
export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** An order that does not depend on the machine's locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** A pattern that matches just this text. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

export const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** Names a character by its code point, as in `U+00A0`. */
export const codePointName = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;

/** Returns the text that a sticky pattern matches at the offset. */
export function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

/** The module of a name such as `Shop.Order`. */
export const moduleOfName = (name: string): string => name.slice(0, name.indexOf('.'));

/** Returns a function that gives a name as it is the first time, and then with a number. Case does not tell names apart. */
export function uniqueNames(): (name: string) => string {
  const counts = new Map<string, number>();
  return (name) => {
    const key = name.toLowerCase();
    let [unique, count] = [name, counts.get(key) ?? 1];
    while (counts.has(unique.toLowerCase())) unique = `${name}_${++count}`;
    counts.set(unique.toLowerCase(), 1).set(key, count);
    return unique;
  };
}
