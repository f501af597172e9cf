export const SECRET_LIMITS = { characters: 1024 * 1024, perDocument: 1000 } as const;
