import { groupBy } from '../../common/collections.js';
import { compareText } from '../../common/text.js';
import { type AccessRule, type Entity, NONE, READ, type Right, type Rights, WRITE } from '../model/elements.js';
import { printXPath } from './print-xpath.js';

function listed(verb: string, { members }: Rights, right: Right): string[] {
  const names = [...members.values()].filter((member) => member.right === right).map(({ name }) => name.text);
  return names.length > 0 ? [`${verb} (${names.sort(compareText).join(', ')})`] : [];
}

/** What to grant, then what to revoke again: MDL has no other way to except a member from `*`. */
export function printRights(rights: Rights): { granted: string; excepted: string } {
  const { others } = rights;
  const granted = [
    ...(rights.create ? ['create'] : []),
    ...(rights.delete ? ['delete'] : []),
    ...(others >= READ ? ['read *'] : listed('read', rights, READ)),
    ...(others >= WRITE ? ['write *'] : listed('write', rights, WRITE)),
  ];
  const excepted = [
    ...(others >= READ ? listed('read', rights, NONE) : []),
    ...(others >= WRITE ? listed('write', rights, READ) : []),
  ];
  return { granted: granted.join(', '), excepted: excepted.join(', ') };
}

type Conditions = Pick<AccessRule, 'xpath' | 'check'>;

export const printCheck = ({ check }: Conditions): string => (check === 'none' ? check : printXPath(check));

/** The `where` and `with check` clauses, each after a space. */
export const printConditions = (rule: Conditions): string =>
  (rule.xpath ? ` where ${printXPath(rule.xpath)}` : '') + (rule.check ? ` with check ${printCheck(rule)}` : '');

/**
 * Sorts rules without an XPath or a check first. Their revoke also lowers the role's other rules, which the later
 * grants then restore.
 */
export function sortedRules({ rules }: Entity): AccessRule[] {
  return rules
    .map((rule) => ({ rule, xpath: printXPath(rule.xpath), check: printCheck(rule) }))
    .sort(
      (a, b) =>
        compareText(a.xpath, b.xpath) ||
        compareText(a.check, b.check) ||
        compareText(a.rule.role.text, b.rule.role.text),
    )
    .map(({ rule }) => rule);
}

export function printRules(entity: Entity): string[] {
  const printed = sortedRules(entity).map((rule) => ({
    role: rule.role.text,
    where: printConditions(rule),
    ...printRights(rule),
  }));
  const alike = groupBy(printed, ({ granted, excepted, where }) => [granted, excepted, where].join('\n'));
  return [...alike.values()].flatMap((group) => {
    const roles = group.map(({ role }) => role).join(', ');
    return group
      .slice(0, 1)
      .flatMap(({ granted, excepted, where }) => [
        `grant ${granted} on entity ${entity.name.text} to ${roles}${where};`,
        ...(excepted ? [`revoke ${excepted} on entity ${entity.name.text} from ${roles}${where};`] : []),
      ]);
  });
}
