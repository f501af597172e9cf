import { groupBy } from '../../common/collections.js';
import type { Schema } from '../../core/index.js';
import { isAnyId, Row } from '../../core/index.js';
import { type AssociationMember, type Domain, USER_ENTITY } from '../../mdl/model/domain.js';
import type { DeleteBehavior, Entity } from '../../mdl/model/elements.js';
import { sql } from '../../storage/sql.js';
import { loadLinked } from '../load.js';
import type { RecordKey, Records } from '../logic.js';
import type { Session } from '../session.js';

/** A record that points at `target` through `member`. */
export interface Dependent extends RecordKey {
  readonly member: AssociationMember;
  readonly target: string;
}

export const idsByType = (records: Records): [Entity, string[]][] =>
  [...groupBy(records, ([, type]) => type)].map(([type, entries]) => [type, entries.map(([id]) => id)]);

function membersPointingAt({ domain }: Schema, target: Entity): AssociationMember[] {
  const stamped = domain.isA(target, USER_ENTITY) ? domain.storedEntities() : [];
  const stamps = stamped
    .flatMap((entity) => domain.ownMembers(entity))
    .filter((member): member is AssociationMember => member.system !== undefined && member.kind === 'reference');
  return [...domain.incoming(target), ...stamps];
}

/** The other records that point at any of these, through any association or some. */
export async function dependentsOf(
  session: Session,
  targets: Records,
  isFollowed: (member: AssociationMember) => boolean = () => true,
): Promise<Dependent[]> {
  const { schema, tx } = session;
  const dependents: Dependent[] = [];
  for (const [targetType, ids] of idsByType(targets)) {
    for (const member of membersPointingAt(schema, targetType).filter(isFollowed)) {
      const row = new Row(session, member.declaredIn);
      const key = row.farKey({ member, reversed: true });
      const pointing = row.select(sql`${row.id}, ${row.type}, ${key}`, isAnyId(tx.dialect, key, ids));
      for (const [id, typeNumber, target] of await tx.query(sql`${pointing} ORDER BY 1, 3`)) {
        const type = schema.typeOf(member.declaredIn, Number(typeNumber));
        if (!targets.has(String(id))) dependents.push({ member, id: String(id), type, target: String(target) });
      }
    }
  }
  return dependents;
}

/** The entity's own associations that do this when one of its records is deleted. */
export const membersOnFromDelete = (
  domain: Domain,
  entity: Entity,
  action: DeleteBehavior['action'],
): AssociationMember[] =>
  domain
    .members(entity)
    .filter(
      (member): member is AssociationMember =>
        member.kind !== 'attribute' && member.definition.onFromDelete?.action === action,
    );

/** The other records that any of these point at, through some of their associations. */
export async function referredToBy(
  session: Session,
  holders: Records,
  isFollowed: (member: AssociationMember) => boolean,
): Promise<Omit<Dependent, 'target'>[]> {
  const { schema, tx } = session;
  const found = [];
  for (const [holderType, ids] of idsByType(holders)) {
    for (const member of schema.domain.members(holderType)) {
      if (member.kind === 'attribute' || !isFollowed(member)) continue;
      const linked = await loadLinked(session, { member, reversed: false }, ids);
      const others = [...linked.values()].flat().filter((id) => !holders.has(id));
      if (others.length === 0) continue;
      const row = new Row(session, member.target);
      const typed = row.select(sql`${row.id}, ${row.type}`, isAnyId(tx.dialect, row.id, others));
      for (const [id, typeNumber] of await tx.query(sql`${typed} ORDER BY 1`))
        found.push({ member, id: String(id), type: schema.typeOf(member.target, Number(typeNumber)) });
    }
  }
  return found;
}
