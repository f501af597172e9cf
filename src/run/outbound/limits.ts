/** `docs/actions.md` gives the same figures to users. */
export const OUTBOUND_LIMITS = {
  defaultTimeoutMs: 30_000,
  redirects: 5,
  /** The size of a request's body, and of a response's body after it is decompressed. */
  bodyBytes: 16 * 1024 * 1024,
} as const;
