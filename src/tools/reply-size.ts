import { LIMITS } from '../common/limits.js';
import { estimateTokens } from './reply-tokens.js';

const CHARACTERS_PER_TOKEN = LIMITS.replyCharacters / LIMITS.replyTokens;

/** The room that a value takes in a reply: the characters of its JSON, or more if they make many tokens. */
export function sizeOf(value: unknown): number {
  const json = JSON.stringify(value) ?? '';
  return Math.max(json.length, Math.ceil(CHARACTERS_PER_TOKEN * estimateTokens(json)));
}

function textIn(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  let length = 0;
  for (const part of Array.isArray(value) ? value : Object.values(value)) length += textIn(part);
  return length;
}

/** The most room for a UTF-16 unit of a text, which is three tokens, for one of a field's name, and for a number. */
const MOST = { text: 9, name: 6, number: 39 };

/** The most room that plain JSON data can take. It need not look at any character. */
function mostSizeOf(value: unknown): number {
  if (typeof value === 'string') return MOST.text * value.length + 3;
  if (typeof value !== 'object' || value === null) return MOST.number;
  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += mostSizeOf(item) + 1;
  else for (const key in value) size += MOST.name * key.length + 4 + mostSizeOf(value[key as keyof object]);
  return size;
}

/** Whether plain JSON data fits in a reply. Most is so small that it need not be turned into text to tell. */
export function fits(value: unknown): boolean {
  if (mostSizeOf(value) <= LIMITS.replyCharacters) return true;
  if (textIn(value) > LIMITS.replyCharacters) return false;
  const json = JSON.stringify(value);
  if (json.length > LIMITS.replyCharacters) return false;
  // No token is shorter than a byte.
  return Buffer.byteLength(json) <= LIMITS.replyTokens || estimateTokens(json) <= LIMITS.replyTokens;
}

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
  for (let size = sizeOf(part); part.length > 4 && size > budget; size = sizeOf(part)) {
    const length = Math.floor((0.98 * part.length * budget) / size);
    // With a multiple of four, each part of a base64 text can be decoded alone.
    part = part.slice(0, Math.max(4, length - (length % 4)));
  }
  return /[\uD800-\uDBFF]$/.test(part) && part.length > 1 ? part.slice(0, -1) : part;
}
