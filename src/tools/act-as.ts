// `as: USER`, by which the local owner tries the application with a user's rights.

import { ModelwrightError } from '../common/errors.js';
import { without } from '../common/json.js';
import { isObject, quote } from '../common/text.js';
import type { Caller } from '../core/index.js';
import type { CallContext } from './context.js';
import type { Tool } from './tool.js';

export const AS_ARGUMENT = 'as';

export const takesAs = ({ toolset }: Pick<Tool, 'toolset'>): boolean => toolset === 'data';

export const mayActAs = (caller: Caller): boolean => caller.kind === 'owner' && !caller.byToken;

export const hasAs = (tool: Tool, given: unknown): given is Record<string, unknown> =>
  isObject(given) && AS_ARGUMENT in given && takesAs(tool);

/** The call as that user would make it, with no scope that the owner's call lacks. */
export async function actAs(given: Record<string, unknown>, context: CallContext): Promise<[unknown, CallContext]> {
  const [{ [AS_ARGUMENT]: name }, { caller: owner, runtime }] = [given, context];
  const args = without(given, AS_ARGUMENT);
  if (name === undefined) return [args, context];
  if (!mayActAs(owner)) throw new ModelwrightError('FORBIDDEN', 'Only the local owner can act as another user.');
  // Not even null passes: a name that was looked up in vain must not give the owner's rights.
  if (typeof name !== 'string')
    throw new ModelwrightError('INVALID_ARGUMENT', `as must be a user's name, not ${quote(name)}.`, {
      hint: 'To act as the owner, leave it out.',
    });
  const user = await runtime.impersonate(name).catch((error: unknown) => {
    if (!(error instanceof ModelwrightError) || error.code !== 'NOT_FOUND') throw error;
    const hint = "as takes a user's name. To make one with a role, apply: create demo user 'ann' (UserRole);";
    throw new ModelwrightError(error.code, error.message, { hint });
  });
  const scopes = user.scopes.filter((scope) => owner.scopes.includes(scope));
  const caller = { ...user, scopes, client: owner.client, callTimeZone: owner.callTimeZone, actingOwner: owner.name };
  // A file's address would carry the owner's rights.
  return [args, { ...context, caller, fileAddress: undefined }];
}
