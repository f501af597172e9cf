import { ModelwrightError } from '../../common/errors.js';
import { GxObject } from '../model/gx-object.js';
import type { XmlSpan } from '../xml/mapped-text.js';
import { replace, spliced } from '../xml/splice.js';
import { childOf, childrenOf, elementText, parseElement, type SourceElement } from '../xml/tree.js';
import { Envelope, slotOf } from './envelope.js';
import { objectSpansOf } from './object-spans.js';

/** An export split into its envelope and its objects. Putting them together again gives the same text. */
export interface ExportFile {
  readonly envelope: Envelope;
  readonly objects: readonly GxObject[];
}

const [OLDEST_MAJOR, NEWEST_MAJOR] = [3, 4];
const LONGEST_TO_EXPLAIN = 20_000_000;
/** A DTD can only come before the root, among comments and instructions. */
const PROLOG_ITEM = /\s+|<\?.*?\?>|<!--.*?-->/gsy;

const invalid = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('INVALID_FILE', message, { hint });

/** Throws for the files that can be refused without parsing: empty ones, those with a DTD, and old formats. */
export function refuseOtherFormats(xml: string): void {
  if (xml.trim() === '') throw invalid('It is empty.');
  const prologLength = [...xml.matchAll(PROLOG_ITEM)].reduce((length, [item]) => length + item.length, 0);
  if (/^<!DOCTYPE/i.test(xml.slice(prologLength))) {
    throw invalid('It has a DTD (<!DOCTYPE>), which GeneXus never writes and which is not read.');
  }
  const [, major, minor] = /<KMW>\s*<MajorVersion>\s*(\d+)\s*<\/MajorVersion>\s*<MinorVersion>\s*(\d+)/.exec(xml) ?? [];
  if (Number(major) < OLDEST_MAJOR) {
    throw invalid(
      `It is in export format ${major}.${minor}, of GeneXus 9.0 or older. Formats 3.1 to 4.0 are supported.`,
      'Import it into a newer GeneXus, which converts it, and export it from there.',
    );
  }
  if (Number(major) > NEWEST_MAJOR) {
    throw invalid(`It is in export format ${major}.${minor}. Formats 3.1 to 4.0 are supported.`);
  }
}

/** Parses the file without its objects. */
function parseFrame(xml: string, spans: readonly XmlSpan[]): SourceElement {
  try {
    return parseElement(
      spliced(
        xml,
        spans.map((span) => replace(span, '')),
      ),
    );
  } catch (error) {
    // An unclosed tag makes the spans wrong. Parse the whole text, so that the error names the right tag.
    if (xml.length <= LONGEST_TO_EXPLAIN) parseElement(xml);
    throw error;
  }
}

function requireExport(root: SourceElement): SourceElement {
  if (root.name !== 'ExportFile')
    throw invalid(`It is no GeneXus export: its root is <${root.name}>, not <ExportFile>.`);
  if (!elementText(childOf(childOf(root, 'KMW'), 'MajorVersion'))) throw invalid('It has no KMW/MajorVersion.');
  return root;
}

/** Splits an export. Each object is parsed later, when it is first read or when the workspace checks it. */
export function parseExport(xml: string, name: string): ExportFile {
  const spans = objectSpansOf(xml);
  const kindNames = new Map(
    childrenOf(requireExport(parseFrame(xml, spans)), 'Dependencies', 'Reference').map((reference) => [
      reference.attributes.Id?.toLowerCase(),
      childOf(reference, 'Properties')?.attributes.Name?.replace(/\W/g, ''),
    ]),
  );
  const repeats = new Map<string, number>();
  const found = spans.map((span) => {
    const bare = new GxObject(xml.slice(span.start, span.end));
    if (!bare.name) throw invalid(`One of its objects (${bare.type}) has no name.`);
    // Files that other programs made can give one GUID to several objects.
    const count = (repeats.get(bare.id) ?? 0) + 1;
    repeats.set(bare.id, count);
    if (count === 1 && bare.knownType) return { span, object: bare };
    const typeName = kindNames.get(bare.attributes.type?.toLowerCase());
    return { span, object: new GxObject(bare.xml, { id: count === 1 ? bare.id : `${bare.id}-${count}`, typeName }) };
  });
  const slots = found.map(({ span, object }) => replace(span, slotOf(object)));
  return { envelope: new Envelope(name, spliced(xml, slots)), objects: found.map(({ object }) => object) };
}
