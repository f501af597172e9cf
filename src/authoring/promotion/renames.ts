import type { Schema } from '../../core/index.js';
import { fromDocument, MDL_LANGUAGE, toDocument } from '../../mdl/documents.js';
import type { Element } from '../../mdl/model/elements.js';
import { livesInModule } from '../../mdl/model/kinds.js';
import { pairMembers, removedBetween } from '../../mdl/plan/members.js';
import {
  elementRespelling,
  memberRespelling,
  moduleRespelling,
  type Respelling,
  respelled,
} from '../../mdl/rename/respell.js';
import type { Document } from '../../workspace/documents.js';
import type { Difference } from '../../workspace/history.js';
import { inRenamedModule } from '../../workspace/language.js';
import { idOfDifference } from '../../workspace/stages.js';
import { followRenames, renamesOf } from '../changes/other-languages.js';
import type { Parts } from '../parts.js';

type Pair = readonly [before: Element, after: Element];

const holdsMembers = ({ kind }: Pick<Document, 'kind'>): boolean => kind === 'entity' || kind === 'enumeration';

const firstOf =
  (respellings: readonly Respelling[]): Respelling =>
  (reference, segments) =>
    respellings.reduce<readonly string[] | undefined>((found, one) => found ?? one(reference, segments), undefined);

/** Makes all the renames at once, since one may take the name that another gives up. */
function respellingOf(pairs: readonly Pair[]): Respelling {
  const ofMembers = pairs.flatMap(([holder, next]) =>
    (holdsMembers(holder) ? pairMembers(holder, next) : []).flatMap(({ before, after }) =>
      before && after && before.text !== after.text ? memberRespelling(holder, before.text, after.text) : [],
    ),
  );
  const renamed = pairs.filter(([before, after]) => before.name.text !== after.name.text);
  const ofElements = renamed.flatMap(([one, { name }]) =>
    one.kind === 'module' ? [] : elementRespelling(one, name.text),
  );
  const ofModules = renamed.flatMap(([one, { name }]) =>
    one.kind === 'module' ? moduleRespelling(one.name.text, name.text) : [],
  );
  const [member, owner] = [firstOf(ofMembers), firstOf([...ofElements, ...ofModules])];
  return (reference, segments) => {
    const inner = member(reference, segments);
    return owner(reference, inner ?? segments) ?? inner;
  };
}

/** Carries the renames in the clone's differences into the documents that it could not rewrite, having never seen them. */
export async function followClonesRenames(
  parts: Parts,
  schema: Schema,
  differences: readonly Difference[],
  seenTexts: ReadonlySet<string>,
): Promise<Difference[]> {
  const { domain, documents } = schema;
  const pairs = differences.flatMap(({ before, after }): Pair[] =>
    before?.language === MDL_LANGUAGE && after && (before.name !== after.name || holdsMembers(before))
      ? [[fromDocument(before), fromDocument(after)]]
      : [],
  );
  const gone = pairs.flatMap(([before, after]) => removedBetween(before, after));
  const modules = gone.flatMap(({ kind, from, to }) => (kind === 'module' && to ? [[from, to] as const] : []));
  const renames = renamesOf(gone, modules);
  if (renames.length === 0) return [];
  const touched = new Set(differences.map(idOfDifference));
  const isUnseen = (one?: Document): boolean => one !== undefined && !touched.has(one.id) && !seenTexts.has(one.text);
  const respell = respellingOf(pairs);
  const elements = [...domain.model.elements()].flatMap((element) => {
    if (!isUnseen(documents.get(element.id))) return [];
    const { text, at } = element.name;
    const name = { at, text: livesInModule(element.kind) ? inRenamedModule(text, renames) : text };
    const next = respelled(domain, element, respell, at);
    return next === element && name.text === text ? [] : toDocument({ ...next, name });
  });
  const others = (await followRenames(parts, schema, renames)).map(({ document }) => document);
  return [...elements, ...others]
    .map((after) => ({ before: documents.get(after.id), after }))
    .filter(({ before }) => isUnseen(before));
}
