import { ModelwrightError } from '../../common/errors.js';
import { quote } from '../../common/text.js';
import { sortKeySql } from '../../core/index.js';
import { delegable, findUserById } from '../../identity/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Session, User } from '../../records/index.js';
import { sql } from '../../storage/sql.js';
import { long } from '../accounts.js';
import { managesUsers } from '../sessions.js';
import { addressMembers, OWNER, UNKNOWN, writersOf } from './address-writers.js';
import { foldAddress } from './claims.js';

interface Match {
  readonly user: User;
  readonly member: Member;
  readonly value: string;
}

async function matchesOf(session: Session, address: string): Promise<Match[]> {
  const { tx, schema } = session;
  const key = tx.dialect.textOrder.key(tx.dialect.param('text', address));
  const matches: Match[] = [];
  for (const member of addressMembers(session)) {
    const column = sql`u.${schema.column(member)}`;
    const similar = await tx.query(sql`SELECT u.id, ${column} FROM ${schema.table(member.declaredIn)} u
      WHERE ${sortKeySql(session, member, 'u', column)} = ${key}`);
    for (const [id, value] of similar) {
      const user = foldAddress(String(value)) === foldAddress(address) && (await findUserById(tx, schema, String(id)));
      if (user) matches.push({ user, member, value: String(value) });
    }
  }
  return matches;
}

/**
 * Whoever writes an address decides who gets the account. So it counts only if the owner wrote it, or an administrator who may
 * act as a holder of these roles. It plays no part which rule or microflow allowed the write.
 */
async function hasTrustedWriter(session: Session, { user, member, value }: Match, roleIds: string[]): Promise<boolean> {
  const [writerId = UNKNOWN] = await writersOf(session, member, [{ userId: user.id, value }]);
  if (writerId === OWNER || writerId === UNKNOWN) return writerId === OWNER;
  const writer = await findUserById(session.tx, session.schema, writerId);
  if (!writer?.enabled || writer.id === user.id || !managesUsers(session, writer)) return false;
  return (await delegable(session, writer, [{ ...user, roleIds }])).has(user.id);
}

/** Whoever wrote it. */
export const usersWithAddress = async (session: Session, address: string): Promise<User[]> => [
  ...new Map((await matchesOf(session, address)).map(({ user }) => [user.id, user])).values(),
];

/** The user's addresses that count, an `Email` before the `Name`. */
export async function trustedAddressesOf(session: Session, user: User): Promise<string[]> {
  const { tx, schema } = session;
  const trusted: string[] = [];
  for (const member of addressMembers(session).toReversed()) {
    const [[value] = []] = await tx.query(
      sql`SELECT ${schema.column(member)} FROM ${schema.table(member.declaredIn)} WHERE id = ${long(session, user.id)}`,
    );
    if (typeof value !== 'string' || !value.includes('@')) continue;
    if (await hasTrustedWriter(session, { user, member, value }, [...user.roleIds])) trusted.push(value.trim());
  }
  return trusted;
}

/** Undefined if no user has the address. Throws if it is in doubt whose it is. `rolesOf` gives a user's roles once linked. */
export async function ownerOfAddress(
  session: Session,
  address: string,
  rolesOf: (user: User) => string[],
): Promise<User | undefined> {
  const matches = await matchesOf(session, address);
  const owners = new Map<string, User>();
  for (const match of matches)
    if (await hasTrustedWriter(session, match, [...match.user.roleIds, ...rolesOf(match.user)]))
      owners.set(match.user.id, match.user);
  if (matches.length === 0 || owners.size === 1) return [...owners.values()][0];
  const message =
    owners.size > 1
      ? `Several users have the address ${address}.`
      : `A user has the address ${address}, but no administrator is known to have entered it.`;
  const names = new Set(matches.map(({ user }) => quote(user.name)));
  throw new ModelwrightError('FORBIDDEN', message, { hint: `It is in the record of ${[...names].join(', ')}.` });
}
