import { type AccessRule, type Element, type Entity, type Right, SYSTEM_MEMBER_NAMES } from '../model/elements.js';
import { grantsAnything } from '../model/rules.js';
import { printElement, printIndex, printUniqueMembers } from '../print/print-element.js';
import { printConditions } from '../print/print-rules.js';
import { bareKey } from '../problems.js';
import type { LocatedText } from '../source.js';

// Undoes one change in an element that later changes have touched in other places. It is a three-way merge: the element
// becomes a tree of maps, and each leaf is taken whole from one version.

type Parts = Map<string, unknown>;
type Holder = Element<'entity' | 'enumeration'>;

class Clash extends Error {}

const partsOf = (object: object): Parts => new Map(Object.entries(object));
const objectOf = <T>(parts: unknown): T => Object.fromEntries(parts as Parts) as T;
const listOf = <T>(parts: unknown): T[] => [...(parts as Parts).values()] as T[];
const keyed = <T>(items: readonly T[], keyOf: (item: T) => string): Parts =>
  new Map(items.map((item) => [keyOf(item), item]));

const spell = (value: unknown): string | undefined =>
  JSON.stringify(value, (key, part: unknown) => (key === 'at' ? undefined : part instanceof Map ? [...part] : part));

interface MergeOptions {
  /** The version whose part is taken where two have changed it. */
  readonly winner?: 'before' | 'current';
  /** The ids of members that are to be left out, with the rights to them. */
  readonly without?: ReadonlySet<string>;
}

function merge(before: unknown, after: unknown, current: unknown, options: MergeOptions): unknown {
  const { winner, without } = options;
  if (spell(before) === spell(after)) return current;
  // The change is already undone. That is not certain for a missing part, which may only have been renamed.
  if (before !== undefined && spell(before) === spell(current)) return current;
  if (spell(after) === spell(current)) return before;
  if (!(before instanceof Map && after instanceof Map && current instanceof Map)) {
    if (!winner) throw new Clash();
    return winner === 'before' ? before : current;
  }
  const keys = [...new Set([...current.keys(), ...after.keys()])];
  for (const [place, key] of [...before.keys()].entries()) if (!keys.includes(key)) keys.splice(place, 0, key);
  const parts = keys
    .filter((key) => !without?.has(key))
    .map((key) => [key, merge(before.get(key), after.get(key), current.get(key), options)] as const);
  return new Map(parts.filter(([, part]) => part !== undefined));
}

type Member = { readonly name: LocatedText } & Partial<Entity['attributes'][number]>;

/** Keys the members by id, with one part per trait. A default depends on its type, so the two form one part. */
const memberParts = ({ memberIds }: Holder, members: readonly Member[]): Parts =>
  new Map(
    members.map(({ defaultValue, ...traits }) => [
      `${memberIds.get(bareKey(traits.name.text))}`,
      partsOf({ ...traits, initial: { of: traits.type?.name, defaultValue } }),
    ]),
  );

function membersFrom(parts: unknown): { list: Member[]; names: Map<string, LocatedText> } {
  const members = [...(parts as Parts)].map(([id, one]) => {
    const { initial, ...traits } = objectOf<Member & { initial: Member }>(one);
    return [id, { ...traits, defaultValue: initial.defaultValue }] as const;
  });
  return { list: members.map(([, member]) => member), names: new Map(members.map(([id, { name }]) => [id, name])) };
}

/** Rights to the entity's own attributes are keyed by id, so they follow renames. */
function ruleParts({ memberIds }: Entity, rule: AccessRule): [string, Parts] {
  const members = [...rule.members].map(([key, { name, right }]): [string, unknown] => {
    const id = memberIds.get(key);
    return id === undefined ? [key, { name, right }] : [id, { right }];
  });
  return [`${rule.role.text.toLowerCase()}${printConditions(rule)}`, partsOf({ ...rule, members: new Map(members) })];
}

function ruleFrom(parts: unknown, names: ReadonlyMap<string, LocatedText>): AccessRule {
  const rule = objectOf<Omit<AccessRule, 'members'> & { members: Map<string, { name?: LocatedText; right: Right }> }>(
    parts,
  );
  const members = [...rule.members].map(([key, { name = names.get(key), right }]) => {
    if (!name) throw new Clash();
    return [bareKey(name.text), { name, right }] as const;
  });
  return { ...rule, members: new Map(members) };
}

function toParts(holder: Holder): Parts {
  const { memberIds: _, ...own } = holder;
  if (holder.kind === 'enumeration') return partsOf({ ...own, values: memberParts(holder, holder.values) });
  return partsOf({
    ...own,
    attributes: memberParts(holder, holder.attributes),
    systemMembers: keyed(holder.systemMembers, String),
    indexes: keyed(holder.indexes, printIndex),
    uniques: keyed(holder.uniques, printUniqueMembers),
    handlers: keyed(holder.handlers, ({ moment, event }) => moment + event),
    rules: new Map(holder.rules.map((rule) => ruleParts(holder, rule))),
  });
}

function fromParts(parts: unknown): Element {
  const own = objectOf<Record<string, unknown>>(parts);
  const { list, names } = membersFrom(own.values ?? own.attributes);
  const memberIds = new Map([...names].map(([id, { text }]) => [bareKey(text), id]));
  if (memberIds.size < names.size) throw new Clash();
  const rebuilt =
    own.kind === 'enumeration'
      ? { values: list }
      : {
          attributes: list,
          systemMembers: SYSTEM_MEMBER_NAMES.filter((member) => listOf(own.systemMembers).includes(member)),
          indexes: listOf(own.indexes),
          uniques: listOf(own.uniques),
          handlers: listOf(own.handlers),
          rules: listOf(own.rules)
            .map((rule) => ruleFrom(rule, names))
            .filter(grantsAnything),
        };
  return { ...objectOf<Element>(parts), ...rebuilt, memberIds } as Element;
}

/** Whether the element is merged member by member. A view is not, because its attributes depend on its query. */
const hasParts = (element: Element): element is Holder =>
  element.kind === 'enumeration' || (element.kind === 'entity' && !element.oql);

const GRANT_LISTS = ['roles', 'moduleRoles', 'manageableRoles', 'userRoles', 'rules'];

const grantKey = (grant: LocatedText | AccessRule): string =>
  `${spell('role' in grant ? [grant.role, printConditions(grant)] : grant)}`;

/** Splits any other element into one part per grant and one for the rest. An association has one part per setting. */
function plainParts(element: Element): Parts {
  const lists = Object.entries(element).filter(([key]) => GRANT_LISTS.includes(key)) as [
    string,
    (LocatedText | AccessRule)[],
  ][];
  const rest = { ...element, ...Object.fromEntries(lists.map(([key]) => [key, []])) } as Element;
  return new Map<string, unknown>([
    ['rest', element.kind === 'association' ? partsOf(rest) : { rest, toJSON: () => printElement(rest) }],
    ...lists.map(([key, grants]) => [key, keyed(grants, grantKey)] as const),
  ]);
}

function fromPlainParts(parts: unknown): Element {
  const { rest, ...lists } = objectOf<{ rest: Parts | { rest: Element } } & Record<string, unknown>>(parts);
  const grants = Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, listOf(list)]));
  const element = { ...(rest instanceof Map ? objectOf<Element>(rest) : rest.rest), ...grants } as Element;
  // A flow's access cannot be printed without a role.
  if (element.kind === 'flow access' && element.roles.length === 0) throw new Clash();
  return element;
}

function differingParts(before: unknown, after: unknown, path: string): string[] {
  if (spell(before) === spell(after)) return [];
  if (!(before instanceof Map && after instanceof Map)) return [path];
  const keys = new Set([...before.keys(), ...after.keys()]);
  return [...keys].flatMap((key) => differingParts(before.get(key), after.get(key), `${path}${key}/`));
}

/** Lists the parts that a change touched, as paths. A part's path starts with the path of its parent. */
export function touchedParts(before: Element, after: Element): string[] {
  const [from, to] = [before, after].map((element) => (hasParts(element) ? toParts(element) : plainParts(element)));
  return differingParts(from, to, '');
}

/**
 * Returns `current` with the change from `before` to `after` undone, or undefined if a later change touched the same
 * parts and no `winner` is named.
 */
export function undoWithin(
  current: Element,
  before: Element,
  after: Element,
  options: MergeOptions = {},
): Element | undefined {
  try {
    return hasParts(before) && hasParts(after) && hasParts(current)
      ? fromParts(merge(toParts(before), toParts(after), toParts(current), options))
      : fromPlainParts(merge(plainParts(before), plainParts(after), plainParts(current), options));
  } catch (error) {
    if (error instanceof Clash) return undefined;
    throw error;
  }
}
