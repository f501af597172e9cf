import { ModelwrightError } from '../../common/errors.js';
import { codePointName } from '../../common/text.js';
import { escapeXml, NOT_IN_XML } from '../../common/xml.js';
import type { XmlSpan } from './mapped-text.js';
import { attributeSpans, contentOf, parseElement, type SourceElement, startTagAt } from './tree.js';

export interface Splice extends XmlSpan {
  readonly text: string;
}

export type Attributes = Readonly<Record<string, string | undefined>>;

export const CRLF = '\r\n';
export const INDENT = '  ';

function writable(text: string): string {
  const [invalid] = text.match(NOT_IN_XML) ?? [];
  if (invalid === undefined) return text;
  const character = codePointName(invalid);
  throw new ModelwrightError('INVALID_ARGUMENT', `The text holds the character ${character}, which XML cannot carry.`);
}

export const escapeText = (text: string): string => escapeXml(writable(text), 'text');

const escapeAttribute = (text: string): string => escapeXml(writable(text), 'attribute');

export const cdata = (text: string): string => `<![CDATA[${writable(text).replaceAll(']]>', ']]]]><![CDATA[>')}]]>`;

const attributeList = (attributes: Attributes): string =>
  Object.entries(attributes)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escapeAttribute(value)}"`))
    .join('');

/** Makes an element. `content` must already be XML. */
export const tag = (name: string, attributes: Attributes, content?: string): string =>
  content === undefined
    ? `<${name}${attributeList(attributes)} />`
    : `<${name}${attributeList(attributes)}>${content}</${name}>`;

/** Makes an element with one child per line. `margin` is the line break and indentation before the element. */
export const blockTag = (name: string, attributes: Attributes, children: readonly string[], margin: string): string =>
  tag(name, attributes, children.map((child) => margin + INDENT + child).join('') + margin);

export function spliced(source: string, splices: readonly Splice[], within: XmlSpan = wholeOf(source)): string {
  let [result, done] = ['', within.start];
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < done) throw new Error('Two edits overlap');
    result += source.slice(done, start) + text;
    done = end;
  }
  return result + source.slice(done, within.end);
}

const wholeOf = (source: string): XmlSpan => ({ start: 0, end: source.length });

/** One element's XML after edits inside it. */
export const edited = (element: SourceElement, splices: readonly Splice[]): string =>
  spliced(element.source, splices, element);

export function editXml(xml: string, edit: (root: SourceElement) => readonly Splice[]): string {
  return spliced(xml, edit(parseElement(xml)));
}

export const replace = ({ start, end }: XmlSpan, text: string): Splice => ({ start, end, text });

export const insertAt = (at: number, text: string): Splice => ({ start: at, end: at, text });

/** Returns the white space just before an offset. */
export function spaceBefore(source: string, at: number): string {
  let start = at;
  while (start > 0 && ' \t\r\n'.includes(source.charAt(start - 1))) start--;
  return source.slice(start, at);
}

export const marginOf = ({ source, start }: SourceElement): string => spaceBefore(source, start);

export const remove = (element: SourceElement): Splice =>
  replace({ start: element.start - marginOf(element).length, end: element.end }, '');

export const insertBefore = (element: SourceElement, xml: string): Splice =>
  insertAt(element.start, xml + marginOf(element));

export const insertAfter = (element: SourceElement, xml: string): Splice =>
  insertAt(element.end, marginOf(element) + xml);

/** Where the start tag's last attribute, or its name, ends. */
function endOfAttributes({ source, start }: SourceElement): number {
  const opening = startTagAt(source, start);
  return start + opening.slice(0, opening.endsWith('/>') ? -2 : -1).trimEnd().length;
}

export function setContent(element: SourceElement, xml: string): Splice {
  const content = contentOf(element);
  if (content) return replace(content, xml);
  return replace({ start: endOfAttributes(element), end: element.end }, `>${xml}</${element.name}>`);
}

/** Adds children after the last one. */
export function append(parent: SourceElement, children: readonly string[], margin = marginOf(parent)): Splice {
  const last = parent.children.at(-1);
  if (last) return insertAt(last.end, children.map((child) => marginOf(last) + child).join(''));
  return setContent(parent, children.map((child) => (margin && margin + INDENT) + child).join('') + margin);
}

/** An undefined value removes the attribute. */
export function setAttributes(element: SourceElement, attributes: Attributes): Splice[] {
  return Object.entries(attributes).flatMap(([name, value]): Splice[] => {
    if (element.attributes[name] === value) return [];
    const spans = attributeSpans(element, name);
    if (!spans) return [insertAt(endOfAttributes(element), attributeList({ [name]: value }))];
    return [value === undefined ? replace(spans.whole, '') : replace(spans.value, escapeAttribute(value))];
  });
}
