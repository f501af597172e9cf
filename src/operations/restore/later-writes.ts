import { groupBy } from '../../common/collections.js';
import { isIdList, readEntries, type StoredEntry, startOfCall } from '../../records/index.js';
import type { Connection } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';

/** Every write sets these two, so they are in nobody's way. */
export const isStamp = (memberId: string): boolean => /\.changed(Date|By)$/.test(memberId);

/** A call and the restore that took it back leave nothing behind, unless that restore was taken back in turn. */
function stillInForce(later: readonly StoredEntry[]): StoredEntry[] {
  const calls = new Map(later.map(({ call, restores }) => [call, restores]));
  const cancelled = new Set<string>();
  for (const [call, restores] of [...calls].toReversed()) {
    if (restores !== undefined && calls.has(restores) && !cancelled.has(call)) cancelled.add(call).add(restores);
  }
  return later.filter(({ call }) => !cancelled.has(call));
}

/** What other calls have done to the records of these entries since, in order. */
export async function laterWrites(tx: Connection, entries: readonly StoredEntry[]): Promise<StoredEntry[]> {
  const [first] = entries;
  if (!first) return [];
  const { isIn, param } = tx.dialect;
  const onThem = isIn(raw('record_id'), 'long', [...new Set(entries.map(({ recordId }) => recordId))]);
  const after = sql`id > ${param('long', first.id)} AND call_id <> ${first.call}`;
  return stillInForce(await readEntries(tx, sql`${onThem} AND ${after} ORDER BY id`));
}

/** Whether nothing at all has been written since the call of these entries, to a record or to the model. */
export async function isLatest(tx: Connection, [first]: readonly StoredEntry[]): Promise<boolean> {
  if (!first) return false;
  const { param } = tx.dialect;
  const later =
    await tx.query(sql`SELECT 1 FROM sys_audit WHERE id > ${param('long', first.id)} AND call_id <> ${first.call}
    UNION ALL SELECT 1 FROM sys_changes WHERE made_at >= ${param('instant', startOfCall(first.call).toISOString())} LIMIT 1`);
  return later.length === 0;
}

/** A member's id, or for a set its id with each target that left or joined. */
function partsOf({ before = {}, after = {} }: StoredEntry): string[] {
  return [...Object.entries(before), ...Object.entries(after)].flatMap(([memberId, kept]) => {
    if (isIdList(kept)) return kept.map((target) => `${memberId} ${target}`);
    return isStamp(memberId) ? [] : [memberId];
  });
}

/** Updates of different fields pass each other. Any other two writes of one record do not. */
export function inTheWay(entries: readonly StoredEntry[], later: readonly StoredEntry[]): StoredEntry[] {
  const touched = new Map(
    [...groupBy(entries, ({ recordId }) => recordId)].map(([recordId, own]) => [
      recordId,
      own.every(({ op }) => op === 'update') ? new Set(own.flatMap(partsOf)) : undefined,
    ]),
  );
  return later.filter((entry) => {
    const parts = touched.get(entry.recordId);
    return !parts || entry.op !== 'update' || partsOf(entry).some((part) => parts.has(part));
  });
}
