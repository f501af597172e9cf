// Work that is done later: the job table and its worker.

export { hasDueJobs } from './claim.js';
export { cancelJobs, enqueue, replacePayload } from './enqueue.js';
export { failForGood, HoldJob, type Job, type JobHost, type JobKind, type JobKinds, type RetryPolicy } from './job.js';
export { type JobOverview, type JobQuery, jobOverview, listJobs, showJob } from './list.js';
export { cancelJob, idsOfJobs, pauseJobs, resumeJobs, retryJob } from './manage.js';
export { pauseCopy, pauseNotice, whyPaused } from './pause.js';
export { nextDueWithin, runJobsWithin } from './run-within.js';
export type { ScheduleAction, ScheduleStatus } from './schedules/manage.js';
export { settleJobs } from './settle.js';
export { purgeFailedJobs } from './upkeep.js';
export { Worker, workerOf } from './worker.js';
