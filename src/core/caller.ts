import { userInfo } from 'node:os';
import { extend } from '../common/collections.js';
import { ModelwrightError } from '../common/errors.js';
import { InvalidValue } from '../common/scalar.js';
import { DEFAULT_SCOPES, SCOPES, type Scope } from '../common/scopes.js';
import { readTimeZone } from '../common/time-zones.js';
import { JOBS_ACCOUNT } from '../storage/job-tables.js';
import type { BeginOptions, TransactionMode } from '../storage/transaction.js';
import type { Author } from '../workspace/changes.js';

interface CallerBase {
  readonly name: string;
  readonly scopes: readonly Scope[];
  /** The program that carried the call, as it names itself. */
  readonly client?: string;
  /** Set for a person in a browser. It is no secret. A guest's stands for the browser. */
  readonly sessionId?: string;
  /** The tool that is being called, for the audit trail. */
  readonly tool?: string;
  /** Set while a job runs as this caller. */
  readonly isJob?: boolean;
  /** The zone that this call asked for. It comes before the user's. */
  readonly callTimeZone?: string;
  /** Aborted when nobody waits for the call any more. It has a cost, so only work that waits or runs long asks for it. */
  readonly signal?: () => AbortSignal;
}

export interface UserCaller extends CallerBase {
  readonly kind: 'user';
  readonly userId: string;
  /** The ids of its user roles in the model. */
  readonly roleIds: readonly string[];
  readonly keyId?: string;
  /** Set for an agent that its user has connected through our own OAuth. */
  readonly grantId?: string;
  /** That agent's name, as the user saw it. It comes before `client`, which any request can claim. */
  readonly clientName?: string;
  /** The name of the local owner, who makes this call as the user. */
  readonly actingOwner?: string;
  /** The user's own zone, as `readTimeZone` returns it. */
  readonly timeZone?: string;
  /** The user's own language, as a code such as `en_US`. */
  readonly language?: string;
  /** What is known of the OAuth token that it came with. */
  readonly token?: { readonly issuer: string; readonly subject: string; readonly expiresAt: string };
}

/** The person who holds the workspace. No rule limits the owner. */
interface OwnerCaller extends CallerBase {
  readonly kind: 'owner';
  readonly byToken?: boolean;
}

/** The application itself, for work that nobody asked for. It passes rules as the owner does. */
interface SystemCaller extends CallerBase {
  readonly kind: 'system';
}

/** Someone who has not signed in. A guest has the model's guest role, if it names one. */
interface GuestCaller extends CallerBase {
  readonly kind: 'guest';
  /** The network address that it comes from. A guest can have any number of browsers, but not of these. */
  readonly address?: string;
}

/** Test for the kinds that are allowed, never for those that are not, so that a new kind starts with no rights. */
export type Caller = OwnerCaller | SystemCaller | UserCaller | GuestCaller;

export const SYSTEM: Caller = { kind: 'system', name: '(system)', scopes: SCOPES };
export const GUEST: GuestCaller = { kind: 'guest', name: '(guest)', scopes: DEFAULT_SCOPES };

/** The caller of a call that may name its own zone. */
export function inTimeZone(caller: Caller, name: string | undefined): Caller {
  if (name === undefined) return caller;
  const callTimeZone = readTimeZone(name);
  if (callTimeZone instanceof InvalidValue)
    throw new ModelwrightError('INVALID_ARGUMENT', callTimeZone.about('timezone'));
  return extend(caller, { callTimeZone });
}

export const userIdOf = (caller: Caller): string | null => (caller.kind === 'user' ? caller.userId : null);

/** Whose share of the server a call uses. All keys of a user have one share, and so do all guests. */
export const accountOf = (caller: Caller): string => (caller.kind === 'user' ? caller.userId : caller.kind);

export const onBehalfOf = (
  caller: Caller,
  mode: TransactionMode,
  overtime?: BeginOptions['overtime'],
): BeginOptions => ({
  mode,
  user: caller.isJob ? JOBS_ACCOUNT : accountOf(caller),
  signal: caller.signal,
  overtime,
});

function osUserName(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export function localOwner(client?: string): Caller {
  return { kind: 'owner', name: osUserName(), scopes: SCOPES, client };
}

export function authorOf(caller: Caller): Author {
  const { name, client } = caller;
  if (caller.kind !== 'user') return { name, client };
  // It stands in the place of a key, which no client can choose for itself.
  const keyId = caller.actingOwner === undefined ? (caller.keyId ?? caller.grantId) : `owner:${caller.actingOwner}`;
  return { name, client: caller.clientName ?? client, userId: caller.userId, keyId };
}
