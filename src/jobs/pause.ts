import type { Connection } from '../storage/database.js';
import { readNotes, writeNote } from '../workspace/notes.js';

const NOTE = 'jobs/paused/';
export const ALL_QUEUES = '*';

/** Why each stored queue, or `ALL_QUEUES`, is paused. */
export async function readPauses(tx: Connection): Promise<Map<string, string>> {
  return new Map([...(await readNotes(tx, NOTE))].map(([name, reason]) => [name.slice(NOTE.length), reason]));
}

/** A reason of null ends the pause. */
export const setPause = (tx: Connection, queue: string, reason: string | null): Promise<void> =>
  writeNote(tx, NOTE + queue, reason);
