import { ModelwrightError } from '../../common/errors.js';
import type { Scope } from '../../common/scopes.js';
import type { Caller } from '../../core/index.js';

const NEEDED: readonly Scope[] = ['data:read', 'data:write', 'actions:execute', 'admin'];

/** A data step passes every rule, and its counts and errors tell of values. So it takes all that a key can have. */
export function requireStepRights({ scopes }: Caller): void {
  const missing = NEEDED.filter((scope) => !scopes.includes(scope));
  if (missing.length === 0) return;
  const message = `A data step reads and writes records past all access rules. To run one or take one back, this key lacks the scopes ${missing.join(', ')}.`;
  throw new ModelwrightError('FORBIDDEN', message, { hint: "Nothing was changed. Ask the workspace's owner." });
}
