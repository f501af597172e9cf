import { ModelwrightError } from '../common/errors.js';
import type { Scope } from '../common/scopes.js';
import { quote } from '../common/text.js';
import { type Caller, GUEST, SYSTEM } from '../core/index.js';
import { findUserById, keyWithId } from '../identity/index.js';
import { callerOf, type Session } from '../records/index.js';
import { sql } from '../storage/sql.js';
import { failForGood } from './job.js';

/** Who a job runs as. It has no roles, because those of the moment count. */
interface StoredCaller {
  readonly kind: Caller['kind'];
  readonly name: string;
  readonly scopes: readonly Scope[];
  readonly client?: string;
  readonly callTimeZone?: string;
  readonly userId?: string;
  readonly keyId?: string;
  readonly grantId?: string;
  readonly clientName?: string;
  readonly actingOwner?: string;
}

const STORED = [
  ...['kind', 'name', 'scopes', 'client', 'callTimeZone'],
  ...['userId', 'keyId', 'grantId', 'clientName', 'actingOwner'],
];

export const storeCaller = (caller: Caller): string => JSON.stringify(caller, STORED);

export const readCaller = (text: string | undefined): StoredCaller =>
  text === undefined ? SYSTEM : (JSON.parse(text) as StoredCaller);

/** A key that has only expired still counts, as the work was accepted in its time. */
async function hasLostAccess(session: Session, { keyId, grantId }: StoredCaller): Promise<boolean> {
  if (grantId !== undefined)
    return (await session.tx.query(sql`SELECT 1 FROM sys_grants WHERE id = ${grantId}`)).length === 0;
  if (keyId === undefined) return false;
  if ((await session.tx.query(sql`SELECT 1 FROM sys_keys WHERE id = ${keyId}`)).length === 0) return true;
  return !['active', 'expired'].includes((await keyWithId(session, keyId)).status);
}

/** The caller with its present rights. The session must be the system's. */
export async function restoreCaller(session: Session, text: string | undefined): Promise<Caller> {
  const stored = readCaller(text);
  const { kind, name, userId = '', ...rest } = stored;
  if (kind === 'guest') return { ...GUEST, ...rest };
  if (kind !== 'user') return { kind, name, ...rest };
  const refuse = (why: string): Error =>
    failForGood(new ModelwrightError('UNAUTHENTICATED', `The user ${quote(name)}, who asked for this job, ${why}.`));
  const user = await findUserById(session.tx, session.schema, userId);
  if (!user?.enabled) throw refuse(user ? 'is blocked or inactive' : 'is gone');
  if (await hasLostAccess(session, stored)) throw refuse('did so with a key or an agent that has lost its access');
  return { ...callerOf(user, rest.scopes), ...rest };
}
