/** `docs/integration.md` gives the same figures to users. */
export const MAPPING_LIMITS = {
  /** Of a message, in either direction. */
  characters: 16 * 1024 * 1024,
  depth: 100,
  /** The objects, arrays, texts and numbers in one message. */
  values: 1_000_000,
  keyCharacters: 2000,
} as const;
