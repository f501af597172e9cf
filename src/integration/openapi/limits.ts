/** `docs/integration.md` gives the same figures to users. */
export const OPENAPI_LIMITS = {
  jsonCharacters: 16 * 2 ** 20,
  /** YAML takes far longer to parse. */
  yamlCharacters: 2 * 2 ** 20,
  /** How often the aliases of one YAML anchor may repeat it, nested ones multiplied. */
  aliases: 2000,
  operations: 2000,
  /** In all operations together. */
  parameters: 20_000,
} as const;
