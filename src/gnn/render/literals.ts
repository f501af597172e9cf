import type { Nested } from '../tensor.js';

/** Makes a string literal that is valid in Python and Julia. Every character that either could interpret is escaped. */
export const stringLiteral = (text: string): string =>
  `"${text.toWellFormed().replace(/[^\p{L}\p{N} _.,:;()[\]'+\-=/]/gu, (char) => `\\U${(char.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`)}"`;

/** Lists in square brackets, with each innermost list on a line of its own. */
export function listLiteral(value: Nested, indent = ''): string {
  if (typeof value === 'number') return String(value);
  if (typeof value[0] !== 'object') return `[${value.join(', ')}]`;
  return blockList(
    value.map((item) => listLiteral(item, `${indent}    `)),
    indent,
  );
}

export const blockList = (items: readonly string[], indent = ''): string =>
  items.length === 0 ? '[]' : `[\n${items.map((item) => `${indent}    ${item},\n`).join('')}${indent}]`;

export const inlineList = (value: Nested): string => JSON.stringify(value).replaceAll(',', ', ');
