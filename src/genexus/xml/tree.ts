import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { assertDefined, ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { GX_LIMITS } from '../limits.js';
import { type MappedText, mapWholeText, unescapeXml, type XmlSpan } from './mapped-text.js';

/** An element with its span in the source. Edits replace spans, so everything else stays as it was written. */
export interface SourceElement extends XmlSpan {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: readonly SourceElement[];
  readonly source: string;
}

const START_TAG = /<[^>"']*(?:(?:"[^"]*"|'[^']*')[^>"']*)*>/y;

const tooDeep = (): ModelwrightError => overLimit('The XML is nested too deeply', GX_LIMITS.xmlDepth);

function toElement(node: XmlElement, source: string, depth: number): SourceElement {
  if (depth > GX_LIMITS.xmlDepth) throw tooDeep();
  const { name, attributes, start, end } = node;
  const children: SourceElement[] = [];
  for (const child of node.children)
    if (child instanceof XmlElement) children.push(toElement(child, source, depth + 1));
  return { name, attributes, children, source, start, end: Math.min(end, source.length) };
}

export function parseElement(source: string): SourceElement {
  try {
    // The parser copies a text once per carriage return, so hide those from it. We read texts from the source anyway.
    const { root } = parseXml(source.replaceAll('\r', ' '), { includeOffsets: true });
    return toElement(assertDefined(root ?? undefined, 'a root element'), source, 1);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    if (!(error instanceof XmlError)) throw error;
    throw new ModelwrightError('INVALID_FILE', `The XML is not well-formed: ${error.message.split('\n')[0]}.`);
  }
}

export function startTagAt(source: string, start: number): string {
  START_TAG.lastIndex = start;
  return assertDefined(START_TAG.exec(source)?.[0], 'a start tag');
}

/** What lies between the tags. Undefined for `<Empty />`. */
export function contentOf({ source, start, end }: SourceElement): XmlSpan | undefined {
  const opened = start + startTagAt(source, start).length;
  return opened === end ? undefined : { start: opened, end: source.lastIndexOf('</', end - 1) };
}

export const xmlOf = ({ source, start, end }: SourceElement): string => source.slice(start, end);

export const mappedTextOf = (element: SourceElement): MappedText =>
  unescapeXml(mapWholeText(element.source), contentOf(element) ?? { start: element.end, end: element.end });

export const elementText = (element: SourceElement | undefined): string => (element ? mappedTextOf(element).text : '');

/** The elements at the end of a path of names. */
export function childrenOf(element: SourceElement | undefined, ...path: string[]): SourceElement[] {
  return path.reduce(
    (found, name) => found.flatMap(({ children }) => children.filter((one) => one.name === name)),
    element ? [element] : [],
  );
}

export const childOf = (element: SourceElement | undefined, name: string): SourceElement | undefined =>
  element?.children.find((one) => one.name === name);

/** An attribute with the space before it, and its value without the quotes. */
export function attributeSpans(element: SourceElement, name: string): { whole: XmlSpan; value: XmlSpan } | undefined {
  const tag = startTagAt(element.source, element.start);
  const found = [...tag.matchAll(/(?<!\s)\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')/g)].find(([, key]) => key === name);
  if (!found) return undefined;
  const { 0: whole, 2: quoted = '', index } = found;
  const end = element.start + index + whole.length;
  return { whole: { start: end - whole.length, end }, value: { start: end - quoted.length + 1, end: end - 1 } };
}
