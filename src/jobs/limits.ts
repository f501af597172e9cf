const DAY_MS = 86_400_000;

/** `docs/jobs.md` gives the same figures to users. */
export const JOB_LIMITS = {
  payloadCharacters: 1_000_000,
  titleCharacters: 200,
  errorCharacters: 2000,
  perCall: 50_000,
  /** Jobs that have not ended, for each user and for all guests together. */
  perUser: 100_000,
  /** What one server runs at once. Beyond the second figure, a queue gets to run only one. */
  runningPerQueue: 64,
  running: 128,
  /** Attempts that a crash or a lost database may cut short before the job fails. */
  interruptions: 10,
  /** How long a batch takes jobs in, and how long one of them may take. */
  batchMs: 10,
  smallJobMs: 20,
  leaseMs: 30_000,
  pollMs: 500,
  /** How long a server that stops lets its jobs go on. */
  graceMs: 5000,
  keepDoneMs: 7 * DAY_MS,
  keepFailedMs: 90 * DAY_MS,
  longestDelayMs: DAY_MS,
  scheduleMs: 600_000,
  schedulesAtOnce: 10,
} as const;
