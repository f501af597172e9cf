/** `docs/actions.md` gives the same figures to users. */
export const RUN_LIMITS = {
  steps: 20_000_000,
  callDepth: 1000,
  runMs: 60_000,
  /** Below `LIMITS.lockWaitMs`, so that a writer who waits for one action is not turned away. */
  writeLockMs: 20_000,
  /** Nobody is waiting yet, and an application may have much to seed. */
  startupMs: 600_000,
  memoryBytes: 512 * 1024 * 1024,
  traceSteps: 1000,
  /** The number of messages, of validation feedbacks and of page activities, each. */
  notices: 100,
  noticeCharacters: 2000,
  logEntries: 10_000,
  /** The cells that a run may read before its first write and still go on without a restart. */
  recheckedCells: 2_000_000,
} as const;
