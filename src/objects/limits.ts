/** `docs/actions.md` gives the same figures to users. */
export const OBJECT_LIMITS = {
  listItems: 1_000_000,
  /** In the parameters of one call. */
  inlineObjects: 10_000,
  inlineDepth: 16,
  /** Inside other objects, in the result of one call. */
  shownObjects: 20_000,
  shownDepth: 4,
  /** In a graph that is kept for a later call. */
  graphObjects: 10_000,
  graphBytes: 8 * 1024 * 1024,
} as const;
