import type { DocumentWrite } from '../../authoring/index.js';
import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Document } from '../../workspace/documents.js';
import type { Library } from '../../workspace/library.js';
import type { EditPlan } from '../edit/edit-plan.js';
import { Envelope } from '../format/envelope.js';
import { GxObject } from '../model/gx-object.js';
import { KnowledgeBase } from '../model/knowledge-base.js';

export const LANGUAGE = 'genexus';
/** Every other kind of document is an object type's name. */
export const ENVELOPE_KIND = 'ExportFile';

/** A document gets a new id when it is imported from a folder, so the object's id is kept in its `memberIds`. */
export const objectOf = memoizeByObject(
  ({ kind, text, memberIds }: Document) => new GxObject(text, { id: memberIds.object, typeName: kind }),
);

const objectDocumentsOf = (library: Library): Document[] =>
  library.all(LANGUAGE).filter(({ kind }) => kind !== ENVELOPE_KIND);

const documentsByObject = memoizeByObject(
  (library: Library) => new Map(objectDocumentsOf(library).map((one) => [objectOf(one).id, one])),
);

/** A new document gets the object's id, so that an object that is deleted and imported again keeps its history. */
export const documentIdOf = (library: Library, { id }: GxObject): string =>
  documentsByObject(library).get(id)?.id ?? id;

export const envelopeOf = memoizeByObject(({ name, text }: Document) => new Envelope(name, text));

export const knowledgeBaseOf = memoizeByObject(
  (library: Library) =>
    new KnowledgeBase(objectDocumentsOf(library).map(objectOf), library.all(LANGUAGE, ENVELOPE_KIND).map(envelopeOf)),
);

export function writesOf(library: Library, { written, removed, envelopes }: EditPlan): DocumentWrite[] {
  const keyOf = (kind: string, name: string): string => `${kind} ${name.toLowerCase()}`;
  const staying = [...documentsByObject(library)].flatMap(([id, one]) =>
    written.has(id) || removed.has(id) ? [] : one,
  );
  const taken = new Set(staying.map(({ kind, name }) => keyOf(kind, name)));
  const repeats = new Map<string, { count: number }>();
  // GeneXus lets some objects of one type share a name, such as folders, but document names must be unique.
  const freeName = ({ type, fullName }: GxObject): string => {
    const repeat = cached(repeats, keyOf(type, fullName), () => ({ count: 1 }));
    let name = fullName;
    while (taken.has(keyOf(type, name))) name = `${fullName}~${++repeat.count}`;
    taken.add(keyOf(type, name));
    return name;
  };
  const language = LANGUAGE;
  return [
    ...[...removed.keys()]
      .flatMap((id) => documentsByObject(library).get(id) ?? [])
      .map((document) => ({ remove: document })),
    ...[...written.values()].map((one) => ({
      put: {
        language,
        id: documentIdOf(library, one),
        kind: one.type,
        name: freeName(one),
        text: one.xml,
        memberIds: { object: one.id },
      },
    })),
    ...[...envelopes.values()].map(({ name, xml }) => ({ put: { language, kind: ENVELOPE_KIND, name, text: xml } })),
  ];
}
