import { log } from '../common/log.js';
import { hasDueJobs, pauseNotice, whyPaused } from '../jobs/index.js';
import type { Runtime } from '../runtime/index.js';

/** For a command that runs no job itself. */
export async function tellOfDueJobs({ database, settings }: Runtime): Promise<void> {
  if (!(await hasDueJobs(database, settings.now()))) return;
  const reason = await whyPaused(database);
  log(
    reason
      ? pauseNotice(reason)
      : 'Jobs are waiting. "modelwright serve" runs them, and so does "modelwright jobs run".',
  );
}
