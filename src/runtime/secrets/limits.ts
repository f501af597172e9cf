export const SECRET_LIMITS = { characters: 1024 * 1024 } as const;
