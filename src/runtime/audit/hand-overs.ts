import type { Condition, Operand } from '../../mdl/model/condition.js';
import type { Link, Member } from '../../mdl/model/domain.js';
import { or, raw, sql } from '../../storage/sql.js';
import type { Grant } from '../access/permissions.js';
import { loadLinked } from '../records/load.js';
import type { Session } from '../session.js';
import { isAnyId } from '../sql/compare.js';
import { imageHolds } from './moves.js';

// That a record matches a rule today says nothing of the time before a write to what the rule's XPath reads.

interface Reading {
  readonly members: Set<Member>;
  /** The references that lead to the records which this one belongs to, each before those that start at its end. */
  readonly parents: Link[];
}

function read(part: Condition | Operand, reading: Reading): Reading {
  if (part.kind === 'member') reading.members.add(part.member);
  if (part.kind === 'exists') {
    reading.members.add(part.link.member);
    if (!part.link.reversed && part.link.member.kind === 'reference') reading.parents.push(part.link);
  }
  const inner = part.kind === 'member' ? [] : Object.values(part).flat();
  for (const one of inner) if (typeof one === 'object' && one !== null && 'kind' in one) read(one, reading);
  return reading;
}

/** By record id: the last entry that changed what the grant's XPath reads, in the record or in one that it belongs to. */
export async function lastHandOvers(
  session: Session,
  { type, xpath }: Grant,
  ids: readonly string[],
): Promise<Map<string, number>> {
  const { tx, schema } = session;
  if (!xpath) return new Map();
  const { members, parents } = read(schema.condition(type, xpath).condition, { members: new Set(), parents: [] });
  const related = new Map(ids.map((id) => [id, [id]]));
  const all = (): string[] => [...new Set([...related.values()].flat())];
  for (const link of parents) {
    const linked = await loadLinked(session, link, all());
    for (const [id, own] of related)
      related.set(id, [...new Set([...own, ...own.flatMap((one) => linked.get(one) ?? [])])]);
  }
  const changesOne = or([...members].map(({ id }) => imageHolds(tx, 'after_image', id)));
  const rows = await tx.query(sql`SELECT record_id, max(id) FROM sys_audit
    WHERE op = 'update' AND ${isAnyId(tx.dialect, raw('record_id'), all())} AND ${changesOne} GROUP BY record_id`);
  const last = new Map(rows.map(([record, entry]) => [String(record), Number(entry)]));
  const latest = (own: readonly string[]): number => Math.max(...own.map((id) => last.get(id) ?? 0));
  return new Map([...related].map(([id, own]) => [id, latest(own)]));
}
