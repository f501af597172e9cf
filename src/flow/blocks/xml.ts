import { parseXml, XmlElement, XmlError, XmlText } from '@rgrove/parse-xml';
import { FlowError } from '../errors.js';
import { member, type PlainObject, put, requireRoomToParse } from '../values.js';

function elementValue({ attributes, children }: XmlElement): unknown {
  const text = children
    .map((child) => (child instanceof XmlText ? child.text : ''))
    .join('')
    .trim();
  const made: PlainObject = Object.keys(attributes).length > 0 ? { attr: { ...attributes } } : {};
  for (const child of children) {
    if (!(child instanceof XmlElement)) continue;
    const [earlier, value] = [member(made, child.name), elementValue(child)];
    if (Array.isArray(earlier)) earlier.push(value);
    else put(made, child.name, earlier === undefined ? value : [earlier, value]);
  }
  if (Object.keys(made).length === 0) return text;
  return text ? { text, ...made } : made;
}

export function xmlToJson(xml: string): PlainObject {
  if (xml.trim() === '') return {};
  requireRoomToParse(xml, 'xml');
  try {
    const { root, children } = parseXml(xml.trim(), { preserveDocumentType: true });
    if (children.some(({ type }) => type === 'doctype'))
      throw new FlowError('XML_PARSE_ERROR', 'XML with a DOCTYPE is refused.');
    return root ? { [root.name]: elementValue(root) } : {};
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    throw new FlowError('XML_PARSE_ERROR', `The text is not XML: ${error.message.split('\n')[0]}`);
  }
}
