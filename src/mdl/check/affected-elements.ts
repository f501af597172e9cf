import { sameName } from '../../common/text.js';
import { type Domain, domainOf } from '../model/domain.js';
import { bareName, type Element, type Entity, memberNames } from '../model/elements.js';
import { isOfIntegration } from '../model/kinds.js';
import type { Model } from '../model/model.js';
import { printType } from '../print/print-element.js';
import { bareKey } from '../problems.js';
import { mappingsUsing, mentionFinder, namesLeadingTo } from '../references/mentions.js';
import type { Span } from '../source.js';
import type { ModelUnderCheck } from './checker.js';

/** Above this many changes the whole model is checked, which then costs no more than finding the affected elements. */
const MOST_CHANGES = 100;

export interface ElementDifference {
  readonly before?: Element;
  readonly after?: Element;
}

export function differencesOf(base: Model, next: Model): ElementDifference[] {
  return [
    ...base.notIn(next).flatMap((before) => (next.byId(before.id) ? [] : { before })),
    ...next.notIn(base).map((after) => ({ before: base.byId(after.id), after })),
  ];
}

const shapeOf = ({ name, generalization, persistent, oql }: Entity): string =>
  [name.text, generalization?.text, persistent, oql?.text].join();

/** Lists the members that were removed, or whose type or calculation changed. */
function alteredMembers(before: Entity, after: Entity): string[] {
  const describe = ({ attributes, systemMembers }: Entity): [string, string][] => [
    ...attributes.map(({ name, type, calculated }): [string, string] => [
      name.text,
      `${printType(type)} ${Boolean(calculated)}`,
    ]),
    ...systemMembers.map((member): [string, string] => [member, '']),
  ];
  const now = new Map(describe(after));
  return describe(before).flatMap(([name, type]) => (now.get(name) === type ? [] : name));
}

/** An element is affected if it mentions one of the `names` and, where there are any, one of the `members`. */
function reachOf(
  { before, after }: ElementDifference,
  earlier: Domain,
  domain: Domain,
): { names: string[]; members?: string[] } {
  if (before?.kind === 'entity') {
    if (after?.kind !== 'entity') return { names: namesLeadingTo(earlier, before) };
    if (shapeOf(before) !== shapeOf(after))
      return { names: [...namesLeadingTo(earlier, before), ...namesLeadingTo(domain, after)] };
    // A new attribute may hide an association that paths follow backwards.
    const hidden = domain.incoming(after).filter(({ name }) => domain.member(after, name)?.kind === 'attribute');
    const members = [...alteredMembers(before, after), ...hidden.map(({ name }) => name)];
    return { names: members.length > 0 ? namesLeadingTo(earlier, before) : [], members };
  }
  if (before) {
    const kept = after ? memberNames(after) : [];
    const lost = memberNames(before).filter(({ text }) => !kept.some((one) => sameName(one.text, text)));
    // The callers of an action are bound to its replacement.
    const replaced = [...domain.model.all('java action'), ...domain.model.all('javascript action')].flatMap(
      ({ name, replacement }) => (replacement && sameName(replacement.name.text, before.name.text) ? name : []),
    );
    // A structure decides whether its mappings give a list, and a mapping what a request gives.
    const mappings = isOfIntegration(before)
      ? mappingsUsing(domain.model, [before.name.text]).map(({ name }) => name)
      : [];
    return { names: [before.name, ...lost, ...replaced, ...mappings].map(({ text }) => text) };
  }
  // A new element can only change the meaning of a name: a bare association name, or an entity or enumeration type.
  const name = after?.name.text ?? '';
  const isAmbiguous =
    after?.kind === 'association' || (domain.model.find('entity', name) && domain.model.find('enumeration', name));
  return { names: isAmbiguous ? [name] : [] };
}

/** The entities whose set of members depends on the element. */
function holdersOf(domain: Domain, element: Element | undefined): readonly Entity[] {
  const name = element?.kind === 'association' ? element.from : element?.kind === 'entity' ? element.name : undefined;
  const entity = name && domain.model.find('entity', name.text);
  return entity ? domain.family(entity) : [];
}

/**
 * Returns the elements that the changes may have broken, each with the statement responsible. The base model was valid,
 * so only these need checking, which keeps a small change to a large model cheap.
 */
export function affectedElements({ base, model, domain, changedAt }: ModelUnderCheck): Map<Element, Span | undefined> {
  const order = new Map([...changedAt.keys()].map((id, index) => [id, index]));
  const idOf = ({ before, after }: ElementDifference): string => (after ?? before)?.id ?? '';
  const differences = differencesOf(base, model).sort(
    (a, b) => (order.get(idOf(a)) ?? -1) - (order.get(idOf(b)) ?? -1),
  );
  const affected = new Map<Element, Span | undefined>();
  const altered = differences.filter(({ before, after }) => before || after?.kind === 'association');
  if (altered.length > MOST_CHANGES) {
    const causes = new Map(
      altered.map((one) => [bareKey((one.before ?? one.after)?.name.text ?? ''), changedAt.get(idOf(one))]),
    );
    const latest = [...changedAt.values()].at(-1);
    for (const element of model.elements())
      affected.set(element, causes.get(bareName(element.name.text).toLowerCase()) ?? latest);
    return affected;
  }
  for (const difference of differences) {
    const cause = changedAt.get(idOf(difference));
    const { before, after } = difference;
    for (const element of [after ?? [], holdersOf(domain, before), holdersOf(domain, after)].flat())
      affected.set(element, cause);
    const { names, members } = reachOf(difference, domainOf(base), domain);
    if (names.length === 0) continue;
    const [findName, findMember] = [mentionFinder(names), members && mentionFinder(members)];
    for (const element of model.elements()) {
      if (findName(element) && (!findMember || findMember(element))) affected.set(element, cause);
    }
  }
  // A workflow also depends on what it does not name, such as the values of the enumeration that it decides by.
  const last = altered.at(-1);
  for (const workflow of last ? model.all('workflow') : [])
    if (last && !affected.has(workflow)) affected.set(workflow, changedAt.get(idOf(last)));
  return affected;
}
