// What every command knows of jobs, without loading their code.

/** Those that need attention come first. */
export const JOB_STATES = ['failed', 'held', 'running', 'waiting', 'done', 'cancelled'] as const;
export type JobState = (typeof JOB_STATES)[number];

/** They are told when this process has committed a job. */
export const jobListeners = new Set<() => void>();
