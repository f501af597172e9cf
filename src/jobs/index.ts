// Work that is done later: the job table and its worker.

export { cancelJobs, enqueue } from './enqueue.js';
export { HoldJob, type Job, type JobKind, type JobKinds } from './job.js';
export type { ScheduleAction, ScheduleStatus } from './schedules/manage.js';
export type { Worker } from './worker.js';
