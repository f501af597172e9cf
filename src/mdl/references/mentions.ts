import { textOf } from '../documents.js';
import { type Domain, USER_ENTITY } from '../model/domain.js';
import { bareName, type Element, type Entity } from '../model/elements.js';
import type { Model } from '../model/model.js';
import { statedContext } from '../workflows/names.js';

/** Above this many words, one combined pattern is slower than not narrowing the search at all. */
const MOST_WORDS = 300;

/**
 * Returns a function that gives the first of the names found in an element's text. Every reference spells its target's
 * name, so this narrows a search cheaply. It can give false positives, but no false negatives.
 */
export function mentionFinder(names: Iterable<string>): (element: Element) => string | undefined {
  const words = [...new Set(Array.from(names, (name) => bareName(name).toLowerCase()))].filter((word) =>
    /^\w+$/.test(word),
  );
  if (words.length === 0) return () => undefined;
  if (words.length > MOST_WORDS) return () => words.at(-1);
  const pattern = new RegExp(`(?:${words.join('|')})\\b`, 'i');
  return (element) => pattern.exec(textOf(element))?.[0].toLowerCase();
}

/** The mappings and REST clients that mention one of the names, and the clients that mention those. */
export function mappingsUsing(model: Model, names: readonly string[]): Element[] {
  const [mappings, clients] = [
    [...model.all('import mapping'), ...model.all('export mapping')],
    model.all('rest client'),
  ];
  if (mappings.length + clients.length === 0) return [];
  const using = mappings.filter(mentionFinder(names));
  return [...using, ...clients.filter(mentionFinder([...names, ...using.map(({ name }) => name.text)]))];
}

/** Lists the names through which a document can reach a record of the entity, and so its members. */
export function namesLeadingTo(domain: Domain, entity: Entity): string[] {
  const { model } = domain;
  const kin = [...domain.lineage(entity), ...domain.family(entity)].map(({ name }) => name.text);
  const keys = new Set(kin.map((name) => name.toLowerCase()));
  const associations = kin.flatMap((name) => [...model.associations('from', name), ...model.associations('to', name)]);
  const returningIt = [...model.elements()].filter(
    (one) => 'returns' in one && one.returns && 'name' in one.returns && keys.has(one.returns.name.text.toLowerCase()),
  );
  const aboutIt = model.all('workflow').filter((one) => keys.has(statedContext(one).entity?.toLowerCase() ?? ''));
  const implicit = domain.isA(entity, USER_ENTITY) ? ['currentUser', 'owner', 'changedBy', 'xpath'] : [];
  const mappingIt = mappingsUsing(model, kin);
  return [
    ...kin,
    ...[...associations, ...returningIt, ...aboutIt, ...mappingIt].map(({ name }) => name.text),
    ...implicit,
  ];
}
