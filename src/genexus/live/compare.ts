import type { EditPlan } from '../edit/edit-plan.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';
import { contentBySection, PROPERTIES_FACET } from '../model/sections.js';

/** Properties that are not compared: GeneXus rewrites them freely, and omits those that have their default value. */
const UNSTABLE_PROPERTIES = new Set(['IsDefault', 'AttMaxLen', 'AttAvgLen', 'Description']);

function propertiesMissed(was: GxObject | undefined, wanted: GxObject, found: GxObject): string[] {
  const isMissed = (name: string): boolean => {
    const [before, value, now] = [was, wanted, found].map((object) => object?.properties.get(name));
    return value !== before && now !== value && (now !== undefined || before === undefined);
  };
  const names = [...wanted.properties.keys()].filter((name) => !UNSTABLE_PROPERTIES.has(name) && isMissed(name));
  const [before, value, now] = [was, wanted, found].map((object) => object?.attributes.description);
  return [...names, ...(value !== before && now !== value ? ['Description'] : [])].map((name) => `property ${name}`);
}

/** Lists the planned changes that a new export of the KB does not show. GeneXus may normalise everything else. */
export function missedChanges({ before, after, written }: EditPlan, now: KnowledgeBase): string[] {
  return [...written.values()].flatMap((wanted) => {
    const [was, found] = [before.counterpartOf(wanted), now.counterpartOf(wanted)];
    if (!found) return `${wanted.label} is not in the KB`;
    const [old, current] = [was && contentBySection(before, was), contentBySection(now, found)];
    const facets = [...contentBySection(after, wanted)]
      .filter(
        ([name, text]) =>
          name !== PROPERTIES_FACET &&
          text !== (old?.get(name) ?? '') &&
          text.trimEnd() !== current.get(name)?.trimEnd(),
      )
      .map(([name]) => name);
    const missed = [...facets, ...propertiesMissed(was, wanted, found)];
    return missed.length > 0 ? `${wanted.label} differs in ${missed.join(', ')}` : [];
  });
}
