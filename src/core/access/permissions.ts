import { cached } from '../../common/collections.js';
import { isBuiltIn, isShownOnRequest, isUntouched } from '../../mdl/built-ins.js';
import {
  FILE_ENTITY,
  hasType,
  isCalculated,
  LANGUAGE_ENTITY,
  type Member,
  TIME_ZONE_ENTITY,
  USER_ENTITY,
  USER_ROLE_ENTITY,
} from '../../mdl/model/domain.js';
import {
  type AccessRule,
  type Element,
  type Entity,
  READ,
  type Rights,
  WRITE,
  type WriteCheck,
} from '../../mdl/model/elements.js';
import { grantsAtLeast, NO_RIGHTS, rightTo, xpathsOf } from '../../mdl/model/rules.js';
import { isOpenToLogic, isWorkflowEntity } from '../../mdl/model/workflow-entities.js';
import type { XPath } from '../../mdl/model/xpath.js';
import type { Caller } from '../caller.js';
import type { Schema } from '../schema/schema.js';
import { negatesUser } from './rule-members.js';
import { WORKFLOW_ADMINISTRATOR, workflowRules } from './workflow-rules.js';

/** Rights to those records of exactly one type that match an XPath. A specialization inherits no rule. */
export interface Grant {
  readonly type: Entity;
  readonly rights: Rights;
  readonly xpath?: XPath;
  readonly check?: WriteCheck;
}

export type Operation = 'read' | 'create' | 'update' | 'delete';

const EVERYTHING: Rights = { ...NO_RIGHTS, create: true, delete: true, others: WRITE };
const READ_ONLY: Rights = { ...NO_RIGHTS, others: READ };
const ADMIN_ONLY_USER_MEMBERS = ['Active', 'Blocked', 'UserRoles', 'WebServiceUser'];
/** Reading them needs the admin scope on top of a rule, so that `read *` does not show when colleagues work. */
const SIGN_IN_HISTORY = ['LastLogin', 'FailedLogins', 'BlockedSince'];
/** Signing in relies on them, so no rule makes them writable. */
const SIGN_IN_STATE = [...SIGN_IN_HISTORY, 'IsAnonymous'];

const isIn = ({ declaredIn }: Member, entity: string): boolean => declaredIn.name.text === entity;

const isUserMember = (member: Member, names: readonly string[]): boolean =>
  isIn(member, USER_ENTITY) && names.includes(member.name) && isBuiltIn(member);

/** Filled in by the runtime. The owner is too, but has a check of its own. */
export function isComputed(member: Member): boolean {
  if (member.system) return member.system !== 'owner';
  return (
    hasType(member, 'AutoNumber') ||
    isCalculated(member) ||
    (isIn(member, FILE_ENTITY) && ['Size', 'HasContents'].includes(member.name))
  );
}

/** Only the workflow engine writes it. */
export const isWorkflowState = ({ domain }: Schema, member: Member): boolean =>
  domain.isKeptByWorkflows(member.declaredIn) &&
  isBuiltIn(member) &&
  !isOpenToLogic(member.declaredIn.name.text, member.name);

export const needsAdminToWrite = (member: Member): boolean => isUserMember(member, ADMIN_ONLY_USER_MEMBERS);

export function userRolesOf({ domain: { model } }: Schema, caller: Caller): Element<'user role'>[] {
  if (caller.kind === 'user') return model.all('user role').filter(({ id }) => caller.roleIds.includes(id));
  const guestRole = caller.kind === 'guest' && model.find('security', 'app')?.guestRole;
  const role = guestRole && model.find('user role', guestRole.text);
  return role ? [role] : [];
}

/** What one set of roles may do in one schema, before any record is looked at. */
export class Permissions {
  /** True for the owner and for the system, whom no rule limits. */
  readonly isUnrestricted: boolean;
  readonly isAdmin: boolean;
  readonly #isGuest: boolean;
  readonly #isUser: boolean;
  readonly #schema: Schema;
  /** The names of the caller's module roles, in lower case. */
  readonly #moduleRoles: ReadonlySet<string>;
  readonly #grants = new Map<Entity, Grant[]>();
  readonly #ofType = new Map<Entity, Grant[]>();
  readonly #viewing = new Map<Entity, Grant[]>();
  readonly #reading = new Map<Entity, Map<Member, Grant[]>>();
  readonly #readable = new Map<Entity, Member[]>();
  #objects: Entity[] | undefined;

  constructor(schema: Schema, caller: Caller) {
    this.#schema = schema;
    this.isUnrestricted = caller.kind === 'owner' || caller.kind === 'system';
    this.#isGuest = caller.kind === 'guest';
    this.#isUser = caller.kind === 'user';
    this.isAdmin = !this.#isGuest && caller.scopes.includes('admin');
    const held = userRolesOf(schema, caller);
    this.#moduleRoles = new Set(held.flatMap(({ moduleRoles }) => moduleRoles.map(({ text }) => text.toLowerCase())));
  }

  hasModuleRole(name: string): boolean {
    return this.#moduleRoles.has(name.toLowerCase());
  }

  get overseesWorkflows(): boolean {
    return this.isUnrestricted || (this.#isUser && this.hasModuleRole(WORKFLOW_ADMINISTRATOR));
  }

  /** The grants on the entity and on each of its specializations. */
  grants(entity: Entity): readonly Grant[] {
    const { domain } = this.#schema;
    return cached(this.#grants, entity, () =>
      entity.oql || domain.isStored(entity) ? domain.family(entity).flatMap((type) => this.grantsOfType(type)) : [],
    );
  }

  /** The grants on the records of exactly this stored entity or view. */
  grantsOfType(type: Entity): readonly Grant[] {
    return cached(this.#ofType, type, () => this.#findGrants(type));
  }

  /** The grants that make a record visible: those that let anything of it be read. */
  viewing(entity: Entity): readonly Grant[] {
    return cached(this.#viewing, entity, () => this.grants(entity).filter(({ rights }) => grantsAtLeast(rights, READ)));
  }

  /** True for a member that no rule can show to this caller. */
  neverReads(member: Member): boolean {
    return hasType(member, 'HashedString') || (!this.isAdmin && isUserMember(member, SIGN_IN_HISTORY));
  }

  reading(entity: Entity, member: Member): readonly Grant[] {
    const byMember = cached(this.#reading, entity, () => new Map<Member, Grant[]>());
    return cached(byMember, member, () => {
      if (this.neverReads(member) || !this.#isUsable(member)) return [];
      return this.grants(entity).filter(({ rights }) => rightTo(rights, member.name) >= READ);
    });
  }

  /** True if every record that can be seen shows the member, so that no record needs a check of its own. */
  alwaysReads(entity: Entity, member: Member): boolean {
    return this.reading(entity, member).length === this.viewing(entity).length;
  }

  /** The members that can be read on at least some records. */
  readable(entity: Entity): readonly Member[] {
    const members = (): Member[] => this.#schema.domain.members(entity);
    return cached(this.#readable, entity, () => members().filter((member) => this.reading(entity, member).length > 0));
  }

  /** The members that a record shows when none is asked for by name. */
  shown(entity: Entity): Member[] {
    return this.readable(entity).filter((member) => !isShownOnRequest(member));
  }

  writes({ rights }: Grant, member: Member): boolean {
    if (isComputed(member) || member.declaredIn.oql || isIn(member, USER_ROLE_ENTITY) || !this.#isUsable(member))
      return false;
    if (isWorkflowState(this.#schema, member)) return false;
    if (member.system || isUserMember(member, SIGN_IN_STATE)) return this.isUnrestricted;
    return rightTo(rights, member.name) === WRITE && (this.isAdmin || !needsAdminToWrite(member));
  }

  canWrite(entity: Entity, member: Member): boolean {
    return this.grants(entity).some((grant) => this.writes(grant, member));
  }

  /** Whether the caller may learn that the member exists. */
  knows(entity: Entity, member: Member): boolean {
    return this.reading(entity, member).length > 0 || this.canWrite(entity, member);
  }

  /** Making or deleting a user decides who can hold a name, so it needs the admin scope on top of a rule. */
  needsAdmin(entity: Entity): boolean {
    return !this.isAdmin && this.#schema.domain.isA(entity, USER_ENTITY);
  }

  allows(entity: Entity, operation: Operation): boolean {
    const grants = this.grants(entity);
    if (operation !== 'read' && this.#schema.domain.isKeptByWorkflows(entity)) return false;
    switch (operation) {
      case 'read':
        return this.viewing(entity).length > 0;
      case 'create':
        return !this.needsAdmin(entity) && grants.some(({ type, rights }) => type === entity && rights.create);
      case 'update':
        return this.#schema.domain.members(entity).some((member) => this.canWrite(entity, member));
      case 'delete':
        return !this.needsAdmin(entity) && this.allows(entity, 'read') && grants.some(({ rights }) => rights.delete);
    }
  }

  /** Every entity that the caller has any right to. All others look as if they did not exist. */
  objects(): readonly Entity[] {
    this.#objects ??= this.#schema.domain.model.all('entity').filter((entity) => this.grants(entity).length > 0);
    return this.#objects;
  }

  /**
   * Leaves out the built-in generalizations that the caller reaches only through a specialization, and languages, zones
   * and the entities of workflows until a script has given rights to them.
   */
  listedObjects(): Entity[] {
    const isUnused = (entity: Entity): boolean =>
      isWorkflowEntity(entity)
        ? isUntouched(entity) || (!this.isUnrestricted && !entity.rules.some((rule) => this.#holds(entity, rule)))
        : [LANGUAGE_ENTITY, TIME_ZONE_ENTITY].includes(entity.name.text) && isUntouched(entity);
    return this.objects().filter(
      (entity) => !isBuiltIn(entity) || (this.grants(entity).some(({ type }) => type === entity) && !isUnused(entity)),
    );
  }

  /** Users can always refer to themselves. */
  canReferTo(entity: Entity): boolean {
    return this.allows(entity, 'read') || this.#schema.domain.isA(entity, USER_ENTITY);
  }

  /** A set shows only records that the caller can refer to, so without any it would be a list that is always empty. */
  #isUsable(member: Member): boolean {
    return member.kind !== 'set' || this.canReferTo(member.target);
  }

  #holds(type: Entity, rule: AccessRule): boolean {
    if (!this.hasModuleRole(rule.role.text)) return false;
    // A guest has no user, so a rule about everyone else's records would match them all, the guest's own included.
    return !this.#isGuest || !xpathsOf(rule).some((xpath) => negatesUser(this.#schema.condition(type, xpath)));
  }

  #findGrants(type: Entity): Grant[] {
    const rules = type.rules.filter((rule) => this.#holds(type, rule));
    if (this.#isUser && this.#schema.domain.hasWorkflows) rules.push(...workflowRules(type, this.overseesWorkflows));
    if (type.oql || type.name.text === USER_ROLE_ENTITY) {
      // Neither can be written. Whoever may hand out roles has to see them.
      if (type.oql ? this.isUnrestricted : this.isAdmin) return [{ type, rights: READ_ONLY }];
      return rules.map((rule) => ({ type, rights: { ...rule, create: false, delete: false }, xpath: rule.xpath }));
    }
    return this.isUnrestricted
      ? [{ type, rights: EVERYTHING }]
      : rules.map((rule) => ({ type, rights: rule, xpath: rule.xpath, check: rule.check }));
  }
}

const bySchema = new WeakMap<Schema, Map<string, Permissions>>();

export function permissionsFor(schema: Schema, caller: Caller): Permissions {
  const known = bySchema.get(schema) ?? new Map<string, Permissions>();
  bySchema.set(schema, known);
  const roles = caller.kind === 'user' ? caller.roleIds.toSorted().join() : caller.kind;
  return cached(known, `${caller.scopes.includes('admin')} ${roles}`, () => new Permissions(schema, caller));
}
