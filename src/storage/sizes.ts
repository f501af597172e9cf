import { type Sql, sql } from './sql.js';

/** Work on many rows takes about this many bytes of them at a time. */
export const PART_BYTES = 4 * 1024 * 1024;

/** The size of a text or binary value. Both engines know it without reading the value. */
export const byteLength = (value: Sql): Sql => sql`octet_length(${value})`;

/** Splits the items, in order, into parts of at most `PART_BYTES`. A larger item is a part by itself. */
export function* partsBySize<T>(items: Iterable<T>, bytesOf: (item: T) => number): Generator<T[]> {
  let [part, bytes] = [[] as T[], 0];
  for (const item of items) {
    const size = bytesOf(item);
    if (part.length > 0 && bytes + size > PART_BYTES) {
      yield part;
      [part, bytes] = [[], 0];
    }
    part.push(item);
    bytes += size;
  }
  if (part.length > 0) yield part;
}
