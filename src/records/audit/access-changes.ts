import type { Grant } from '../../core/index.js';
import { decidingMembers, isAnyId } from '../../core/index.js';
import { or, raw, sql } from '../../storage/sql.js';
import { loadLinked } from '../load.js';
import type { Session } from '../session.js';
import { imageHolds } from './image-keys.js';
import { hasOp } from './read-entries.js';

// A record that matches a rule today may not have matched it before a write to a member that the rule's XPath reads.

/**
 * For each record, the id of the last entry that changed a member that the grant's XPath reads, in the record or in one
 * that it refers to. It is 0 if there is none from `firstEntryId` on.
 */
export async function lastAccessChanges(
  session: Session,
  { type, xpath }: Grant,
  ids: readonly string[],
  firstEntryId: number,
): Promise<Map<string, number>> {
  const { tx, schema } = session;
  if (!xpath) return new Map();
  const deciding = decidingMembers(schema.condition(type, xpath));
  const related = new Map(ids.map((id) => [id, [id]]));
  const all = (): string[] => [...new Set([...related.values()].flat())];
  for (const link of deciding.parents) {
    const linked = await loadLinked(session, link, all());
    for (const [id, own] of related)
      related.set(id, [...new Set([...own, ...own.flatMap((one) => linked.get(one) ?? [])])]);
  }
  const changesOne = or(
    [...new Set([...deciding.own, ...deciding.related])].map((member) => imageHolds(session, 'a.after_image', member)),
  );
  const rows = await tx.query(sql`SELECT record_id, max(a.id + 0) FROM sys_audit a
    WHERE a.id + 0 >= ${tx.dialect.param('long', firstEntryId)} AND ${hasOp('update')} AND ${isAnyId(tx.dialect, raw('record_id'), all())} AND ${changesOne} GROUP BY record_id`);
  const last = new Map(rows.map(([record, entry]) => [String(record), Number(entry)]));
  const latest = (own: readonly string[]): number => Math.max(...own.map((id) => last.get(id) ?? 0));
  return new Map([...related].map(([id, own]) => [id, latest(own)]));
}
