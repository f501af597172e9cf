import { shorten } from '../common/text.js';
import { copy, isCompound, mapValues } from './values.js';

/** Whether the value's JSON is roughly within this many characters. It stops counting at the limit. */
export function fitsInCharacters(value: unknown, characters: number): boolean {
  let room = characters;
  const visit = (item: unknown, depth: number): boolean => {
    room -= typeof item === 'string' ? item.length + 3 : isCompound(item) ? 4 : String(item).length + 1;
    if (room < 0 || depth > 100) return false;
    if (!isCompound(item)) return true;
    if (Array.isArray(item)) return item.every((inner) => visit(inner, depth + 1));
    return Object.entries(item).every(([key, inner]) => visit(key, depth) && visit(inner, depth + 1));
  };
  return visit(value, 0);
}

/** Returns a copy that is cut down to about this many characters, and notes how much was left out. */
export function preview(value: unknown, characters: number): unknown {
  if (typeof value === 'string') return value.length <= characters ? value : shorten(value, Math.min(500, characters));
  if (!isCompound(value) || fitsInCharacters(value, characters)) return copy(value);
  if (Array.isArray(value)) {
    const { length } = value;
    if (characters < 200) return { type: 'array', length };
    const items = value.slice(0, 2).map((item) => preview(item, characters / 4));
    return {
      type: 'array',
      length,
      items,
      ...(length > 2 && { last: preview(value.at(-1), characters / 4), omittedItems: length - 3 }),
    };
  }
  const entries = Object.entries(value);
  if (characters < 200) return { type: 'object', keys: entries.length };
  const shown = entries.slice(0, Math.min(30, characters / 50)).map(([key, inner]) => [shorten(key, 100), inner]);
  const kept = mapValues(Object.fromEntries(shown), (inner) => preview(inner, characters / (shown.length + 1)));
  return shown.length < entries.length ? { ...kept, omittedKeys: entries.length - shown.length } : kept;
}
