/** `docs/microflows.md` gives the same figures to users. */
export const MICROFLOW_LIMITS = {
  blockDepth: 100,
  expressionDepth: 200,
  expressionTerms: 1000,
} as const;
