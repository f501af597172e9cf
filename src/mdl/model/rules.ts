import { bareKey } from '../problems.js';
import { type AccessRule, NONE, READ, type Right, type Rights } from './elements.js';
import type { XPath } from './xpath.js';

export const NO_RIGHTS: Rights = { create: false, delete: false, others: NONE, members: new Map() };

export function rightTo(rights: Rights, memberName: string): Right {
  return rights.members.get(bareKey(memberName))?.right ?? rights.others;
}

function combineMembers(
  a: Rights,
  b: Rights,
  pick: (a: number, b: number) => number,
): Pick<Rights, 'others' | 'members'> {
  const combine = (x: Right, y: Right): Right => pick(x, y) as Right;
  const others = combine(a.others, b.others);
  const members = [...b.members, ...a.members]
    .map(([key, { name }]) => [key, { name, right: combine(rightTo(a, key), rightTo(b, key)) }] as const)
    .filter(([, { right }]) => right !== others);
  return { others, members: new Map(members) };
}

/** Grants add up: each member keeps the higher right. */
export function addRights(held: Rights, granted: Rights): Rights {
  return {
    create: held.create || granted.create,
    delete: held.delete || granted.delete,
    ...combineMembers(held, granted, Math.max),
  };
}

/** Applies a revoke as an upper limit per member: losing `write` leaves it readable, and losing `read` hides it. */
export function withCeiling(held: Rights, revoked: { create: boolean; delete: boolean }, ceiling: Rights): Rights {
  return {
    create: held.create && !revoked.create,
    delete: held.delete && !revoked.delete,
    ...combineMembers(held, ceiling, Math.min),
  };
}

export function grantsAtLeast(rights: Rights, right: Right): boolean {
  return rights.others >= right || [...rights.members.values()].some((member) => member.right >= right);
}

export const grantsAnything = (rights: Rights): boolean =>
  rights.create || rights.delete || grantsAtLeast(rights, READ);

type Conditions = Pick<AccessRule, 'xpath' | 'check'>;

/** Returns what a record must match after a write under the rule, or undefined if there is no condition. */
export const afterWrite = ({ xpath, check }: Conditions): XPath | undefined =>
  check === 'none' ? undefined : (check ?? xpath);

export const xpathsOf = ({ xpath, check }: Conditions): XPath[] =>
  [xpath, check].filter((one) => typeof one === 'object');
