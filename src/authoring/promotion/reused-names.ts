import { ModelwrightError } from '../../common/errors.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { referencesOf } from '../../mdl/references/references-of.js';

/** The ids of elements and members, by their qualified names in lower case. */
export function idsByName({ model }: Domain): Map<string, string> {
  return new Map(
    [...model.elements()].flatMap(({ id, name, memberIds }): [string, string][] => {
      const own = name.text.toLowerCase();
      return [
        [own, id],
        ...[...memberIds].map(([member, memberId]): [string, string] => [`${own}.${member}`, memberId]),
      ];
    }),
  );
}

/**
 * Documents name what they use. Throws if one that the clone wrote gains a use of a name which was given up here by a
 * rename, and has gone to another element.
 */
export function refuseReusedNames(
  [before, after]: readonly [Domain, Domain],
  written: ReadonlySet<string>,
  meant: ReadonlyMap<string, string>,
): void {
  const here = idsByName(after);
  const kept = new Set(here.values());
  const reused = new Set(
    [...meant].flatMap(([name, id]) => (kept.has(id) && here.has(name) && here.get(name) !== id ? name : [])),
  );
  if (reused.size === 0) return;
  const usesIn = (domain: Domain, element?: Element): string[] =>
    element ? referencesOf(element, domain).flatMap(({ name }) => (reused.has(name.toLowerCase()) ? name : [])) : [];
  for (const element of after.model.elements()) {
    if (!written.has(element.id)) continue;
    const uses = usesIn(after, element);
    if (uses.length <= usesIn(before, before.model.byId(element.id)).length) continue;
    throw new ModelwrightError(
      'CONFLICT',
      `The clone's ${element.kind} ${element.name.text} names ${uses[0]}, and that name has gone to another element here.`,
      { hint: 'Nothing was changed. Make the same rename on the clone, and promote again.' },
    );
  }
}
