import { LIMITS } from '../../common/limits.js';
import { sameName } from '../../common/text.js';
import { isAddedMember, isBuiltIn } from '../built-ins.js';
import { type Domain, hasType, isCalculated, USER_ROLE_ENTITY } from '../model/domain.js';
import type { Attribute, Entity } from '../model/elements.js';
import { checkView } from '../oql/view.js';
import { printUniqueMembers } from '../print/print-element.js';
import { bareKey, OnlyForMendix, Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import { checkCalculation, checkHandlers } from './check-hooks.js';
import { checkRule } from './check-rule.js';
import { checkUniqueConstraint } from './check-unique.js';
import { type Checker, checkTypeAndDefault, checkUnique, requireMember } from './checker.js';

/** Java's keywords and the names that Mendix keeps for itself (its error CE7247). */
const RESERVED_BY_MENDIX = new Set(
  `abstract assert boolean break byte case catch char class const continue default do double else enum extends false final
  finally float for goto if implements import instanceof int interface long native new null package private protected
  public return short static strictfp super switch synchronized this throw throws transient true try void volatile while
  type guid owner changedby changeddate createddate context con currentuser mendixobject submetaobjectname`.split(
    /\s+/,
  ),
);

export const isReservedByMendix = (name: string): boolean => RESERVED_BY_MENDIX.has(name.toLowerCase());

function checkGeneralization(domain: Domain, entity: Entity): void {
  const { generalization, name } = entity;
  if (!generalization) return;
  const parent = domain.model.require('entity', generalization);
  const refuse = (reason: string): Problem =>
    new Problem('invalid-definition', generalization.at, `${name.text} cannot extend ${parent.name.text}: ${reason}.`);
  if (domain.lineage(parent).includes(entity)) throw refuse('it would extend itself');
  if (domain.lineage(entity).length > LIMITS.generalizationDepth) {
    throw refuse(`a hierarchy may be ${LIMITS.generalizationDepth} entities deep`);
  }
  if (parent.name.text === USER_ROLE_ENTITY) throw refuse("its records mirror the model's user roles");
  if (entity.oql || parent.oql) throw refuse('view entities stand alone');
  if (!entity.persistent && domain.isStored(parent) && !isBuiltIn(entity))
    throw refuse('a specialization of a persistent entity is persistent');
}

function checkAttribute(checker: Checker, entity: Entity, attribute: Attribute): void {
  const { name, type, unique } = attribute;
  if (isReservedByMendix(name.text)) {
    checker.warn(
      new OnlyForMendix(
        'reserved-name',
        name.at,
        `${name.text} works here, but Mendix forbids it as an attribute's name.`,
      ),
    );
  }
  if (unique && (type.name === 'Binary' || type.name === 'HashedString')) {
    throw new Problem(
      'invalid-definition',
      name.at,
      `${entity.name.text}.${name.text} is a ${type.name}, which cannot be unique.`,
    );
  }
  checkTypeAndDefault(checker.domain, attribute);
  if (attribute.calculated) checkCalculation(checker, entity, attribute);
}

/** Attributes, associations and system members, inherited ones too, are all fields of one record. */
function checkMemberNames(checker: Checker, entity: Entity): void {
  const { domain } = checker;
  const [, parent] = domain.lineage(entity);
  const own = domain.ownMembers(entity).filter((member) => !isAddedMember(member));
  // System members first, so that a clash is reported at the attribute that the author wrote.
  const names = own
    .toSorted((a, b) => Number(!a.system) - Number(!b.system))
    .map(({ name, definition }) => ({ text: name, at: definition.name.at }));
  checkUnique(checker, names, `${entity.name.text} already has a member`);
  for (const { text, at } of names) {
    const inherited = parent && domain.member(parent, text);
    // The entity's own member hides one that came with an upgrade.
    if (inherited && !isAddedMember(inherited)) {
      const message = `${entity.name.text} already inherits a member ${inherited.name} from ${inherited.declaredIn.name.text}.`;
      checker.error(new Problem('duplicate-name', at, message));
    }
    if (sameName(text, 'id') || sameName(text, '__proto__')) {
      const message = `A member cannot be named ${text}${sameName(text, 'id') ? ': every record has an id already' : ''}.`;
      checker.error(new Problem('reserved-name', at, message));
    }
  }
  if (domain.members(entity).length > LIMITS.membersPerEntity) {
    checker.error(new Problem('limit', entity.name.at, `An entity may have ${LIMITS.membersPerEntity} members.`));
  }
}

function checkIndexColumn(domain: Domain, entity: Entity, name: LocatedText): void {
  requireMember(domain, entity, name);
  const member = domain.ownMembers(entity).find((one) => bareKey(one.name) === bareKey(name.text));
  if (member && member.kind !== 'set' && !hasType(member, 'Binary') && !isCalculated(member)) return;
  const reason = member
    ? isCalculated(member)
      ? 'it is calculated'
      : 'its type cannot be indexed'
    : 'it is inherited, so index it where it is declared';
  throw new Problem(
    'invalid-definition',
    name.at,
    `${entity.name.text} cannot have an index on ${name.text}: ${reason}.`,
  );
}

function checkViewEntity(checker: Checker, view: Entity): void {
  if (view.indexes.length > 0 || view.systemMembers.length > 0) {
    const message = `${view.name.text} is a view entity and has no table, so it can have no index or system member.`;
    checker.error(new Problem('invalid-definition', view.name.at, message));
  }
  checker.report(checkView(checker.domain, view));
}

export function checkEntity(checker: Checker, entity: Entity): void {
  const { domain } = checker;
  checker.attempt(() => checkGeneralization(domain, entity));
  for (const attribute of entity.attributes) checker.attempt(() => checkAttribute(checker, entity, attribute));
  // If a generalization is unknown, every inherited name would be reported too.
  if (!domain.hasWholeLineage(entity)) return;
  checkMemberNames(checker, entity);
  if (entity.persistent && !domain.isStored(entity) && !isBuiltIn(entity)) {
    checker.warn(
      new Problem('no-effect', entity.name.at, `${entity.name.text} is non-persistent, like the entity it extends.`),
    );
  }
  for (const index of entity.indexes) {
    const columns = index.map(({ attribute }) => attribute);
    checkUnique(checker, columns, 'This index already has');
    if (columns.length > LIMITS.indexColumns) {
      checker.error(new Problem('limit', columns[0]?.at, `An index may have ${LIMITS.indexColumns} attributes.`));
    }
    for (const column of columns) checker.attempt(() => checkIndexColumn(domain, entity, column));
  }
  for (const unique of entity.uniques) {
    const about = checker.about(() => `unique ${printUniqueMembers(unique)} of ${entity.name.text}`);
    about.attempt(() => checkUniqueConstraint(about, entity, unique));
  }
  checkHandlers(checker, entity);
  if (entity.oql) checkViewEntity(checker, entity);
  for (const rule of entity.rules) checkRule(checker, entity, rule);
}
