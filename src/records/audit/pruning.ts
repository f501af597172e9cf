import type { Connection } from '../../storage/database.js';
import { readNotes } from '../../workspace/notes.js';

export const PRUNING_NOTE = 'audit/pruning';

/** What has been pruned. Only the oldest ids go, so an entry that stays still has all that came after it. */
export interface Pruning {
  /** The latest time that was asked for. */
  readonly before: string;
  /** Entries with lower ids are gone for every reader, even while their rows are still being deleted. */
  readonly firstId: number;
  /** The highest id at that moment. */
  readonly lastId: number;
}

export async function readPruning(tx: Connection): Promise<Pruning | undefined> {
  const text = (await readNotes(tx, PRUNING_NOTE)).get(PRUNING_NOTE);
  return text === undefined ? undefined : (JSON.parse(text) as Pruning);
}
