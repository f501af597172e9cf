import { hash, randomBytes } from 'node:crypto';
import { assertDefined, invalidArgument, ModelwrightError } from '../common/errors.js';
import { LIMITS, overLimit } from '../common/limits.js';
import { didYouMean } from '../common/near-name.js';
import { DEFAULT_SCOPES, SCOPES, type Scope } from '../common/scopes.js';
import { quote } from '../common/text.js';
import type { PagedList, Session } from '../records/index.js';
import { isKnownUser, notManaged, rankOf, tableList, type User } from '../records/index.js';
import { queryNumber } from '../storage/database.js';
import { FALSE, or, raw, type Sql, sql, TRUE } from '../storage/sql.js';
import { findUserByIdentity, type Identity } from './identities.js';
import { type KeySummary, readKeys, revokeWhere, withDescendants, withMakers } from './key-state.js';
import { findUser, requireUser } from './users.js';

const KEY_START = 'mwk_';
const KEY_BYTES = 32;
/** Enough to tell keys apart in a list, and far too little to guess the rest from. */
const SHOWN_CHARACTERS = 12;

/** A key is 256 random bits, so a fast hash without salt is enough, and lets it be looked up. */
export const hashOf = (key: string): string => hash('sha256', key);
export interface NewKey {
  readonly user: string;
  readonly name?: string;
  readonly scopes?: readonly string[];
  /** An ISO date or time, or a duration such as `90d`. */
  readonly expires?: string;
}

/** What bounds a new key: the key or the token that it is made with. */
interface Source extends Partial<Identity> {
  readonly keyId?: string;
  readonly expiresAt: string | null;
}

function readScope(name: string): Scope {
  const scope = SCOPES.find((known) => known === name);
  if (scope) return scope;
  throw invalidArgument(
    `There is no scope ${quote(name)}.${didYouMean(name, SCOPES)} The scopes: ${SCOPES.join(', ')}.`,
  );
}

export function readExpiry(text: string, { now, calendar }: Session): string {
  const expiry = calendar.parseOrDistance(text, now, 'future');
  if (!expiry) {
    throw invalidArgument(
      `An expiry is a date such as 2030-01-31 or a duration such as 90d or 12h, not ${quote(text)}.`,
    );
  }
  if (expiry <= now) throw invalidArgument(`The expiry ${expiry.toISOString()} is not in the future.`);
  return expiry.toISOString();
}

/** A caller knows its own key and those that descend from it, and with the admin scope those of the users it knows. */
function isInReach(session: Session, isOneKey = false): Sql {
  const { caller, permissions } = session;
  if (caller.kind === 'owner') return TRUE;
  if (caller.kind !== 'user') return FALSE;
  const { keyId } = caller;
  // A key has few makers, but any number of descendants.
  const descends = (from: string): Sql =>
    isOneKey ? sql`${from} IN (${withMakers(raw('k.id'))})` : sql`k.id IN (${withDescendants(sql`id = ${from}`)})`;
  const own = keyId ? descends(keyId) : FALSE;
  return or([own, permissions.isAdmin ? isKnownUser(session, raw('k.user_id')) : FALSE]);
}

export const listKeys = (session: Session): Promise<KeySummary[]> => readKeys(session, isInReach(session));

export const keyList = (session: Session): PagedList<KeySummary> =>
  tableList(session, {
    name: 'keys',
    from: raw('sys_keys k'),
    id: raw('k.id'),
    where: isInReach(session),
    order: [
      { sql: raw('k.created_at'), type: 'instant', descending: false },
      { sql: raw('k.id'), type: 'text', descending: false },
    ],
    keysOf: ({ createdAt, id }) => [createdAt, id],
    load: (where) => readKeys(session, where),
  });

/** Finds a key by its id, by the prefix that lists show, or by the key itself, as someone who found it would. */
async function requireKey(session: Session, reference: string): Promise<KeySummary> {
  const text = reference.replaceAll('\0', ' ');
  const [key, twin] = await readKeys(
    session,
    sql`(k.id = ${text} OR k.prefix = ${text} OR k.hash = ${hashOf(text)}) AND ${isInReach(session, true)}`,
  );
  if (twin) throw invalidArgument('Several keys have this prefix. Use the id.');
  if (key) return key;
  throw new ModelwrightError('NOT_FOUND', 'There is no such key.', {
    hint: 'See them with list_keys, or: modelwright key list',
  });
}

const forbidden = (message: string): ModelwrightError => new ModelwrightError('FORBIDDEN', message);

const isCaller = ({ caller }: Session, user: User): boolean => caller.kind === 'user' && caller.userId === user.id;

function refuseIfOutranked(session: Session, user: User): void {
  if (isCaller(session, user) || rankOf(session).managesHolderOf(user.roleIds)) return;
  throw notManaged(`The user ${quote(user.name)} has rights that you lack, in a role that your roles do not manage.`);
}

function scopesFor({ caller }: Session, asked: readonly string[] | undefined): Scope[] {
  const scopes = [...new Set(asked?.map(readScope) ?? DEFAULT_SCOPES.filter((one) => caller.scopes.includes(one)))];
  if (scopes.length === 0) throw invalidArgument('A key needs at least one scope.');
  if (caller.kind === 'owner') return scopes;
  if (scopes.includes('model:write'))
    throw forbidden('model:write can grant itself anything, so only the local owner issues it.');
  const lacking = scopes.filter((scope) => !caller.scopes.includes(scope));
  if (lacking.length > 0) throw forbidden(`A key cannot give a scope that it lacks itself: ${lacking.join(', ')}.`);
  return scopes;
}

function expiryFor(session: Session, asked: string | undefined, latest: string | null): string | null {
  const expiry = asked === undefined ? latest : readExpiry(asked, session);
  if (latest === null || expiry === null || expiry <= latest) return expiry;
  throw forbidden(`A key cannot outlive the key or token that makes it, which expires at ${latest}.`);
}

export const keyWithId = async (session: Session, id: string): Promise<KeySummary> =>
  assertDefined((await readKeys(session, sql`k.id = ${id}`))[0], 'a key');

/** What a new key is made with. Read in this transaction, so that a revocation or an unlink cannot miss the new key. */
async function sourceOf(session: Session): Promise<Source> {
  const { caller, permissions, tx } = session;
  if (caller.kind === 'owner') return { expiresAt: null };
  if (caller.kind === 'user' && caller.token) {
    if (!permissions.isAdmin) throw forbidden('Making a key with a token needs the admin scope.');
    const linked = await findUserByIdentity(session, caller.token);
    if (linked?.id !== caller.userId) throw forbidden("Your token's subject is no longer linked to you.");
    return caller.token;
  }
  if (caller.kind === 'user' && caller.grantId)
    throw forbidden('A connected agent cannot make keys, which would outlast its access.');
  if (caller.kind !== 'user' || !caller.keyId) throw forbidden('A key is made by the owner, or with a key or a token.');
  const maker = await keyWithId(session, caller.keyId);
  if (maker.status !== 'active') throw forbidden(`Your key is ${maker.status}.`);
  // Each call with a key looks at all its makers.
  const chain = await queryNumber(tx, sql`SELECT count(id) FROM (${withMakers(sql`${maker.id}`)}) chain`);
  if (chain >= LIMITS.keyChain)
    throw overLimit('The chain of keys is too long', LIMITS.keyChain, 'Make the key with an earlier one.');
  return { keyId: maker.id, expiresAt: maker.expiresAt };
}

/** Without the admin scope, a caller makes keys only for itself, and only so many. */
async function holderOf(session: Session, name: string): Promise<User> {
  const { caller, permissions, tx, schema, now } = session;
  if (caller.kind === 'owner' || permissions.isAdmin)
    return requireUser(tx, schema, name, isKnownUser(session, raw('u.id')));
  const user = await findUser(tx, schema, name);
  if (!user || !isCaller(session, user)) throw forbidden('A key for another user needs the admin scope.');
  const { param } = tx.dialect;
  const held = await queryNumber(
    tx,
    sql`SELECT count(*) FROM sys_keys WHERE user_id = ${param('long', user.id)}
    AND revoked_at IS NULL AND dropped_with IS NULL AND (expires_at IS NULL OR expires_at > ${param('instant', now.toISOString())})`,
  );
  if (held >= LIMITS.keysPerUser) throw overLimit('The user has too many keys', LIMITS.keysPerUser, 'Revoke some.');
  return user;
}

/** The only time that the key itself is known: just its hash is stored. */
export async function createKey(session: Session, request: NewKey): Promise<{ key: string } & KeySummary> {
  const { tx, caller, now } = session;
  const { param } = tx.dialect;
  const scopes = scopesFor(session, request.scopes);
  const source = await sourceOf(session);
  const expiresAt = expiryFor(session, request.expires, source.expiresAt);
  const user = await holderOf(session, request.user);
  refuseIfOutranked(session, user);
  if (!isCaller(session, user) && !rankOf(session).mayActAsHolderOf(user.roleIds))
    throw notManaged(`A key for ${quote(user.name)} would open that user's own records to you.`);
  if (!user.enabled)
    throw invalidArgument(`The user ${quote(user.name)} is blocked or inactive, so the key would not work.`);
  const key = KEY_START + randomBytes(KEY_BYTES).toString('base64url');
  const id = `key_${randomBytes(6).toString('hex')}`;
  const madeBy = caller.kind === 'owner' && caller.byToken ? 'MODELWRIGHT_TOKEN' : caller.name;
  await tx.execute(sql`INSERT INTO sys_keys
      (hash, id, name, prefix, user_id, scopes, created_at, created_by, expires_at, parent_id, issuer, subject)
    VALUES (${hashOf(key)}, ${id}, ${request.name ?? null}, ${key.slice(0, SHOWN_CHARACTERS)}, ${param('long', user.id)},
      ${scopes.join(' ')}, ${param('instant', now.toISOString())}, ${madeBy}, ${param('instant', expiresAt)},
      ${source.keyId ?? null}, ${source.issuer ?? null}, ${source.subject ?? null})`);
  return { key, ...(await keyWithId(session, id)) };
}

export async function revokeKey(session: Session, reference: string): Promise<KeySummary> {
  const key = await requireKey(session, reference);
  const user = key.user === null ? undefined : await findUser(session.tx, session.schema, key.user);
  if (user) refuseIfOutranked(session, user);
  await revokeWhere(session, sql`id = ${key.id}`);
  return { ...key, status: 'revoked' };
}
