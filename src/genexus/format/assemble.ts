import { randomUUID } from 'node:crypto';
import type { GxObject } from '../model/gx-object.js';
import { splitName } from '../model/names.js';
import { ROOT_MODULE } from '../model/object-types.js';
import {
  blockTag,
  CRLF,
  editXml,
  INDENT,
  insertAfter,
  insertAt,
  remove,
  setContent,
  spaceBefore,
  tag,
} from '../xml/splice.js';
import { childOf, childrenOf, contentOf, elementText, type SourceElement, xmlOf } from '../xml/tree.js';
import { Envelope, SLOT, slotOf } from './envelope.js';

/** The root's children, in GeneXus's order. A partial export omits all others, because they describe the whole KB. */
const SECTIONS = ['KMW', 'Source', 'Objects', 'Attributes', 'Dependencies', 'ObjectsIdentityMapping'];
const GENEXUS_18 = '<MajorVersion>4</MajorVersion><MinorVersion>0</MinorVersion><Build>177934</Build>';

function emptyEnvelope(): Envelope {
  const source = tag('Source', { kb: randomUUID() }, tag('Version', { guid: randomUUID(), name: 'Modelwright' }));
  const sections = [
    tag('KMW', {}, GENEXUS_18),
    source,
    '<Objects />',
    '<Dependencies />',
    '<ObjectsIdentityMapping />',
  ];
  return new Envelope(
    '',
    `\uFEFF<?xml version="1.0" encoding="utf-8"?>${CRLF}${blockTag('ExportFile', {}, sections, CRLF)}`,
  );
}

/** Adds to the end of one of the root's children, which is made if it is missing. */
function addTo(xml: string, name: string, items: (margin: string) => readonly string[]): string {
  const margin = (xml.includes(CRLF) ? CRLF : '\n') + INDENT;
  const lines = items(margin + INDENT).map((item) => margin + INDENT + item);
  if (lines.length === 0) return xml;
  return editXml(xml, (root) => {
    const section = childOf(root, name);
    const content = section && contentOf(section);
    if (content) return [insertAt(content.end - spaceBefore(xml, content.end).length, lines.join(''))];
    if (section) return [setContent(section, lines.join('') + margin)];
    const earlier = root.children.filter((one) => !SECTIONS.slice(SECTIONS.indexOf(name)).includes(one.name));
    return earlier.slice(-1).map((last) => insertAfter(last, tag(name, {}, lines.join('') + margin)));
  });
}

/** Returns the items of a section that the other envelopes have and the base lacks. */
function missingFrom(
  base: Envelope,
  others: readonly Envelope[],
  name: string,
  keyOf: (item: SourceElement) => unknown,
): string[] {
  const itemsOf = ({ root }: Envelope): readonly SourceElement[] => childOf(root, name)?.children ?? [];
  const missing = new Map(others.flatMap(itemsOf).map((item) => [keyOf(item), xmlOf(item)]));
  for (const item of itemsOf(base)) missing.delete(keyOf(item));
  return [...missing.values()];
}

/** GeneXus needs an identity entry for each parent that is not in the file. */
function parentIdentities(objects: readonly GxObject[], known: ReadonlySet<string>, margin: string): string[] {
  const entries = objects.flatMap(({ attributes: { parentGuid, parent, parentType } }): [string, string][] => {
    if (!parentGuid || !parent || !parentType || parentGuid === ROOT_MODULE || known.has(parentGuid)) return [];
    const { module, name } = splitName(parent);
    const identity = { Type: parentType, Name: name, parent: module };
    return [[parentGuid, blockTag('ObjectIdentity', identity, [tag('Guid', {}, parentGuid)], margin)]];
  });
  return [...new Map(entries).values()];
}

const byFormat = (a: Envelope, b: Envelope): number => a.format.localeCompare(b.format, 'en', { numeric: true });

/** Returns the envelopes that the objects were imported in. If several hold an object, the one that fits best wins. */
function envelopesOf(objects: readonly GxObject[], envelopes: readonly Envelope[]): Envelope[] {
  const fit = (envelope: Envelope): number =>
    objects.reduce((sum, one) => sum + Number(envelope.slots.has(one.id)) + Number(envelope.holdsUnchanged(one)), 0);
  const ranked = envelopes
    .map((envelope) => ({ envelope, fit: fit(envelope) }))
    .sort((a, b) => b.fit - a.fit || a.envelope.slots.size - b.envelope.slots.size)
    .map(({ envelope }) => envelope);
  const used = new Set(objects.map(({ id }) => ranked.find(({ slots }) => slots.has(id))));
  return ranked.filter((envelope, index) => index === 0 || used.has(envelope));
}

function fillSlots(xml: string, objects: ReadonlyMap<string, GxObject>): string {
  const slotWithMargin = new RegExp(`(?<!\\s)(\\s*)${SLOT.source}`, 'g');
  return xml.replace(slotWithMargin, (_slot, margin: string, id: string) => {
    const object = objects.get(id);
    return object ? margin + object.xml : '';
  });
}

/**
 * Builds an export of the objects, in the envelope that most of them were imported in. With `isWhole` and all of one
 * file's objects unchanged, the result is exactly that file.
 */
export function assemble(objects: readonly GxObject[], envelopes: readonly Envelope[], isWhole: boolean): string {
  const [base = emptyEnvelope(), ...others] = envelopesOf(objects, envelopes);
  const newest = [base, ...others].reduce((a, b) => (byFormat(a, b) < 0 ? b : a));
  let xml = editXml(base.xml, (root) => [
    ...root.children.filter(({ name }) => !isWhole && !SECTIONS.includes(name)).map(remove),
    ...childrenOf(root, 'KMW').map(({ start, end }) => ({
      start,
      end,
      text: childrenOf(newest.root, 'KMW').map(xmlOf).join(''),
    })),
  ]);
  const added = objects.filter(({ id }) => !base.slots.has(id));
  xml = addTo(xml, 'Objects', () => added.filter(({ type }) => type !== 'Attribute').map(slotOf));
  xml = addTo(xml, 'Attributes', () => added.filter(({ type }) => type === 'Attribute').map(slotOf));
  xml = addTo(xml, 'Dependencies', () => missingFrom(base, others, 'Dependencies', (one) => one.attributes.Id));
  const known = new Set(
    [...objects, ...[base, ...others].flatMap(({ identities }) => identities)].map(({ guid }) => guid),
  );
  const displaced = isWhole ? objects.filter((one) => !base.holdsUnchanged(one)) : objects;
  xml = addTo(xml, 'ObjectsIdentityMapping', (margin) => [
    ...missingFrom(base, others, 'ObjectsIdentityMapping', (one) => elementText(childOf(one, 'Guid')) || xmlOf(one)),
    ...parentIdentities(displaced, known, margin),
  ]);
  // A file of plain ASCII can declare any encoding, and what was added to it need not be ASCII.
  if (displaced.length > 0) xml = xml.replace(/^(\uFEFF?<\?xml[^>]*encoding=["'])(?!utf-8)[^"']*/i, '$1utf-8');
  return fillSlots(xml, new Map(objects.map((object) => [object.id, object])));
}
