// Which members of an entity its default pages show, and which roles get those pages.

import { memoizeByObject } from '../../../common/memoize.js';
import { sameName } from '../../../common/text.js';
import {
  ACCOUNT_ENTITY,
  type AssociationMember,
  type AttributeMember,
  type Domain,
  FILE_ENTITY,
  hasType,
  isBuiltIn,
  isCalculated,
  isUnique,
  type Member,
  USER_ENTITY,
} from '../../model/domain.js';
import { type AccessRule, type Entity, READ, WRITE } from '../../model/elements.js';
import { grantsAtLeast, rightTo } from '../../model/rules.js';

const MOST_COLUMNS = 7;
const LONGEST_LINE = 255;

/** All other built-in entities and members are the runtime's own. */
const BUILT_IN_ENTITIES = [USER_ENTITY, ACCOUNT_ENTITY, FILE_ENTITY, 'System.Image'];
const BUILT_IN_MEMBERS = 'Name FullName Email Password UserRoles Active Blocked LastLogin Size createdDate'.split(' ');

export const isAttribute = (member: Member): member is AttributeMember => member.kind === 'attribute';

export const hasRecords = (domain: Domain, entity: Entity): boolean =>
  entity.oql !== undefined || domain.isStored(entity);

export function isLongText({ name, definition: { type } }: AttributeMember): boolean {
  if (type.name !== 'String') return false;
  return type.length === 0
    ? /(text|note|description|comment|remark|body|message)s?$/i.test(name)
    : type.length > LONGEST_LINE;
}

const rolesWhere = (domain: Domain, entity: Entity, holds: (rule: AccessRule) => boolean): string[] => [
  ...new Set(domain.family(entity).flatMap(({ rules }) => rules.filter(holds).map(({ role }) => role.text))),
];

/** The module roles that may read or create any record. */
const usersOf = (domain: Domain, entity: Entity): string[] =>
  rolesWhere(domain, entity, (rule) => rule.create || grantsAtLeast(rule, READ));

export const readersOf = (domain: Domain, member: Member): string[] =>
  rolesWhere(domain, member.declaredIn, (rule) => rightTo(rule, member.name) >= READ);

/** Whether all who have the module role manage users. */
function isOfManagers({ model }: Domain, { role }: AccessRule): boolean {
  return model
    .all('user role')
    .filter(({ moduleRoles }) => moduleRoles.some(({ text }) => sameName(text, role.text)))
    .every(({ manageAllRoles, manageableRoles }) => manageAllRoles || manageableRoles.length > 0);
}

/** Many read the names of users, only to show who did what. Their list is for those who manage them. */
export function listRoles(domain: Domain, entity: Entity): string[] {
  if (!isBuiltIn(entity)) return usersOf(domain, entity);
  const manages = (rule: AccessRule): boolean =>
    rule.create || rightTo(rule, 'UserRoles') === WRITE || isOfManagers(domain, rule);
  const rules = domain.isA(entity, USER_ENTITY) ? entity.rules.filter(manages) : entity.rules;
  return [...new Set(rules.map(({ role }) => role.text))];
}

export const entitiesWithPages = (domain: Domain): Entity[] =>
  domain.model
    .all('entity')
    .filter((entity) => hasRecords(domain, entity))
    .filter(
      (one) => !isBuiltIn(one) || (BUILT_IN_ENTITIES.includes(one.name.text) && listRoles(domain, one).length > 0),
    );

/** In the order of a form: attributes, associations, long texts and files, and what the runtime fills in. */
export function shownMembers(domain: Domain, entity: Entity): Member[] {
  const isShown = (member: Member): boolean =>
    (!isBuiltIn(member) || BUILT_IN_MEMBERS.includes(member.name)) &&
    (isAttribute(member) ? !hasType(member, 'Binary') || domain.isStored(entity) : hasRecords(domain, member.target));
  const place = (member: Member): number =>
    member.system ? 3 : !isAttribute(member) ? 1 : isLongText(member) || hasType(member, 'Binary') ? 2 : 0;
  return domain
    .members(entity)
    .filter(isShown)
    .sort((a, b) => place(a) - place(b));
}

const isListable = (member: Member): boolean =>
  member.kind !== 'set' && !hasType(member, 'HashedString') && !hasType(member, 'Binary');

/** Whether some role reads a user's FullName, and all do that read the login. */
function showsFullName(domain: Domain, entity: Entity): boolean {
  const readers = (name: string): string[] => rolesWhere(domain, entity, (rule) => rightTo(rule, name) >= READ);
  const ofFullName = readers('FullName');
  return ofFullName.length > 0 && readers('Name').every((role) => ofFullName.includes(role));
}

function findLabel(domain: Domain, entity: Entity): AttributeMember[] {
  const attributes = domain
    .members(entity)
    .filter(isAttribute)
    .filter((one) => isListable(one) && !isCalculated(one));
  const own = attributes.filter((one) => !isBuiltIn(one));
  const named = (pattern: RegExp, among = own): AttributeMember | undefined =>
    among.find((one) => hasType(one, 'String') && pattern.test(one.name));
  const [first, last] = [named(/(first|given|fore)_?name$/i), named(/(last|family|sur)_?name$/i)];
  if (first && last) return [first, last];
  const ownName = named(/^(name|title|subject|label)$/i) ?? named(/(name|title)$/i);
  const [fullName, login] = [named(/^FullName$/, attributes), named(/^Name$/, attributes)];
  if (!ownName && fullName && login && showsFullName(domain, entity)) return [fullName, login];
  const one =
    ownName ??
    login ??
    own.find((member) => hasType(member, 'String') && isUnique(member) && member.definition.required) ??
    own.find((member) => hasType(member, 'AutoNumber')) ??
    own.find(isUnique) ??
    own.find((member) => hasType(member, 'String')) ??
    attributes.find((member) => hasType(member, 'DateTime'));
  return one ? [one] : [];
}

const labels = memoizeByObject((domain: Domain) => memoizeByObject((entity: Entity) => findLabel(domain, entity)));

/** The attributes by which people know a record. An entity may have none. */
export const labelOf = (domain: Domain, entity: Entity): readonly AttributeMember[] => labels(domain)(entity);

/** The label comes first. Long texts and what the runtime fills in get a column only if there is room. */
export function listedMembers(domain: Domain, entity: Entity, without?: Member): Member[] {
  const label: readonly Member[] = labelOf(domain, entity);
  const others = shownMembers(domain, entity).filter(
    (one) =>
      isListable(one) &&
      one !== without &&
      !label.includes(one) &&
      (isAttribute(one) || labelOf(domain, one.target).length > 0),
  );
  const rank = (member: Member): number =>
    isAttribute(member) ? (isLongText(member) ? 4 : member.system ? 3 : 1) : member.system ? 2 : 0;
  // Associations go first, but must not crowd out all attributes.
  const crowding = others.filter((one) => rank(one) === 0).slice(2);
  const ranked = others.toSorted((a, b) => (crowding.includes(a) ? 2 : rank(a)) - (crowding.includes(b) ? 2 : rank(b)));
  const chosen = new Set(entity.oql ? others : ranked.slice(0, MOST_COLUMNS - label.length));
  const columns = others.filter((one) => chosen.has(one));
  // A phone shows only the first few, so what the record belongs to is among them.
  const parent = columns.find((one) => rank(one) === 0);
  return [...new Set([...label, ...(parent ? [parent] : []), ...columns])];
}

/** Whether the records that hold the reference belong to its target, as lines do to an order. */
export const isPartOf = ({ kind, definition }: AssociationMember): boolean =>
  kind === 'reference' && definition.onDelete.action === 'cascade';
