import type { Connection } from './database.js';
import { sql } from './sql.js';

/** A note with this name and a scheduled event's id says why it is paused. It outlives a drop, for the revert. */
export const SCHEDULE_PAUSE = 'schedules/paused/';

/** Up to format 6 no scheduled event ran, and an upgrade must not start one. */
export async function pauseStoredSchedules(tx: Connection): Promise<void> {
  const prefix = tx.dialect.param('text', SCHEDULE_PAUSE);
  const reason = tx.dialect.param('text', 'it was stored before schedules could run');
  await tx.execute(sql`INSERT INTO sys_notes (name, text) SELECT DISTINCT ${prefix} || document_id, ${reason}
    FROM sys_revisions WHERE language = 'mdl' AND kind = 'scheduled event'`);
}
