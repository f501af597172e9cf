import { sameName } from '../../common/text.js';
import { append, escapeText, insertBefore, remove, replace, type Splice, setContent, tag } from '../xml/splice.js';
import { childOf, childrenOf, elementText, type SourceElement } from '../xml/tree.js';

export type GxProperties = ReadonlyMap<string, string>;

/** An undefined value leaves the property out, or removes it. */
export type PropertyValues = Readonly<Record<string, string | undefined>>;

const nameOf = (property: SourceElement): string => elementText(childOf(property, 'Name'));

export function gxPropertiesOf(owner: SourceElement | undefined): GxProperties {
  return new Map(
    childrenOf(owner, 'Properties', 'Property').map((one) => [nameOf(one), elementText(childOf(one, 'Value'))]),
  );
}

export const isTrue = (value: string | undefined): boolean => /^(true|yes)$/i.test(value ?? '');

const propertyXml = (name: string, value: string): string =>
  tag('Property', {}, tag('Name', {}, escapeText(name)) + tag('Value', {}, escapeText(value)));

const propertyList = (values: PropertyValues): string[] =>
  Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : propertyXml(name, value)));

export const propertiesXml = (values: PropertyValues): string =>
  tag('Properties', {}, propertyList(values).join('') || undefined);

export function setProperties(owner: SourceElement, values: PropertyValues): Splice[] {
  const list = childOf(owner, 'Properties');
  if (!list) return propertyList(values).length > 0 ? [append(owner, [propertiesXml(values)])] : [];
  const existing = (name: string): SourceElement | undefined =>
    list.children.find((one) => sameName(nameOf(one), name));
  const splices = Object.entries(values).flatMap(([name, value]): Splice[] => {
    const property = existing(name);
    const old = childOf(property, 'Value');
    if (!property || elementText(old) === value) return [];
    if (value === undefined) return [remove(property)];
    return [old ? setContent(old, escapeText(value)) : replace(property, propertyXml(name, value))];
  });
  const added = propertyList(Object.fromEntries(Object.entries(values).filter(([name]) => !existing(name))));
  if (added.length === 0) return splices;
  // GeneXus writes IsDefault last.
  const last = existing('IsDefault');
  return [...splices, last ? insertBefore(last, added.join('')) : append(list, added, '')];
}
