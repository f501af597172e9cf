import { LIMITS } from '../common/limits.js';

export const sizeOf = (value: unknown): number => JSON.stringify(value)?.length ?? 0;

function textIn(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  let length = 0;
  for (const part of Array.isArray(value) ? value : Object.values(value)) length += textIn(part);
  return length;
}

const [LONGEST_ESCAPE, LONGEST_NUMBER] = [6, 25];

/** No less than `sizeOf`, for plain JSON data. It need not look at any character. */
function mostSizeOf(value: unknown): number {
  if (typeof value === 'string') return LONGEST_ESCAPE * value.length + 2;
  if (typeof value !== 'object' || value === null) return LONGEST_NUMBER;
  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += mostSizeOf(item) + 1;
  else for (const key in value) size += LONGEST_ESCAPE * key.length + 4 + mostSizeOf(value[key as keyof object]);
  return size;
}

/** Whether plain JSON data fits in a reply. Most is so small that it need not be turned into text to tell. */
export const fits = (value: unknown): boolean =>
  mostSizeOf(value) <= LIMITS.replyCharacters || sizeInReply(value) <= LIMITS.replyCharacters;

/** The same as `sizeOf` for a value that fits in a reply. One with more text than that is never written out as JSON. */
export function sizeInReply(value: unknown): number {
  const least = textIn(value);
  return least > LIMITS.replyCharacters ? least : sizeOf(value);
}

/** Returns the first items that fit in a reply. It always returns at least one, so that paging makes progress. */
export function leadingThatFit<T>(items: readonly T[], budget: number = LIMITS.replyCharacters): T[] {
  let used = 0;
  const overflow = items.findIndex((item) => {
    used += sizeOf(item) + 1;
    return used > budget;
  });
  return items.slice(0, overflow < 0 ? items.length : Math.max(1, overflow));
}

/** Says where the rest of a list starts, if there is a rest. */
export function nextOffset(offset: number, shown: number, total: number): { nextOffset?: number } {
  return offset + shown < total ? { nextOffset: offset + shown } : {};
}

/** As much of a text, from an offset, as fits in a reply. It never ends inside a surrogate pair. */
export function textThatFits(text: string, offset: number, budget: number = LIMITS.replyCharacters): string {
  let part = text.slice(offset, offset + budget);
  // Escapes can make JSON several times longer than its text.
  while (part.length > 2 && sizeOf(part) > budget) part = part.slice(0, Math.floor(part.length * 0.75));
  return /[\uD800-\uDBFF]$/.test(part) && part.length > 1 ? part.slice(0, -1) : part;
}
