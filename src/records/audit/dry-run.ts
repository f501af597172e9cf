import { LIMITS } from '../../common/limits.js';
import type { Session } from '../session.js';
import { idsOfCall } from './batches.js';
import { readEntries, type StoredEntry } from './read-entries.js';
import { type ShownWrite, showWrites } from './show.js';
import { writtenAmong } from './written-records.js';

export interface CallWrites {
  readonly items: readonly object[];
  /** The call wrote more than a list may hold. */
  readonly hasMore: boolean;
}

/** The first entries of the session's own call. */
async function firstEntries(session: Session): Promise<{ entries: StoredEntry[]; hasMore: boolean }> {
  const ids: number[] = [];
  for await (const some of idsOfCall(session.tx, session.auditCall.id, 'oldest first')) {
    if (ids.push(...some) > LIMITS.changesPerDryRun) break;
  }
  const entries: StoredEntry[] = [];
  const listed = ids.slice(0, LIMITS.changesPerDryRun);
  for await (const some of readEntries(session, listed, LIMITS.auditListBytes)) entries.push(...some);
  return { entries, hasMore: entries.length < ids.length };
}

/**
 * What the session's own call has written, in order, as far as its caller may read it. `rollBack` takes the writes
 * back and leaves the transaction open, so that a rule's XPath can be put to the deleted records too.
 */
export async function writesOfCall(session: Session, rollBack: () => Promise<void>): Promise<CallWrites> {
  const { entries, hasMore } = await firstEntries(session);
  const records = await writtenAmong(
    session,
    session.auditCall.id,
    entries.map(({ recordId }) => recordId),
  );
  const isDeleted = ({ recordId }: StoredEntry): boolean => records.get(recordId)?.ops.has('delete') === true;
  const shown = new Map<StoredEntry | undefined, ShownWrite>();
  const show = async (some: readonly StoredEntry[]): Promise<void> => {
    for (const [index, write] of (await showWrites(session, some)).entries()) if (write) shown.set(some[index], write);
  };
  await show(entries.filter((entry) => !isDeleted(entry)));
  await rollBack();
  await show(entries.filter(isDeleted));
  const writes = entries.flatMap((entry) => shown.get(entry) ?? []);
  return { items: writes.filter(({ op, after = {} }) => op !== 'update' || Object.keys(after).length > 0), hasMore };
}
