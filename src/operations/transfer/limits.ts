/** `docs/load.md` gives the same figures to users. */
export const LOAD_LIMITS = {
  rowBytes: 32 * 1024 * 1024,
  linesAboveHeader: 50,
  faults: 100,
  /** Far below the highest id, to leave room for the ids after it. */
  highestKeptId: 10 ** 15,
} as const;
