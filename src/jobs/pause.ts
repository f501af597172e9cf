import type { Connection } from '../storage/database.js';
import { sql } from '../storage/sql.js';
import { readNotes, writeNote } from '../workspace/notes.js';
import { UNFINISHED } from './rows.js';

const NOTE = 'jobs/paused/';
export const ALL_QUEUES = '*';

/** Why each stored queue, or `ALL_QUEUES`, is paused. */
export async function readPauses(tx: Connection): Promise<Map<string, string>> {
  return new Map([...(await readNotes(tx, NOTE))].map(([name, reason]) => [name.slice(NOTE.length), reason]));
}

/** Undefined unless all jobs are paused. */
export const whyPaused = async (tx: Connection): Promise<string | undefined> => (await readPauses(tx)).get(ALL_QUEUES);

/** A reason of null ends the pause. */
export const setPause = (tx: Connection, queue: string, reason: string | null): Promise<void> =>
  writeNote(tx, NOTE + queue, reason);

/**
 * A copy must not repeat what its original does. So a clone always starts paused, and a backup if it holds jobs that
 * have not ended. Returns whether the copy is paused.
 */
export async function pauseCopy(tx: Connection, isClone: boolean): Promise<boolean> {
  if (isClone) await setPause(tx, ALL_QUEUES, 'this workspace is a clone');
  else if ((await tx.query(sql`SELECT 1 FROM sys_jobs WHERE ${UNFINISHED} LIMIT 1`)).length > 0)
    await setPause(tx, ALL_QUEUES, 'this workspace is a backup, and its original may have run its jobs since');
  return (await whyPaused(tx)) !== undefined;
}

export const pauseNotice = (reason: string): string =>
  `No job runs, because ${reason}. "modelwright jobs" lists them, and "modelwright jobs resume" lets them run.`;
