import { groupBy } from '../../common/collections.js';
import { sameName } from '../../common/text.js';
import { type Domain, hasType, type Member, USER_ENTITY } from '../../mdl/model/domain.js';
import { type AccessRule, bareName, type Entity, NONE, READ, type Right } from '../../mdl/model/elements.js';
import { rightTo } from '../../mdl/model/rules.js';
import { memberOf, RIGHT_NAMES, rightNamed } from '../decode/access-rules.js';
import { memberReference, xpathText } from '../encode/expressions.js';
import type { Json, Part } from '../part.js';
import { moduleName } from '../project.js';
import {
  add,
  findNamed,
  firstOf,
  type LocatedPart,
  type PlanContext,
  rootOf,
  type StudioChange,
  type StudioEdit,
  set,
  type Task,
} from './task.js';

/** Lists the members for which Mendix needs a right in every rule. */
function membersOf(domain: Domain, entity: Entity): Member[] {
  const own = domain
    .members(entity)
    .filter((one) => one.declaredIn.name.text !== USER_ENTITY && !(one.system && one.kind === 'attribute'));
  const shared = domain
    .lineage(entity)
    .flatMap(({ name }) => domain.model.associations('to', name.text).filter(({ owner }) => owner === 'Both'));
  const incoming = shared.flatMap(({ from, name }) => {
    const holder = domain.model.find('entity', from.text);
    return (holder && holder.name.text !== USER_ENTITY && domain.member(holder, name.text)) || [];
  });
  return [...new Set([...own, ...incoming])];
}

const nameOf = (member: Member): string => Object.values(memberReference(member)).join();

function capped(member: Member, right: Right): Right {
  const isReadOnly =
    member.system || hasType(member, 'AutoNumber') || (member.kind === 'attribute' && member.definition.calculated);
  return isReadOnly && right > READ ? READ : right;
}

const memberAccess = (member: Member, right: Right): Json => ({
  $Type: 'DomainModels$MemberAccess',
  accessRights: RIGHT_NAMES[capped(member, right)],
  ...memberReference(member),
});

/** Two spellings of one XPath mostly differ in their spaces. */
const xpathKey = (text: string): string =>
  text.replace(/'[^']*'|\s+/g, (found) => (found.startsWith("'") ? found : ''));

const sameRule = (a: AccessRule, b: AccessRule): boolean =>
  sameName(a.role.text, b.role.text) && xpathText(a.xpath) === xpathText(b.xpath);

/** Whether `a` allows anything that `b` does not. */
const exceeds = (a: AccessRule, b: AccessRule | undefined, members: readonly Member[]): boolean =>
  !b ||
  a.create > b.create ||
  a.delete > b.delete ||
  a.others > b.others ||
  members.some(({ name }) => rightTo(a, name) > rightTo(b, name));

export const losesAccess = (domain: Domain, before: Entity, after: Entity): boolean =>
  before.rules.some((rule) =>
    exceeds(
      rule,
      after.rules.find((one) => sameRule(one, rule)),
      domain.members(after),
    ),
  );

const rulesIn = (entity: LocatedPart): LocatedPart[] =>
  entity.part.parts('accessRules').map((part, index) => ({ part, index, path: `${entity.path}/accessRules/${index}` }));

/**
 * Returns the edits that add missing rights to `own`. Rules add up, so a right in any of the role's rules is enough.
 */
function raiseEdits(
  what: string,
  held: readonly LocatedPart[],
  own: LocatedPart,
  rule: AccessRule,
  members: readonly Member[],
): StudioEdit[] {
  const accesses = groupBy(
    held.flatMap(({ part }) => part.parts('memberAccesses')),
    memberOf,
  );
  const lacks = (key: string): boolean => !held.some(({ part }) => part.flag(key));
  const others = Math.max(...held.map(({ part }) => rightNamed(part.text('defaultMemberAccessRights'))));
  const memberEdits = members.flatMap((member) => {
    const [right, subject] = [capped(member, rightTo(rule, member.name)), `${what} to ${member.name}`];
    if (right === NONE || accesses.get(nameOf(member))?.some((one) => rightNamed(one.text('accessRights')) >= right))
      return [];
    const index = own.part.parts('memberAccesses').findIndex((one) => memberOf(one) === nameOf(member));
    const list = `${own.path}/memberAccesses`;
    return index < 0
      ? add(subject, list, memberAccess(member, right))
      : set(subject, `${list}/${index}/accessRights`, RIGHT_NAMES[right]);
  });
  return [
    ...(rule.create && lacks('allowCreate') ? [set(`${what} to create`, `${own.path}/allowCreate`, true)] : []),
    ...(rule.delete && lacks('allowDelete') ? [set(`${what} to delete`, `${own.path}/allowDelete`, true)] : []),
    ...(rule.others > others
      ? [set(`${what} to new members`, `${own.path}/defaultMemberAccessRights`, RIGHT_NAMES[rule.others])]
      : []),
    ...memberEdits,
  ].map((edit) => ({ ...edit, at: rule.role.at }));
}

function grantEdits(
  subject: string,
  entity: LocatedPart,
  rules: readonly AccessRule[],
  members: readonly Member[],
): StudioEdit[] {
  const whatOf = (some: readonly AccessRule[]): string =>
    `the rights of ${some.map(({ role }) => role.text).join(', ')} on ${subject}${xpathText(some[0]?.xpath)}`;
  const constructorOf = (rule: AccessRule): Json => ({
    allowCreate: rule.create,
    allowDelete: rule.delete,
    defaultMemberAccessRights: RIGHT_NAMES[rule.others],
    xPathConstraint: xpathText(rule.xpath) || undefined,
    memberAccesses: members.map((member) => memberAccess(member, rightTo(rule, member.name))),
  });
  const needNew: AccessRule[] = [];
  const raised = rules.flatMap((rule) => {
    const held = rulesIn(entity).filter(
      ({ part }) =>
        part.texts('moduleRoles').some((role) => sameName(role, rule.role.text)) &&
        xpathKey(part.text('xPathConstraint')) === xpathKey(xpathText(rule.xpath)),
    );
    // A rule that other roles share must stay as it is.
    const own = held.find(({ part }) => part.texts('moduleRoles').length === 1);
    const into = own ?? held[0];
    const edits = into && raiseEdits(whatOf([rule]), held, into, rule, members);
    if (!edits || (edits.length > 0 && !own)) needNew.push(rule);
    return own && edits ? edits : [];
  });
  const added = [...groupBy(needNew, (rule) => JSON.stringify(constructorOf(rule))).values()].flatMap((alike) =>
    alike.slice(0, 1).map((rule) => {
      const value = {
        $Type: 'DomainModels$AccessRule',
        moduleRoles: alike.map(({ role }) => role.text),
        ...constructorOf(rule),
      };
      return add(whatOf(alike), `${entity.path}/accessRules`, value, rule.role.at);
    }),
  );
  return [...raised, ...added];
}

/** A rule that does not list a new member is an error in Studio Pro. */
function completionEdits(subject: string, entity: LocatedPart, added: readonly Member[]): StudioEdit[] {
  return rulesIn(entity).flatMap(({ part, path, index }) => {
    const listed = new Set(part.parts('memberAccesses').map(memberOf));
    const right = rightNamed(part.text('defaultMemberAccessRights'));
    return added
      .filter((member) => !listed.has(nameOf(member)))
      .map((member) =>
        add(
          `${member.name} in access rule ${index + 1} of ${subject}`,
          `${path}/memberAccesses`,
          memberAccess(member, right),
        ),
      );
  });
}

/** Plans a changed entity's grants, and adds its new members to its own rules and those of its specializations. */
export function ruleTasks(change: StudioChange, holder: Entity, { before, after, need }: PlanContext): Task[] {
  const family = after.family(holder).filter(({ name }) => sameName(moduleName(name.text), change.document.name));
  return family.flatMap((entity): Task[] => {
    const [subject, members] = [entity.name.text, membersOf(after, entity)];
    const earlier = before.model.byId(entity.id);
    const held = earlier?.kind === 'entity' ? earlier : undefined;
    const isOwn = entity.id === change.element.id;
    const granted = entity.rules.filter(
      (rule) =>
        isOwn &&
        exceeds(
          rule,
          held?.rules.find((one) => sameRule(one, rule)),
          members,
        ),
    );
    for (const { role, check } of isOwn ? entity.rules : []) if (check) need('write-checks', role.at, subject);
    for (const { role } of granted.filter(({ check }) => !check)) need('access-rules', role.at, subject);
    const known = new Set(held && membersOf(before, held).map(({ id }) => id));
    const added = members.filter(
      ({ id, kind, declaredIn }) => !known.has(id) && (kind === 'attribute' ? declaredIn.id : id) === change.element.id,
    );
    const next = (live: Part | undefined): StudioEdit[] => {
      const found = findNamed(rootOf(live), 'entities', bareName(subject));
      return found
        ? firstOf(
            () => completionEdits(subject, found, added),
            () => grantEdits(subject, found, granted, members),
          )
        : [];
    };
    return granted.length > 0 || added.length > 0
      ? [{ change, stage: 'rules', rank: isOwn ? 1 : 0, entities: [bareName(subject)], next }]
      : [];
  });
}
