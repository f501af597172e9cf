import { bareName, NONE, READ, type Right, WRITE } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import { clean, identifier, type MdlLine, type Refused } from './element-text.js';

export const RIGHT_NAMES = { [NONE]: 'None', [READ]: 'ReadOnly', [WRITE]: 'ReadWrite' } as const;

export const rightNamed = (name: string): Right => (name === 'ReadWrite' ? WRITE : name === 'ReadOnly' ? READ : NONE);

export const memberOf = (access: Part): string => access.text('attribute') || access.text('association');

/**
 * Writes a rule as grants. Mendix lists a right for every member. We use `*` only up to the lowest member's right,
 * because an exception would need a revoke, which would lower the role's other rules too.
 */
function ruleLines(
  entity: string,
  rule: Part,
  label: string,
  isMember: (name: string) => boolean,
  refused: Refused,
): MdlLine[] {
  const members = rule
    .parts('memberAccesses')
    .map((access) => ({ name: memberOf(access), right: rightNamed(access.text('accessRights')) }))
    .filter(({ name }) => name && isMember(name));
  const others = Math.min(rightNamed(rule.text('defaultMemberAccessRights')), ...members.map(({ right }) => right));
  const rights: MdlLine[] = [
    ...(rule.flag('allowCreate') ? [{ text: 'create' }] : []),
    ...(rule.flag('allowDelete') ? [{ text: 'delete' }] : []),
    ...(others === NONE ? [] : [{ text: others === WRITE ? 'read *, write *' : 'read *' }]),
    ...members
      .filter(({ name, right }) => right > others && !refused.has(`the rights to ${name}`))
      .map(({ name, right }) => ({
        text: `${right === WRITE ? 'write' : 'read'} (${identifier(bareName(name))})`,
        pieces: [`the rights to ${name}`],
      })),
  ];
  const roles = rule.texts('moduleRoles').filter((role) => !refused.has(`the rights of ${role}`));
  if (rights.length === 0 || roles.length === 0 || refused.has(label)) return [];
  const xpath = clean(rule.text('xPathConstraint')).trim();
  return [
    ...rights.map((right, index) => ({ ...right, text: `${index === 0 ? 'grant' : ','} ${right.text}` })),
    { text: `on entity ${identifier(entity)}` },
    ...roles.map((role, index) => ({
      text: `${index === 0 ? 'to' : ','} ${identifier(role)}`,
      pieces: [`the rights of ${role}`],
    })),
    { text: `${xpath && `where ${xpath}`};` },
  ].map(({ text, pieces = [] }: MdlLine) => ({ text, pieces: [...pieces, label] }));
}

/** Writes an entity's rules. A rule that MDL refuses is left out entirely, which can only reduce access. */
export function accessLines(
  name: string,
  entity: Part,
  isMember: (name: string) => boolean,
  refused: Refused,
): MdlLine[] {
  return entity.parts('accessRules').flatMap((rule, index) => {
    const label = `access rule ${index + 1} (${rule.texts('moduleRoles').join(', ')})`;
    return ruleLines(name, rule, label, isMember, refused);
  });
}
