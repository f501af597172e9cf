import { ModelwrightError } from '../../common/errors.js';
import type { JobKind } from '../job.js';
import { JOB_LIMITS } from '../limits.js';
import { findEvent, planSchedule, type ScheduleRun, scheduleOf } from './plan.js';

export const scheduleJobs: JobKind<ScheduleRun> = {
  timeMs: JOB_LIMITS.scheduleMs,
  queue: () => ({ name: 'schedules', parallelism: JOB_LIMITS.schedulesAtOnce }),
  async run(run, { payload: { eventId } }) {
    const { session } = run;
    const event = findEvent(session.schema, eventId);
    const schedule = event && scheduleOf(session.schema, event);
    if (schedule?.kind !== 'schedule')
      throw new ModelwrightError('ACTION_FAILED', schedule?.reason ?? 'The scheduled event has been dropped.');
    await run.callAction(schedule.microflow.name.text, {});
    // Counting from the start, and not from the time that was due, makes one run of all the times that were missed.
    await planSchedule(session, eventId, schedule.skipsOverlap ? run.now() : session.now);
  },
  // A job that the owner cancels may be due later than now.
  onFailure: (run, { payload, dueAt }) =>
    planSchedule(run.session, payload.eventId, new Date(Math.max(dueAt.getTime(), run.now().getTime()))),
};
