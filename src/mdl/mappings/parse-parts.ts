import type { LocatedText } from '../source.js';
import type { Cursor } from '../syntax/cursor.js';
import { spelling } from '../syntax/passage.js';

export function expectEnd(cursor: Cursor): void {
  if (cursor.peek().kind !== 'end') throw cursor.unexpected('";"');
}

/** A string, or a `$$` block. */
export const parseText = (cursor: Cursor): LocatedText =>
  cursor.take(cursor.peek().kind === 'block' ? 'block' : 'string', 'text in single quotes');

/** A name of another system, which need not be valid in the model: `id`, `größe`, `"first-name"` or `'a "b"'`. */
export function parseForeignName(cursor: Cursor, what: string): LocatedText {
  const token = cursor.peek();
  if (!['word', 'quoted', 'string', 'invalid'].includes(token.kind)) throw cursor.unexpected(what);
  cursor.next();
  return { text: token.kind === 'invalid' ? spelling(token).replace(/^["`]|["`]$/g, '') : token.text, at: token.at };
}

/** `{ item, item }`, in which the commas are optional. */
export function parseBraced<T>(cursor: Cursor, item: () => T): T[] {
  cursor.expect('{');
  const items: T[] = [];
  while (!cursor.accept('}')) {
    items.push(item());
    if (cursor.sees(',') || cursor.sees(';')) cursor.next();
  }
  return items;
}
