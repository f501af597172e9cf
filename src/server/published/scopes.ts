import { ModelwrightError } from '../../common/errors.js';
import type { Scope } from '../../common/scopes.js';
import type { Caller } from '../../core/index.js';

export function requireScope({ scopes }: Caller, scope: Scope): void {
  if (!scopes.includes(scope)) throw new ModelwrightError('FORBIDDEN', `This needs the ${scope} scope.`);
}
