const MIB = 1024 * 1024;

export const AUDIT_LIMITS = {
  /** A page of the trail, or a dry run's list of changes, ends early rather than read more images than this. */
  bytesPerList: 32 * MIB,
  changesPerDryRun: 1000,
} as const;
