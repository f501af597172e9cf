import { isReferable, Row } from '../../core/index.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import { queryColumn } from '../../storage/database.js';
import { and, sql } from '../../storage/sql.js';
import type { LinkChange } from '../logic.js';
import type { Session } from '../session.js';
import type { SetChange } from './input.js';

async function visibleLinks(session: Session, member: AssociationMember, id: string): Promise<Set<string>> {
  const { tx } = session;
  const far = new Row(session, member.target);
  const isLinked = sql`${far.farKey({ member, reversed: false })} = ${tx.dialect.param('long', id)}`;
  return new Set(await queryColumn(tx, far.select(far.id, and([isLinked, isReferable(session, far)]))));
}

/**
 * Replacing a set replaces the part that the caller can see; links to hidden records stay.
 * Call this before any write, because a write can change what is seen.
 */
export async function linkChanges(
  session: Session,
  id: string,
  sets: ReadonlyMap<AssociationMember, SetChange>,
): Promise<Map<AssociationMember, LinkChange>> {
  const changes = new Map<AssociationMember, LinkChange>(sets);
  for (const [member, { replace, add }] of sets) {
    if (!replace) continue;
    await session.pendingWrites.beforeJudging(session, member.target, []);
    const [held, wanted] = [await visibleLinks(session, member, id), new Set(add)];
    changes.set(member, {
      add: add.filter((target) => !held.has(target)),
      remove: [...held].filter((target) => !wanted.has(target)),
    });
  }
  return changes;
}
