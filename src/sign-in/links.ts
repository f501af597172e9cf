import { ModelwrightError } from '../common/errors.js';
import { overLimit } from '../common/limits.js';
import { DEFAULT_SCOPES } from '../common/scopes.js';
import { quote } from '../common/text.js';
import { userIdOf } from '../core/index.js';
import { delegable, hashOf, keyWithId, readExpiry, requireUser } from '../identity/index.js';
import { isKnownUser, notManaged, readUsersById, type Session, type User } from '../records/index.js';
import { optionalText } from '../storage/database.js';
import { raw, sql } from '../storage/sql.js';
import { long, userWhoMaySignIn } from './accounts.js';
import { SIGN_IN_LIMITS } from './limits.js';
import { newSecret } from './secrets.js';

// A link's secret follows the #, which browsers send to no server. So it is in no log and no Referer header.

export const PASSWORD_PATH = '/password';
export const OWNER_PATH = '/owner';

export interface NewPasswordLink {
  readonly user: string;
  /** An ISO date or time, or a duration such as `12h`. */
  readonly expires?: string;
  /** For a user who has lost both the phone and the recovery codes. */
  readonly removeSecondFactor?: boolean;
}

interface Link {
  /** Null for the owner's. */
  readonly userId: string | null;
  /** The user who made it, and with which key. */
  readonly makerId: string | null;
  readonly keyId: string | null;
  readonly removesSecondFactor: boolean;
}

/** A password link that has passed its checks, and has no secret yet. */
export interface PlannedLink extends Link {
  readonly userId: string;
  readonly expiresAt: number;
  /** Anyone can ask for one at the sign-in page, so it ends no other link. */
  readonly isRequested?: boolean;
}

const forbidden = (message: string): ModelwrightError => new ModelwrightError('FORBIDDEN', message);

async function storeLink(session: Session, link: Link, expiresAt: number, endsOthers = true): Promise<string> {
  const [{ tx }, secret, user] = [session, `mwl_${newSecret()}`, long(session, link.userId)];
  const ended = endsOthers ? user : long(session, null);
  await tx.execute(
    sql`DELETE FROM sys_sign_in_links WHERE user_id = ${ended} OR expires_at <= ${long(session, Date.now())}`,
  );
  await tx.execute(sql`INSERT INTO sys_sign_in_links (hash, user_id, maker_id, key_id, removes_second_factor, expires_at)
    VALUES (${hashOf(secret)}, ${user}, ${long(session, link.makerId)}, ${link.keyId},
      ${tx.dialect.param('boolean', link.removesSecondFactor)}, ${long(session, expiresAt)})`);
  return secret;
}

async function findLink(session: Session, secret: string): Promise<Link | undefined> {
  const [row] = await session.tx.query(sql`SELECT user_id, maker_id, key_id, removes_second_factor
    FROM sys_sign_in_links WHERE hash = ${hashOf(secret)} AND expires_at > ${long(session, Date.now())}`);
  if (!row) return undefined;
  const [userId = null, makerId = null, keyId = null] = row.map(optionalText);
  return { userId, makerId, keyId, removesSecondFactor: session.tx.dialect.decode('boolean', row[3]) === true };
}

export async function deleteLink({ tx }: Session, secret: string): Promise<void> {
  await tx.execute(sql`DELETE FROM sys_sign_in_links WHERE hash = ${hashOf(secret)}`);
}

/** A link works only while its maker could make it again. */
export async function isSupported(session: Session, { makerId, keyId }: Link, user: User): Promise<boolean> {
  if (makerId === null) return true;
  const maker = (await readUsersById(session, [makerId])).get(makerId);
  if (!maker?.enabled || (keyId !== null && (await keyWithId(session, keyId)).status !== 'active')) return false;
  return (await delegable(session, maker, [user])).has(user.id);
}

/** The holder of a link can do all that its user can, so its maker must not be narrowed to less. */
function assertMayMakeLinks({ caller, permissions }: Session): void {
  if (permissions.isUnrestricted) return;
  if (caller.kind !== 'user' || !(caller.keyId ?? caller.sessionId))
    throw forbidden('A password link is made by the owner, or with a key.');
  const lacking = [...DEFAULT_SCOPES, 'admin' as const].filter((scope) => !caller.scopes.includes(scope));
  if (lacking.length > 0) throw forbidden(`A password link needs these scopes too: ${lacking.join(', ')}.`);
}

function lifetimeOf(session: Session, expires = `${SIGN_IN_LIMITS.linkHours}h`): number {
  const ms = Date.parse(readExpiry(expires, session)) - session.now.getTime();
  if (ms <= SIGN_IN_LIMITS.mostLinkHours * 3_600_000) return ms;
  throw overLimit('The link would last too many days', SIGN_IN_LIMITS.mostLinkHours / 24);
}

export async function planPasswordLink(
  session: Session,
  { user: name, expires, removeSecondFactor = false }: NewPasswordLink,
): Promise<{ user: User; link: PlannedLink }> {
  const { tx, schema, caller } = session;
  assertMayMakeLinks(session);
  const user = await requireUser(tx, schema, name, isKnownUser(session, raw('u.id')));
  const [makerId, keyId = null] = [userIdOf(caller), caller.kind === 'user' ? caller.keyId : null];
  if (makerId === user.id) throw forbidden('Change your own password at /account, or ask the owner for a link.');
  const link = { userId: user.id, makerId, keyId, removesSecondFactor: removeSecondFactor };
  if (!(await isSupported(session, link, user)))
    throw notManaged(`A link would let you act as ${quote(user.name)}, whose roles your roles do not manage.`);
  if (!(await userWhoMaySignIn(session, user.id))) {
    const reason = 'is blocked, inactive, anonymous or a web service user, and so cannot sign in';
    throw new ModelwrightError('INVALID_ARGUMENT', `The user ${quote(user.name)} ${reason}.`);
  }
  return { user, link: { ...link, expiresAt: Date.now() + lifetimeOf(session, expires) } };
}

const passwordUrl = (baseUrl: string, secret: string): string => `${baseUrl}${PASSWORD_PATH}#${secret}`;

/** Stores a link whose secret nobody gets, and returns its hash. It stands for one that is to be mailed, and ends as links do. */
export const reservePasswordLink = async (session: Session, link: PlannedLink): Promise<string> =>
  hashOf(await storeLink(session, link, link.expiresAt, !link.isRequested));

/** Returns the address of a new link, or undefined if the reserved one has ended. */
export async function issuePasswordLink(
  session: Session,
  baseUrl: string,
  link: PlannedLink,
  reservedHash: string,
): Promise<string | undefined> {
  const [reserved] = await session.tx.query(sql`SELECT 1 FROM sys_sign_in_links WHERE hash = ${reservedHash}`);
  return reserved && passwordUrl(baseUrl, await storeLink(session, link, link.expiresAt, false));
}

/** Makes a link at which a user chooses a password, once. It ends the user's earlier link. */
export async function createPasswordLink(
  session: Session,
  baseUrl: string,
  request: NewPasswordLink,
): Promise<{ user: string; url: string; expiresAt: string }> {
  const { user, link } = await planPasswordLink(session, request);
  const url = passwordUrl(baseUrl, await storeLink(session, link, link.expiresAt));
  return { user: user.name, url, expiresAt: new Date(link.expiresAt).toISOString() };
}

/** Undefined if the link is unknown, used or expired, or its maker has lost the right to it. */
export async function readPasswordLink(
  session: Session,
  secret: string,
): Promise<{ user: User; removesSecondFactor: boolean } | undefined> {
  const link = await findLink(session, secret);
  const user = link?.userId ? await userWhoMaySignIn(session, link.userId) : undefined;
  if (!link || !user || !(await isSupported(session, link, user))) return undefined;
  return { user, removesSecondFactor: link.removesSecondFactor };
}

/** Makes a link that signs a browser on this machine in as the owner, once. Only the owner's commands may call this. */
export async function createOwnerLink(session: Session, baseUrl: string): Promise<string> {
  const link = { userId: null, makerId: null, keyId: null, removesSecondFactor: false };
  return `${baseUrl}${OWNER_PATH}#${await storeLink(session, link, Date.now() + SIGN_IN_LIMITS.ownerLinkMs)}`;
}

export const isOwnerLink = async (session: Session, secret: string): Promise<boolean> =>
  (await findLink(session, secret))?.userId === null;
