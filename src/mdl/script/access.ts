import { sameName } from '../../common/text.js';
import {
  type AccessRule,
  type EntityDefinition,
  NONE,
  READ,
  type Right,
  type Rights,
  WRITE,
} from '../model/elements.js';
import { addRights, grantsAnything, grantsAtLeast, NO_RIGHTS, withCeiling } from '../model/rules.js';
import { printCheck, printRights } from '../print/print-rules.js';
import { printXPath } from '../print/print-xpath.js';
import { bareKey } from '../problems.js';
import type { LocatedText } from '../source.js';
import type { AccessChangeStatement, RightList } from '../syntax/statements.js';

const entries = (names: readonly LocatedText[], right: Right): [string, { name: LocatedText; right: Right }][] =>
  names.map((name) => [bareKey(name.text), { name, right }]);

function granted({ read, write, ...flags }: RightList): Rights {
  const listed = new Map([...entries(read.members, READ), ...entries(write.members, WRITE)]);
  const starred: Rights = { ...NO_RIGHTS, others: write.all ? WRITE : read.all ? READ : NONE };
  return addRights(starred, { ...flags, others: NONE, members: listed });
}

function ceiling({ read, write }: RightList): Rights {
  const others = read.all ? NONE : write.all ? READ : WRITE;
  const members = new Map(read.all ? [] : [...entries(write.members, READ), ...entries(read.members, NONE)]);
  return { ...NO_RIGHTS, others, members };
}

/** Whether a revoke applies to a rule: the rule has one of its roles, and the XPath and check that it names. */
function isRevokedBy(statement: AccessChangeStatement, rule: AccessRule): boolean {
  const { roles, xpath, check } = statement;
  return (
    roles.some(({ text }) => sameName(text, rule.role.text)) &&
    (!xpath || printXPath(xpath) === printXPath(rule.xpath)) &&
    (!check || printCheck(statement) === printCheck(rule))
  );
}

const grantsWriting = (rights: Rights): boolean => rights.create || grantsAtLeast(rights, WRITE);

/**
 * Removes from an earlier rule the writes that a grant restates with another check. Otherwise no script could narrow a
 * check.
 */
function restated(earlier: AccessRule, merged: AccessRule, { create, write }: RightList): AccessRule[] {
  const taken = ceiling({ create, delete: false, read: { all: false, members: [] }, write });
  const left = { ...earlier, ...withCeiling(earlier, { create, delete: false }, taken) };
  const addsNothing = JSON.stringify(printRights(addRights(merged, left))) === JSON.stringify(printRights(merged));
  return grantsWriting(earlier) && !grantsWriting(left) && addsNothing ? [] : [left];
}

type Test = (rule: AccessRule) => boolean;

function grant(
  rules: readonly AccessRule[],
  statement: AccessChangeStatement,
  meansSame?: Test,
): readonly AccessRule[] {
  const { roles, rights, xpath, check } = statement;
  const hasSameText: Test = (rule) => printXPath(rule.xpath) === printXPath(xpath);
  const hasSameCheck: Test = (rule) => printCheck(rule) === printCheck(statement);
  return roles.reduce((all, role) => {
    const own = all.filter((rule) => sameName(rule.role.text, role.text));
    const held = own.find((rule) => hasSameText(rule) && hasSameCheck(rule));
    const merged = { role, xpath, check, ...addRights(held ?? NO_RIGHTS, granted(rights)) };
    // Within one script, checks add up like the rules themselves.
    const earlier = own.filter((rule) => rule.role.at.source !== role.at.source && !hasSameCheck(rule));
    const replaced = earlier.filter((rule) => hasSameText(rule) || meansSame?.(rule));
    const others = all.filter((rule) => rule !== held);
    return [...others.flatMap((rule) => (replaced.includes(rule) ? restated(rule, merged, rights) : rule)), merged];
  }, rules);
}

function revoke(rules: readonly AccessRule[], statement: AccessChangeStatement): AccessRule[] {
  const { rights } = statement;
  return rules.map((rule) =>
    isRevokedBy(statement, rule) ? { ...rule, ...withCeiling(rule, rights, ceiling(rights)) } : rule,
  );
}

/**
 * Applies a grant or a revoke. A grant merges into the rule with the same role, XPath and check, or else makes a new
 * rule. `meansSame` recognises rules whose XPath is the same in another spelling.
 */
export function applyAccess<E extends EntityDefinition>(
  entity: E,
  statement: AccessChangeStatement,
  meansSame?: Test,
): E {
  const rules =
    statement.kind === 'grant' ? grant(entity.rules, statement, meansSame) : revoke(entity.rules, statement);
  return { ...entity, rules: rules.filter(grantsAnything) };
}

export function withoutRightsTo<E extends EntityDefinition>(entity: E, memberName: string): E {
  const key = bareKey(memberName);
  const rules = entity.rules.map((rule) => ({
    ...rule,
    members: new Map([...rule.members].filter(([other]) => other !== key)),
  }));
  return { ...entity, rules: rules.filter(grantsAnything) };
}
