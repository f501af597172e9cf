import { cached } from '../../common/collections.js';
import { sameName } from '../../common/text.js';
import { USER_ENTITY } from '../../mdl/model/domain.js';
import { type AccessRule, type Element, type Entity, rolesOf } from '../../mdl/model/elements.js';
import type { Model } from '../../mdl/model/model.js';
import { addRights, NO_RIGHTS, rightTo } from '../../mdl/model/rules.js';
import { printXPath } from '../../mdl/print/print-xpath.js';
import { mentionFinder } from '../../mdl/references/mentions.js';
import type { Written } from '../../mdl/source.js';
import { type Sql, sql, TRUE } from '../../storage/sql.js';
import { isReferable } from '../access/guards.js';
import type { Permissions } from '../access/permissions.js';
import type { Schema } from '../schema/schema.js';
import type { Session } from '../session.js';
import { Row } from '../sql/row.js';

type UserRole = Element<'user role'>;

const includes = (names: readonly Written[], { text }: Written): boolean =>
  names.some((name) => sameName(name.text, text));
const hasManageClause = (role: UserRole): boolean => role.manageAllRoles || role.manageableRoles.length > 0;
const mentionsCurrentUser = mentionFinder(['CurrentUser']);

/** Whether the model may ask who holds the role, which then gives more than its module roles do. */
function isAskedFor(model: Model, { name }: UserRole): boolean {
  const mentionsToken = mentionFinder([`UserRole_${name.text}`]);
  const followsAnyRole = ({ xpath }: AccessRule): boolean => {
    const text = printXPath(xpath);
    return /\bUserRoles\b/i.test(text) && !/\[%UserRole_/i.test(text);
  };
  return [...model.elements()].some(
    (one) => mentionsToken(one) || (one.kind === 'entity' && one.rules.some(followsAnyRole)),
  );
}

/** Which user roles a caller manages. A role without a manage clause manages those that add nothing to it. */
export class Rank {
  readonly managesAll: boolean;
  readonly #schema: Schema;
  readonly #permissions: Permissions;
  readonly #named: readonly Written[];
  readonly #withoutClause: readonly UserRole[];
  readonly #managed = new Map<string, boolean>();
  readonly #personal = new Map<string, boolean>();

  constructor({ schema, caller, permissions }: Session) {
    const held = schema.domain.model
      .all('user role')
      .filter(({ id }) => caller.kind === 'user' && caller.roleIds.includes(id));
    this.managesAll = permissions.isOwner || held.some(({ manageAllRoles }) => manageAllRoles);
    this.#schema = schema;
    this.#permissions = permissions;
    this.#named = held.flatMap(({ manageableRoles }) => manageableRoles);
    this.#withoutClause = held.filter((role) => !hasManageClause(role));
  }

  /** Whether the caller may give the role, and take it away. */
  manages(role: UserRole): boolean {
    return this.#isGiven(role) || cached(this.#managed, role.id, () => this.#addsNothing(role));
  }

  /** Whether the caller may rename, block or delete a user with these roles, and revoke its keys. */
  managesHolderOf(roleIds: readonly string[]): boolean {
    return this.#roles(roleIds).every((role) => this.manages(role));
  }

  /** A key or a password also opens what is that user's own, so where there is such a thing the model must say so. */
  mayActAsHolderOf(roleIds: readonly string[]): boolean {
    const isPersonal = (role: UserRole): boolean => cached(this.#personal, role.id, () => this.#isPersonal(role));
    return this.#roles(roleIds).every((role) => this.#isGiven(role) || (this.manages(role) && !isPersonal(role)));
  }

  /** A dropped role gives nothing. */
  #roles(ids: readonly string[]): UserRole[] {
    return this.#schema.domain.model.all('user role').filter(({ id }) => ids.includes(id));
  }

  #isGiven({ name }: UserRole): boolean {
    return this.managesAll || includes(this.#named, name);
  }

  #addsNothing(role: UserRole): boolean {
    if (this.#withoutClause.includes(role)) return true;
    if (this.#withoutClause.length === 0 || hasManageClause(role)) return false;
    const held = this.#withoutClause.flatMap(({ moduleRoles }) => moduleRoles);
    return role.moduleRoles.every((one) => includes(held, one)) && !isAskedFor(this.#schema.domain.model, role);
  }

  /** Whether one holder of the role can reach what another cannot. Any microflow may call the one that asks who runs it. */
  #isPersonal({ moduleRoles }: UserRole): boolean {
    const { model } = this.#schema.domain;
    const microflows = model.all('microflow');
    const runs = (element: Element): boolean => rolesOf(element).some((role) => includes(moduleRoles, role));
    if ([...microflows, ...model.all('flow access')].some(runs) && microflows.some(mentionsCurrentUser)) return true;
    const isPersonalRule = (entity: Entity, rule: AccessRule): boolean =>
      entity.oql && mentionsCurrentUser(entity)
        ? true
        : /CurrentUser/i.test(printXPath(rule.xpath)) && !this.#hasOnAllRecords(entity, rule);
    return model
      .all('entity')
      .some((entity) => entity.rules.some((rule) => includes(moduleRoles, rule.role) && isPersonalRule(entity, rule)));
  }

  #hasOnAllRecords(entity: Entity, rule: AccessRule): boolean {
    const held = this.#permissions
      .grants(entity)
      .filter(({ type, xpath }) => type === entity && !xpath)
      .reduce((sum, { rights }) => addRights(sum, rights), NO_RIGHTS);
    const members = this.#schema.domain.members(entity);
    return (held.delete || !rule.delete) && members.every(({ name }) => rightTo(held, name) >= rightTo(rule, name));
  }
}

/** There is one `Permissions` for each schema and set of roles. */
const ranks = new WeakMap<Permissions, Rank>();

export function rankOf(session: Session): Rank {
  const rank = ranks.get(session.permissions) ?? new Rank(session);
  ranks.set(session.permissions, rank);
  return rank;
}

/** Where an XPath shows the caller only some users, such as those of its tenant, it knows no others as an admin either. */
export function isKnownUser(session: Session, id: Sql): Sql {
  const users = session.schema.domain.builtIn(USER_ENTITY);
  const grants = session.permissions.viewing(users);
  const seesAll = (entity: Entity): boolean => grants.some(({ type, xpath }) => type === entity && !xpath);
  if (rankOf(session).managesAll || grants.every(({ type }) => seesAll(type))) return TRUE;
  const row = new Row(session, users);
  return sql`${id} IN (${row.select(row.id, isReferable(session, row))})`;
}
