import type { ObjectExpression } from 'acorn';
import { propertyKey } from '../syntax/tree.js';
import { printKey } from './print-value.js';
import type { TextSplice } from './script.js';

export function indentAt(source: string, offset: number): string {
  return /^[ \t]*/.exec(source.slice(source.lastIndexOf('\n', offset - 1) + 1, offset))?.[0] ?? '';
}

export const startsLine = (source: string, offset: number): boolean =>
  source.slice(source.lastIndexOf('\n', offset - 1) + 1, offset).trim() === '';

/** Sets keys of an object literal to new source, or removes them, and leaves the rest of it as it was written. */
export function patchObject(
  source: string,
  object: ObjectExpression,
  changes: ReadonlyMap<string, string | undefined>,
): TextSplice[] {
  const splices: TextSplice[] = [];
  const kept = object.properties.filter(
    (entry) => !changes.has(propertyKey(entry) ?? '') || changes.get(propertyKey(entry) ?? '') !== undefined,
  );
  for (const entry of object.properties) {
    const [key, { start, end }] = [propertyKey(entry) ?? '', entry];
    const text = changes.get(key);
    if (!kept.includes(entry)) {
      const after = /^\s*,[ \t]*|^/.exec(source.slice(end))?.[0] ?? '';
      const isOwnLine = startsLine(source, start) && source.charAt(end + after.length) === '\n';
      splices.push({ start: isOwnLine ? source.lastIndexOf('\n', start) : start, end: end + after.length, text: '' });
    } else if (text !== undefined) splices.push({ start, end, text: `${printKey(key)}: ${text}` });
  }
  const known = new Set(object.properties.map(propertyKey));
  const added = [...changes]
    .filter(([key, text]) => !known.has(key) && text !== undefined)
    .map(([key, text]) => `${printKey(key)}: ${text}`);
  const last = kept.at(-1);
  if (added.length === 0) return splices;
  if (!last) return [...splices, { start: object.start + 1, end: object.start + 1, text: ` ${added.join(', ')} ` }];
  // In a multi-line object, new entries go before the last one, so that its line needs no new comma.
  if (!startsLine(source, last.start))
    return [...splices, { start: last.end, end: last.end, text: `, ${added.join(', ')}` }];
  const text = added.map((entry) => `${entry},\n${indentAt(source, last.start)}`).join('');
  return [...splices, { start: last.start, end: last.start, text }];
}
