import { type Content, markup } from '../markup.js';

const BULLET = /^([ \t]*)[-*] +/;

/** Renders Markdown's code and bold. A single star is kept, because it usually means multiplication. */
export const inline = (text: string): Content =>
  text.split(/`([^`\n]+)`|(?<!\w)\*\*(\w[^*\n]*)\*\*/).map((part: string | undefined, index) => {
    if (index % 3 === 0 || part === undefined) return part;
    return index % 3 === 1 ? markup`<code>${part}</code>` : markup`<strong>${part}</strong>`;
  });

/** Renders a model's annotation. Wrapped lines are joined, and other line breaks are kept. */
export function prose(text: string): Content {
  const lines = text.replace(/(?<=[^\n:])\n[ \t]*(?=[\p{Ll}(]|\d\p{L})/gu, ' ').split('\n');
  return lines.map((line) => {
    const indent = BULLET.exec(line)?.[1];
    if (indent === undefined) return line.trim() && markup`<p>${inline(line)}</p>`;
    return markup`<p class="${indent ? 'item inner' : 'item'}">${inline(line.replace(BULLET, ''))}</p>`;
  });
}
