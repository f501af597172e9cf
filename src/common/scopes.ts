export const SCOPES = ['data:read', 'data:write', 'actions:execute', 'model:read', 'model:write', 'admin'] as const;

/** What a key may be used for. Scopes only narrow what its user may do. */
export type Scope = (typeof SCOPES)[number];

export const DEFAULT_SCOPES: readonly Scope[] = ['data:read', 'data:write', 'actions:execute'];

/**
 * The scopes that an OAuth token can carry. A holder of `model:write` can grant itself anything, so only the owner
 * issues that scope.
 */
export const TOKEN_SCOPES: readonly Scope[] = SCOPES.filter((scope) => scope !== 'model:write');
