import { escapeXml } from '../common/xml.js';

/** Text that is already XML, SVG or HTML. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | null | undefined | false | readonly Content[];

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === 'number') return String(content);
  if (typeof content !== 'string') return content ? content.map(textOf).join('') : '';
  return escapeXml(content, 'anywhere');
}

/** A template tag that escapes every value except other markup. Attributes must use double quotes. */
export const markup = (parts: TemplateStringsArray, ...contents: readonly Content[]): Markup =>
  new Markup(parts.map((part, index) => part + textOf(contents[index])).join(''));

/** Each item on a line of its own. */
export const onLines = (items: readonly Content[], indent = ''): Markup =>
  markup`${items.map((item) => item && markup`\n${indent}${item}`)}`;
