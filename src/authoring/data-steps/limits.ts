/** `docs/limits.md` gives the same figures to users. */
export const STEP_LIMITS = {
  /** Each part of an update has the limits of one call. */
  recordsPerPart: 1000,
  /** For a microflow, and for each part of an update. */
  timeMs: 600_000,
} as const;
