import { userInfo } from 'node:os';
import { SCOPES, type Scope } from '../common/scopes.js';
import type { Author } from '../workspace/changes.js';

interface CallerBase {
  readonly name: string;
  readonly scopes: readonly Scope[];
  /** The program that carried the call, as it names itself. */
  readonly client?: string;
  /** The tool that is being called, for the audit trail. */
  readonly tool?: string;
}

export interface UserCaller extends CallerBase {
  readonly kind: 'user';
  readonly userId: string;
  /** The ids of its user roles in the model. */
  readonly roleIds: readonly string[];
  readonly keyId?: string;
  /** What is known of the OAuth token that it came with. */
  readonly token?: { readonly issuer: string; readonly subject: string; readonly expiresAt: string };
}

/** The local owner, whom no rule limits, or a user of the application. */
export type Caller = (CallerBase & { readonly kind: 'owner'; readonly byToken?: boolean }) | UserCaller;

function systemUserName(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export function localOwner(client?: string): Caller {
  return { kind: 'owner', name: systemUserName(), scopes: SCOPES, client };
}

export function authorOf(caller: Caller): Author {
  const { name, client } = caller;
  return caller.kind === 'owner' ? { name, client } : { name, client, userId: caller.userId, keyId: caller.keyId };
}
