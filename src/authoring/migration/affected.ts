import { compareText, sameName } from '../../common/text.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element, Entity } from '../../mdl/model/elements.js';
import { WORKFLOW_ENTITIES } from '../../mdl/model/workflow-entities.js';
import { type ElementChange, sidesOf } from '../../mdl/plan/plan.js';

function entitiesReachedBy(domain: Domain, elements: readonly (Element | undefined)[]): Entity[] {
  const enumerations = elements.flatMap((element) => (element?.kind === 'enumeration' ? [element.name.text] : []));
  const usesOne = ({ attributes }: Entity): boolean =>
    attributes.some(
      ({ type }) => type.name === 'Enumeration' && enumerations.some((name) => sameName(name, type.enumeration.text)),
    );
  const reached = elements.flatMap((element): readonly Entity[] => {
    if (element?.kind === 'workflow')
      return Object.values(WORKFLOW_ENTITIES).flatMap((name) => domain.model.find('entity', name) ?? []);
    if (element?.kind === 'association') return [domain.model.find('entity', element.from.text) ?? []].flat();
    if (element?.kind !== 'entity') return [];
    const family = domain.family(element);
    const holders = family.flatMap((type) => domain.incoming(type)).map(({ declaredIn }) => declaredIn);
    return [...domain.lineage(element), ...family, ...holders];
  });
  return enumerations.length > 0 ? [...reached, ...domain.model.all('entity').filter(usesOne)] : reached;
}

/** Returns the stored entities whose storage a change can affect, in both models. No other table is examined. */
export function affectedEntities(
  previous: Domain,
  next: Domain,
  changes: readonly ElementChange[],
): { before: Entity[]; after: Entity[] } {
  const sides = new Map(changes.map((change) => [change.element.id, sidesOf(change)]));
  const reached = [previous, next].flatMap((domain, side) =>
    entitiesReachedBy(
      domain,
      [...sides.values()].map((pair) => pair[side]),
    ),
  );
  const pairs = [...new Set(reached.map(({ id }) => id))].map((id) => [previous.model.byId(id), next.model.byId(id)]);
  const storedIn = (domain: Domain, side: number): Entity[] =>
    pairs
      .map((pair) => pair[side])
      .filter((element): element is Entity => element?.kind === 'entity' && domain.isStored(element))
      .sort((a, b) => compareText(a.name.text, b.name.text));
  return { before: storedIn(previous, 0), after: storedIn(next, 1) };
}
