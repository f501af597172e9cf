/** `docs/testing.md` gives the same figures to users. */
export const TEST_LIMITS = {
  storedTestMs: 5000,
  /** For the stored tests of one change, while other writers wait. Those that fail get as much again on the earlier model. */
  changeMs: 10_000,
  /** A statement on a database in memory holds the event loop. */
  statementSeconds: 1,
  failuresShown: 5,
} as const;
