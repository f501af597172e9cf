import { cached, groupBy } from '../../common/collections.js';
import { listSome, sameName } from '../../common/text.js';
import type { Domain } from '../model/domain.js';
import { type Element, type Entity, READ, rolesOf, WRITE } from '../model/elements.js';
import { GRANT_VERBS, isGuardedKind } from '../model/kinds.js';
import type { Model } from '../model/model.js';
import { afterWrite, rightTo } from '../model/rules.js';
import { meaningOf } from '../model/xpath-meaning.js';
import { printConditions } from '../print/print-rules.js';
import { printXPath } from '../print/print-xpath.js';
import type { LocatedText } from '../source.js';
import type { ElementChange } from './plan.js';

export interface AccessChange {
  readonly text: string;
  /**
   * Whether it is a gain on an existing element, or on a restored one to which the holder did not have this right
   * before.
   */
  readonly widens: boolean;
}

/** One right of one role. Rights are compared by ids, so a rename changes none of them. */
interface HeldRight {
  /** The same in both models for the same holder and right, whatever its condition. */
  readonly key: string;
  /** The normalized XPath and check. Empty if the right covers all records. */
  readonly condition: string;
  readonly holder: Element;
  readonly verb: string;
  readonly member?: { readonly id: string; readonly name: string };
  /** Such as `on Shop.Order where […]`. */
  readonly place: string;
}

function entityRights(domain: Domain, entity: Entity): HeldRight[] {
  return entity.rules.flatMap((rule) => {
    const holder = domain.model.find('module role', rule.role.text);
    if (!holder) return [];
    const [before = '', after = ''] = [rule.xpath, afterWrite(rule)].map(
      (xpath) => xpath && (meaningOf(domain, entity, xpath) ?? printXPath(xpath)),
    );
    const conditions: Record<string, string> = {
      create: after,
      write: before === after ? before : `${before} then ${after}`,
    };
    const place = `on ${entity.name.text}${printConditions(rule)}`;
    const hold = (verb: string, member?: HeldRight['member']): HeldRight => ({
      key: `${holder.id} ${verb} ${member?.id}`,
      condition: conditions[verb] ?? before,
      holder,
      verb,
      member,
      place,
    });
    const having = (right: number): HeldRight['member'][] =>
      domain.members(entity).filter(({ name }) => rightTo(rule, name) >= right);
    return [
      ...(rule.create ? [hold('create')] : []),
      ...(rule.delete ? [hold('delete')] : []),
      ...having(READ).map((member) => hold('read', member)),
      ...having(WRITE).map((member) => hold('write', member)),
    ];
  });
}

function rightsOf(domain: Domain, element: Element | undefined): HeldRight[] {
  if (!element) return [];
  if (element.kind === 'entity') return entityRights(domain, element);
  const resolve = (kind: 'module role' | 'user role', names: readonly LocatedText[]): Element[] =>
    names.flatMap(({ text }) => domain.model.find(kind, text) ?? []);
  const membership = (role: Element): HeldRight => ({
    key: role.id,
    condition: '',
    holder: element,
    verb: `the ${role.kind}`,
    place: role.name.text,
  });
  if (element.kind === 'user role') {
    const managed = element.manageAllRoles ? [undefined] : resolve('user role', element.manageableRoles);
    const management = (role: Element | undefined): HeldRight => ({
      key: 'manage',
      condition: role?.id ?? '',
      holder: element,
      verb: 'the right to manage',
      place: role ? `the user role ${role.name.text}` : 'all roles',
    });
    return [...resolve('module role', element.moduleRoles).map(membership), ...managed.map(management)];
  }
  if (element.kind === 'demo user') return resolve('user role', element.userRoles).map(membership);
  if (element.kind === 'security')
    return resolve('user role', element.guestRole ? [element.guestRole] : []).map(membership);
  const { kind } = element;
  if (!isGuardedKind(kind)) return [];
  const place = `on ${kind.replace(' access', '')} ${element.name.text}`;
  return resolve('module role', rolesOf(element)).map((holder) => ({
    key: holder.id,
    condition: '',
    holder,
    verb: GRANT_VERBS[kind],
    place,
  }));
}

function notCoveredBy(others: readonly HeldRight[], holdings: readonly HeldRight[]): HeldRight[] {
  const covered = new Set(others.map(({ key, condition }) => `${key}\n${condition}`));
  return holdings.filter(({ key, condition }) => !covered.has(`${key}\n`) && !covered.has(`${key}\n${condition}`));
}

function describeHolder(model: Model, { kind, name }: Element): string {
  if (kind === 'security') return 'Every guest';
  if (kind !== 'module role') return `The ${kind} ${name.text}`;
  const bundles = model
    .all('user role')
    .filter(({ moduleRoles }) => moduleRoles.some(({ text }) => sameName(text, name.text)));
  return `${name.text} (${
    bundles.length > 0
      ? `held by ${listSome(
          bundles.map((role) => role.name.text),
          5,
        )}`
      : 'in no user role'
  })`;
}

function describeRights(holdings: readonly HeldRight[]): string {
  return [...groupBy(holdings, ({ verb }) => verb)]
    .map(([verb, own]) => {
      const members = own.flatMap(({ member }) => member?.name ?? []);
      return members.length > 0 ? `${verb} (${listSome(members, 12)})` : verb;
    })
    .join(', ');
}

/** Returns the ids of the elements whose rights a change can alter. An entity's rules also cover inherited members. */
function reachedIds(domains: readonly Domain[], changes: readonly ElementChange[]): Set<string> {
  const reachedIn = (domain: Domain, id: string): readonly Element[] => {
    const element = domain.model.byId(id);
    const entity = element?.kind === 'association' ? domain.model.find('entity', element.from.text) : element;
    return entity?.kind === 'entity' ? domain.family(entity) : [element ?? []].flat();
  };
  return new Set(
    changes.flatMap(({ element }) => domains.flatMap((domain) => reachedIn(domain, element.id))).map(({ id }) => id),
  );
}

/** Lists who gains and who loses access between two models. For a revert, `original` is the model being restored. */
export function accessChanges(
  before: Domain,
  after: Domain,
  changes: readonly ElementChange[],
  original?: Domain,
): AccessChange[] {
  const holderTexts = new Map<Element, string>();
  const describe = (model: Model, word: string, holdings: readonly HeldRight[]): [string, HeldRight[]][] =>
    [...groupBy(holdings, ({ holder, place }) => `${holder.id} ${place}`).values()].flatMap((group) =>
      group.slice(0, 1).map(({ holder, place }): [string, HeldRight[]] => {
        const who = cached(holderTexts, holder, () => describeHolder(model, holder));
        return [`${who} ${word} ${describeRights(group)} ${place}`, group];
      }),
    );
  const [wereOn, areOn] = [before, after].map(({ model }) => model.find('security', 'app')?.demoUsers);
  const demoUsers =
    wereOn === areOn
      ? []
      : [{ text: `Demo users ${areOn ? 'gain' : 'lose'} all their access`, widens: areOn === true }];

  const found = [...reachedIds([before, after], changes)].flatMap((id): AccessChange[] => {
    const [old, now] = [before.model.byId(id), after.model.byId(id)];
    const [had, has] = [rightsOf(before, old), rightsOf(after, now)];
    const oldMembers = new Set(old?.kind === 'entity' ? before.members(old).map((member) => member.id) : []);
    const wasThere = ({ member, holder }: HeldRight): boolean =>
      holder === now || now?.kind === 'flow access' || (old !== undefined && (!member || oldMembers.has(member.id)));
    // While the values were parked, a role's name may have passed to another role, or a `*` may have been granted.
    const once = original?.model.byId(id);
    const neverHeld = new Set(original && once ? notCoveredBy(rightsOf(original, once), has) : []);
    return [
      ...describe(after.model, 'gains', notCoveredBy(had, has)).map(([text, group]) => ({
        text,
        widens: group.some((holding) => wasThere(holding) || neverHeld.has(holding)),
      })),
      ...describe(before.model, 'loses', notCoveredBy(has, had)).map(([text]) => ({ text, widens: false })),
    ];
  });
  return [...found, ...demoUsers];
}
