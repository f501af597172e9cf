import { cached } from '../../common/collections.js';
import { sameName } from '../../common/text.js';
import type { Permissions, Schema } from '../../core/index.js';
import { comparesWithUser, isReferable, Row } from '../../core/index.js';
import { USER_ENTITY } from '../../mdl/model/domain.js';
import { type AccessRule, type Element, type Entity, rolesOf, WRITE } from '../../mdl/model/elements.js';
import { addRights, grantsAtLeast, NO_RIGHTS, rightTo, xpathsOf } from '../../mdl/model/rules.js';
import type { LocatedText } from '../../mdl/source.js';
import { and, type Sql, sql, TRUE } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { asksWhoCalls, isAskedFor, logicOf } from './user-dependence.js';

type UserRole = Element<'user role'>;

const includes = (names: readonly LocatedText[], { text }: LocatedText): boolean =>
  names.some((name) => sameName(name.text, text));
const hasManageClause = (role: UserRole): boolean => role.manageAllRoles || role.manageableRoles.length > 0;

/** Which user roles a caller manages. A role without a manage clause manages those that add nothing to it. */
export class Rank {
  readonly managesAll: boolean;
  readonly #schema: Schema;
  readonly #permissions: Permissions;
  readonly #named: readonly LocatedText[];
  readonly #withoutClause: readonly UserRole[];
  readonly #personal = new Map<string, boolean>();

  constructor({ schema, caller, permissions }: Session) {
    const held = schema.domain.model
      .all('user role')
      .filter(({ id }) => caller.kind === 'user' && caller.roleIds.includes(id));
    this.managesAll = permissions.isUnrestricted || held.some(({ manageAllRoles }) => manageAllRoles);
    this.#schema = schema;
    this.#permissions = permissions;
    this.#named = held.flatMap(({ manageableRoles }) => manageableRoles);
    this.#withoutClause = held.filter((role) => !hasManageClause(role));
  }

  /** Whether the caller may give the role, and take it away. */
  manages(role: UserRole): boolean {
    return this.#isGiven(role) || this.#addsNothing(role);
  }

  /** Whether the caller may rename, block or delete a user with these roles, and revoke its keys. */
  managesHolderOf(roleIds: readonly string[]): boolean {
    return this.#roles(roleIds).every((role) => this.manages(role));
  }

  /** A key or a password also opens what is that user's own, so where there is such a thing the model must say so. */
  mayActAsHolderOf(roleIds: readonly string[]): boolean {
    return this.#roles(roleIds).every((role) => this.#isGiven(role) || this.#opensNothing(role));
  }

  /** Whether acting as such a user gives the caller nothing, whichever user it is. */
  gainsNothingAs(roleIds: readonly string[]): boolean {
    return this.#roles(roleIds).every((role) => this.#opensNothing(role));
  }

  /** A dropped role gives nothing. */
  #roles(ids: readonly string[]): UserRole[] {
    return this.#schema.domain.model.all('user role').filter(({ id }) => ids.includes(id));
  }

  #isGiven({ name }: UserRole): boolean {
    return this.managesAll || includes(this.#named, name);
  }

  #opensNothing(role: UserRole): boolean {
    return this.#addsNothing(role) && !this.#isPersonal(role);
  }

  #addsNothing(role: UserRole): boolean {
    if (this.#withoutClause.includes(role)) return true;
    if (this.#withoutClause.length === 0 || hasManageClause(role)) return false;
    const held = this.#withoutClause.flatMap(({ moduleRoles }) => moduleRoles);
    return role.moduleRoles.every((one) => includes(held, one)) && !isAskedFor(this.#schema.domain, role);
  }

  /** Whether one holder of the role can reach what another cannot. */
  #isPersonal({ id, moduleRoles }: UserRole): boolean {
    return cached(this.#personal, id, () => {
      const { domain } = this.#schema;
      const rules = domain.model
        .all('entity')
        .flatMap((entity) =>
          entity.rules.flatMap((rule) => (includes(moduleRoles, rule.role) ? { entity, rule } : [])),
        );
      if (rules.some(({ entity, rule }) => this.#isPersonalRule(entity, rule))) return true;
      const actions = (['microflow', 'nanoflow', 'flow access'] as const)
        .flatMap((kind): readonly Element[] => domain.model.all(kind))
        .filter((action) => rolesOf(action).some((role) => includes(moduleRoles, role)));
      const triggered = rules.flatMap(({ entity, rule }) =>
        logicOf(domain, entity, rule.create || rule.delete || grantsAtLeast(rule, WRITE)),
      );
      return asksWhoCalls(this.#schema, [...actions, ...triggered]);
    });
  }

  /** Such a rule gives nothing to a caller who has the same rights to all records. */
  #isPersonalRule(entity: Entity, rule: AccessRule): boolean {
    if (!xpathsOf(rule).some((xpath) => comparesWithUser(this.#schema.condition(entity, xpath)))) return false;
    const held = this.#permissions
      .grantsOfType(entity)
      .filter((grant) => xpathsOf(grant).length === 0)
      .reduce((sum, { rights }) => addRights(sum, rights), NO_RIGHTS);
    return (
      (rule.create && !held.create) ||
      (rule.delete && !held.delete) ||
      this.#schema.domain.members(entity).some(({ name }) => rightTo(held, name) < rightTo(rule, name))
    );
  }
}

/** There is one `Permissions` for each schema and set of roles. */
const ranks = new WeakMap<Permissions, Rank>();

export function rankOf(session: Session): Rank {
  const rank = ranks.get(session.permissions) ?? new Rank(session);
  ranks.set(session.permissions, rank);
  return rank;
}

/** True for the users that the caller's rules show. An admin who sees only its own tenant's users manages no others. */
export function isKnownUser(session: Session, id: Sql): Sql {
  const users = session.schema.domain.builtIn(USER_ENTITY);
  const grants = session.permissions.viewing(users);
  const seesAll = (entity: Entity): boolean => grants.some(({ type, xpath }) => type === entity && !xpath);
  if (rankOf(session).managesAll || grants.every(({ type }) => seesAll(type))) return TRUE;
  const row = new Row(session, users);
  return row.exists(and([sql`${row.id} = ${id}`, isReferable(session, row)]));
}
