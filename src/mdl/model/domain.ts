import { cached } from '../../common/collections.js';
import { assertDefined } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { ScalarType, WallClock } from '../../common/scalar.js';
import { compareText, sameName } from '../../common/text.js';
import { bareKey } from '../problems.js';
import {
  type AssociationDefinition,
  type Attribute,
  bareName,
  type Entity,
  type EnumerationValue,
  STORED_AS,
  type SystemMember,
  wallClockOf,
} from './elements.js';
import type { Model } from './model.js';
import { isWorkflowEntity, WORKFLOW_ENTITIES, WORKFLOWS_RUN_SINCE } from './workflow-entities.js';

export const USER_ENTITY = 'System.User';
export const USER_ROLE_ENTITY = 'System.UserRole';
export const ACCOUNT_ENTITY = 'Administration.Account';
export const FILE_ENTITY = 'System.FileDocument';
export const LANGUAGE_ENTITY = 'System.Language';
export const TIME_ZONE_ENTITY = 'System.TimeZone';

/** The ids of built-in elements and of their members start with it. */
export const BUILT_IN_PREFIX = 'built-in:';
/** The one attribute whose values are in the file store. */
export const CONTENTS_ID = `${BUILT_IN_PREFIX}entity:${FILE_ENTITY}.Contents`;
export const isBuiltIn = ({ id }: { readonly id: string }): boolean => id.startsWith(BUILT_IN_PREFIX);

/** Where a name could mean either, what a script made goes before what is built in. */
export const scriptsFirst = (a: { readonly id: string }, b: { readonly id: string }): number =>
  Number(isBuiltIn(a)) - Number(isBuiltIn(b));

const FIRST_USER_MEMBERS = ['Name', 'Password', 'Active', 'Blocked', 'UserRoles', 'ModelGUID'];

/** Whether users or roles gained this built-in member after the first release. */
export const isAddedToUsers = (member: Member): boolean =>
  isBuiltIn(member) &&
  [USER_ENTITY, USER_ROLE_ENTITY].includes(member.declaredIn.name.text) &&
  !FIRST_USER_MEMBERS.includes(member.name);

interface MemberBase {
  readonly id: string;
  /** The name without a module. An association is a field with the association's name. */
  readonly name: string;
  readonly declaredIn: Entity;
  readonly storedAs: ScalarType;
  readonly wallClock?: WallClock;
  readonly system?: SystemMember;
}

export interface AttributeMember extends MemberBase {
  readonly kind: 'attribute';
  readonly definition: Attribute;
}

export interface AssociationMember extends MemberBase {
  readonly kind: 'reference' | 'set';
  readonly definition: AssociationDefinition;
  readonly target: Entity;
}

export type Member = AttributeMember | AssociationMember;

/** An association, followed from one of its ends. */
export interface Link {
  readonly member: AssociationMember;
  readonly reversed: boolean;
}

export const farEnd = ({ member, reversed }: Link): Entity => (reversed ? member.declaredIn : member.target);

export const isOneToOne = ({ kind, definition }: AssociationMember): boolean =>
  kind === 'reference' && definition.owner === 'Both';

export const isUnique = (member: Member): boolean =>
  member.kind === 'attribute' ? member.definition.unique !== undefined : isOneToOne(member);

export const leadsToMany = ({ member, reversed }: Link): boolean =>
  member.kind === 'set' || (reversed && !isOneToOne(member));

/**
 * The hierarchies, members and links of a model's entities, each computed on first use. It tolerates an invalid model,
 * because the checks use it.
 */
export class Domain {
  readonly model: Model;
  readonly #lineages = new Map<Entity, Entity[]>();
  readonly #ownMembers = new Map<Entity, Member[]>();
  readonly #members = new Map<Entity, Map<string, Member>>();
  readonly #incoming = new Map<Entity, AssociationMember[]>();
  readonly #families = new Map<Entity, Entity[]>();
  #hasWorkflows: boolean | undefined;

  constructor(model: Model) {
    this.model = model;
  }

  get hasWorkflows(): boolean {
    this.#hasWorkflows ??= this.model.builtInVersion >= WORKFLOWS_RUN_SINCE && this.model.all('workflow').length > 0;
    return this.#hasWorkflows;
  }

  /** Whether only the workflow engine makes the entity's records. Groups are the application's own. */
  isKeptByWorkflows(entity: Entity): boolean {
    const root = this.hasWorkflows ? this.lineage(entity).at(-1) : undefined;
    return root !== undefined && isWorkflowEntity(root) && root.name.text !== WORKFLOW_ENTITIES.group;
  }

  builtIn(name: string): Entity {
    return assertDefined(this.model.find('entity', name), name);
  }

  /** The entity, then each generalization up to the root. A cycle or an over-long chain is cut. */
  lineage(entity: Entity): readonly Entity[] {
    return cached(this.#lineages, entity, () => {
      const chain: Entity[] = [];
      let next: Entity | undefined = entity;
      while (next && !chain.includes(next) && chain.length <= LIMITS.generalizationDepth) {
        chain.push(next);
        next = next.generalization && this.model.find('entity', next.generalization.text);
      }
      return chain;
    });
  }

  /** The entity and all that extend it: the types that a query on it can return. */
  family(entity: Entity): readonly Entity[] {
    return cached(this.#families, entity, () => {
      const family = new Set([entity]);
      for (const { name } of family) {
        for (const one of this.model.specializations(name.text))
          if (this.lineage(one).includes(entity) && !this.#awaitsTable(one, entity)) family.add(one);
      }
      return [...family].sort((a, b) => compareText(a.name.text, b.name.text));
    });
  }

  /** False if a generalization is unknown, or the chain was cut. */
  hasWholeLineage(entity: Entity): boolean {
    return !this.lineage(entity).at(-1)?.generalization;
  }

  isA(entity: Entity, ancestor: string): boolean {
    return this.lineage(entity).some(({ name }) => name.text === ancestor);
  }

  isStored(entity: Entity): boolean {
    return this.lineage(entity).every((one) => this.#isPersistent(one));
  }

  storedEntities(): Entity[] {
    return this.model.all('entity').filter((entity) => this.isStored(entity));
  }

  /** The members in the entity's own table or link tables. */
  ownMembers(entity: Entity): readonly Member[] {
    return cached(this.#ownMembers, entity, () => {
      // Users gained theirs in an upgrade, so a specialization keeps the columns and indexes of those that it declares.
      const ancestors = this.lineage(entity).filter((one) => one !== entity && one.name.text !== USER_ENTITY);
      const inherited = (name: SystemMember): boolean => ancestors.some((one) => one.systemMembers.includes(name));
      const attributeId = ({ name }: Attribute): string =>
        assertDefined(entity.memberIds.get(bareKey(name.text)), name.text);
      return [
        ...entity.attributes.map((attribute) => attributeMember(attributeId(attribute), entity, attribute)),
        ...this.model
          .associations('from', entity.name.text)
          .flatMap((one) => this.#associationMember(one.id, entity, one) ?? []),
        ...entity.systemMembers.flatMap((name) => (inherited(name) ? [] : (this.#systemMember(entity, name) ?? []))),
      ];
    });
  }

  /** Inherited members first. */
  members(entity: Entity): Member[] {
    return [...this.#membersByKey(entity).values()];
  }

  /** Finds a member by name, ignoring case. An association's name may include its module. */
  member(entity: Entity, name: string): Member | undefined {
    const member = this.#membersByKey(entity).get(bareKey(name));
    if (!member || !name.includes('.')) return member;
    const qualified = member.system ? `System.${member.name}` : member.definition.name.text;
    return sameName(qualified, name) ? member : undefined;
  }

  /**
   * As `member`, for a step of a path, which may also follow an association back. Paths followed a script's association
   * before users gained a member of its name, so the bare name does not mean that member.
   */
  memberInPath(entity: Entity, name: string): Member | undefined {
    const member = this.member(entity, name);
    if (!member || !isAddedToUsers(member)) return member;
    const isTaken = this.lineage(entity)
      .flatMap((target) => this.model.associations('to', target.name.text))
      .some((one) => !isBuiltIn(one) && sameName(bareName(one.name.text), name));
    return isTaken ? undefined : member;
  }

  /** The associations of stored entities that can point at the entity's records, apart from the system members. */
  incoming(entity: Entity): readonly AssociationMember[] {
    return cached(this.#incoming, entity, () =>
      this.lineage(entity)
        .flatMap((target) => this.model.associations('to', target.name.text))
        .flatMap((association) => {
          const from = this.model.find('entity', association.from.text);
          const member = from && this.isStored(from) && this.ownMembers(from).find(({ id }) => id === association.id);
          return member && member.kind !== 'attribute' ? [member] : [];
        })
        .sort(scriptsFirst),
    );
  }

  /** Undefined for an attribute of another type. */
  enumerationValues({ type }: Pick<Attribute, 'type'>): readonly EnumerationValue[] | undefined {
    return type.name === 'Enumeration' ? this.model.find('enumeration', type.enumeration.text)?.values : undefined;
  }

  #isPersistent(entity: Entity): boolean {
    return entity.persistent || (isWorkflowEntity(entity) && this.hasWorkflows);
  }

  /** A System entity that has no table yet is neither a specialization of a stored one, nor its target. */
  #awaitsTable(entity: Entity, related: Entity): boolean {
    return !this.#isPersistent(entity) && isBuiltIn(entity) && this.isStored(related);
  }

  #membersByKey(entity: Entity): Map<string, Member> {
    return cached(this.#members, entity, () => {
      const members = this.lineage(entity)
        .toReversed()
        .flatMap((ancestor) => this.ownMembers(ancestor));
      const byKey = new Map<string, Member>();
      for (const member of members) {
        const held = byKey.get(bareKey(member.name));
        // A script's member hides a built-in one that came with an upgrade, also where one entity has both.
        if (held?.declaredIn !== member.declaredIn || isBuiltIn(held)) byKey.set(bareKey(member.name), member);
      }
      return byKey;
    });
  }

  #associationMember(id: string, declaredIn: Entity, definition: AssociationDefinition): AssociationMember | undefined {
    const target = this.model.find('entity', definition.to.text);
    if (target && isBuiltIn({ id }) && this.#awaitsTable(target, declaredIn)) return undefined;
    const kind = definition.type === 'Reference' ? 'reference' : 'set';
    return (
      target && { kind, id, name: bareName(definition.name.text), declaredIn, storedAs: 'long', definition, target }
    );
  }

  #systemMember(entity: Entity, system: SystemMember): Member | undefined {
    const id = `${entity.id}.${system}`;
    const { at } = entity.name;
    if (system === 'createdDate' || system === 'changedDate') {
      return { ...attributeMember(id, entity, { name: { text: system, at }, type: { name: 'DateTime' } }), system };
    }
    const member = this.#associationMember(id, entity, {
      kind: 'association',
      name: { text: `System.${system}`, at },
      from: entity.name,
      to: { text: USER_ENTITY, at },
      type: 'Reference',
      owner: 'Default',
      storage: 'column',
      onDelete: { action: 'set null' },
    });
    return member && { ...member, system };
  }
}

/** Returns a cached Domain. Use it only for a model that no longer changes. */
export const domainOf = memoizeByObject((model: Model) => new Domain(model));

function attributeMember(id: string, declaredIn: Entity, definition: Attribute): AttributeMember {
  const storedAs = id === CONTENTS_ID ? 'file' : STORED_AS[definition.type.name];
  const wallClock = wallClockOf(definition.type);
  return { kind: 'attribute', id, name: definition.name.text, declaredIn, storedAs, wallClock, definition };
}

export const isCalculated = (member: Member): boolean =>
  member.kind === 'attribute' && member.definition.calculated !== undefined;

export const hasType = (member: Member, type: Attribute['type']['name']): boolean =>
  member.kind === 'attribute' && member.definition.type.name === type;
