/** `docs/retries.md` gives the same figures to users. */
export const IDEMPOTENCY_LIMITS = {
  keyCharacters: 255,
  keptMs: 24 * 3_600_000,
  keysPerUser: 1_000_000,
  /** The size of all the replies that are kept for one user. */
  charactersPerUser: 1_000_000_000,
  /** Longer than an action can take, with its wait for the write lock. */
  runningMs: 120_000,
  /** Above the replies of all built-in tools. */
  replyCharacters: 256_000,
  /** The number of secret arguments in a call. Each is searched for in every text of the reply. */
  secretArguments: 100,
} as const;
