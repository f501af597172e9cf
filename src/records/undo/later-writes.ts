import { cached, groupBy } from '../../common/collections.js';
import { requireHeapRoom } from '../../common/heap.js';
import { not, or, sql } from '../../storage/sql.js';
import { isInBatch, isOfCall } from '../audit/batches.js';
import { isIdList } from '../audit/images.js';
import { entriesOfRecords, type StoredEntry } from '../audit/read-entries.js';
import type { Session } from '../session.js';

/** Every write sets these two, so they are in nobody's way. */
export const isStamp = (memberId: string): boolean => /\.changed(Date|By)$/.test(memberId);

/** A call that has written some of the same records since. */
export interface LaterCall {
  readonly call: string;
  readonly restores: string | undefined;
  readonly recordIds: string[];
  /** Set if one of its writes is in the way. */
  obstacle?: { readonly entryId: number; readonly description: string };
}

/** A call and the restore that took it back leave nothing behind, unless that restore was taken back in turn. */
function stillInForce(newestFirst: ReadonlyMap<string, LaterCall>): LaterCall[] {
  const cancelled = new Set<string>();
  for (const { call, restores } of newestFirst.values()) {
    if (restores !== undefined && newestFirst.has(restores) && !cancelled.has(call)) cancelled.add(call).add(restores);
  }
  return [...newestFirst.values()].filter(({ call }) => !cancelled.has(call));
}

/** A member's id, or for a set its id with each target that left or joined. */
function partsOf({ before = {}, after = {} }: StoredEntry): string[] {
  return [...Object.entries(before), ...Object.entries(after)].flatMap(([memberId, saved]) => {
    if (isIdList(saved)) return saved.map((target) => `${memberId} ${target}`);
    return isStamp(memberId) ? [] : [memberId];
  });
}

/** Updates of different fields pass each other. Any other two writes of one record do not. */
function isInTheWayOf(entries: readonly StoredEntry[]): (later: StoredEntry) => boolean {
  const updated = new Map(
    [...groupBy(entries, ({ recordId }) => recordId)].map(([recordId, own]) => [
      recordId,
      own.every(({ op }) => op === 'update') ? new Set(own.flatMap(partsOf)) : undefined,
    ]),
  );
  return (later) => {
    const parts = updated.get(later.recordId);
    return !parts || later.op !== 'update' || partsOf(later).some((part) => parts.has(part));
  };
}

/** The other calls that have written the records of `entries` since `start`, which is the first entry of their call. */
export async function laterCalls(
  session: Session,
  start: Pick<StoredEntry, 'id' | 'call'>,
  entries: readonly StoredEntry[],
): Promise<LaterCall[]> {
  const { tx, auditCall } = session;
  const isLater = sql`a.id + 0 > ${tx.dialect.param('long', start.id)}
    AND ${isInBatch(not(or([isOfCall(tx, start.call), isOfCall(tx, auditCall.id)])))}`;
  const isInTheWay = isInTheWayOf(entries);
  const calls = new Map<string, LaterCall>();
  for await (const some of entriesOfRecords(
    session,
    entries.map(({ recordId }) => recordId),
    isLater,
  )) {
    requireHeapRoom();
    for (const entry of some) {
      const { id, call, restores, op, recordId, author } = entry;
      const later = cached(calls, call, (): LaterCall => ({ call, restores, recordIds: [] }));
      later.recordIds.push(recordId);
      if (isInTheWay(entry))
        later.obstacle = {
          entryId: later.obstacle?.entryId ?? id,
          description: `${call} (${op} of ${recordId} by ${author})`,
        };
    }
  }
  return stillInForce(calls);
}
