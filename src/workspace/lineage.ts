import { type Connection, queryColumn } from '../storage/database.js';
import { raw } from '../storage/sql.js';
import { readNotes, writeNote } from './notes.js';
import { revisionOf } from './revision.js';

const NOTE = 'workspace/lineage';

/** Which workspace this is, and those that it was cloned from. Earlier releases noted no origins. */
export interface Lineage {
  readonly id: string;
  readonly origins: readonly string[];
}

/** A workspace without the note is known by its cursor key, which is random, and which only a copy renews. */
export async function readLineage(tx: Connection): Promise<Lineage> {
  const note = (await readNotes(tx, NOTE)).get(NOTE);
  if (note !== undefined) return JSON.parse(note) as Lineage;
  const [key = ''] = await queryColumn(tx, raw('SELECT cursor_key FROM sys_workspace'));
  return { id: revisionOf(key), origins: [] };
}

/** Call once the copy has its own cursor key. A backup stands for its original, and a clone descends from it. */
export async function noteCopy(original: Connection, copy: Connection, isClone: boolean): Promise<void> {
  const from = await readLineage(original);
  await writeNote(copy, NOTE, null);
  const lineage = isClone ? { id: (await readLineage(copy)).id, origins: [...from.origins, from.id] } : from;
  await writeNote(copy, NOTE, JSON.stringify(lineage));
}
