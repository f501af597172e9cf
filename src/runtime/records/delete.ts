import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { raw, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { Row } from '../sql/row.js';
import { recordNotFound } from './names.js';
import { findRecord } from './read.js';
import { needsAdminScope } from './write.js';

/** The type of each record, by id. */
type Records = ReadonlyMap<string, Entity>;

const idsByType = (records: Records): [Entity, string[]][] =>
  [...groupBy(records, ([, type]) => type)].map(([type, entries]) => [type, entries.map(([id]) => id)]);

/** The records that point at any of these through an association with the given delete behaviour. */
async function* referrers(
  { schema, tx }: Session,
  targets: Records,
  action: 'cascade' | 'restrict',
): AsyncGenerator<{ member: AssociationMember; id: string; type: Entity }> {
  for (const [target, ids] of idsByType(targets)) {
    for (const member of schema.domain.incoming(target)) {
      if (member.definition.onDelete.action !== action) continue;
      const row = new Row(schema, member.declaredIn);
      const pointsAtThem = tx.dialect.isIn(row.farKey({ member, reversed: true }), 'long', ids);
      for (const [id, type] of await tx.query(row.select(sql`${row.id}, ${row.type}`, pointsAtThem))) {
        yield { member, id: String(id), type: schema.typeOf(member.declaredIn, Number(type)) };
      }
    }
  }
}

/** Cascades are the model's decision, so they reach records whatever the caller's rights to those. */
async function withCascades(session: Session, start: Records): Promise<Records> {
  const doomed = new Map(start);
  for (let latest = start; latest.size > 0; ) {
    const reached = new Map<string, Entity>();
    for await (const { id, type } of referrers(session, latest, 'cascade')) {
      if (!doomed.has(id)) reached.set(id, type);
      doomed.set(id, type);
    }
    latest = reached;
  }
  return doomed;
}

function prevented({ permissions }: Session, member: AssociationMember): ModelwrightError {
  const { declaredIn, name, definition } = member;
  const blockers = permissions.knows(declaredIn, member)
    ? `${declaredIn.name.text} records (through ${name})`
    : 'other records';
  const message = definition.onDelete.message ?? `The record cannot be deleted while ${blockers} depend on it.`;
  return new ModelwrightError('DELETE_PREVENTED', message);
}

export async function deleteRecord(session: Session, entity: Entity, recordId: unknown): Promise<string> {
  const { schema, tx, permissions } = session;
  const found = await findRecord(session, entity, recordId, [], { allGrants: true });
  if (!found) throw recordNotFound(entity, recordId);
  if (!found.grants.some(({ rights }) => rights.delete)) {
    throw new ModelwrightError('FORBIDDEN', `You may not delete this ${entity.name.text} record.`);
  }
  const doomed = await withCascades(session, new Map([[found.id, found.type]]));
  const byType = idsByType(doomed);
  if (byType.some(([type]) => permissions.needsAdmin(type))) throw needsAdminScope('Deleting a user');
  for await (const { member, id } of referrers(session, doomed, 'restrict')) {
    if (!doomed.has(id)) throw prevented(session, member);
  }
  // The foreign keys clear the references and links that are left.
  for (const [type, ids] of byType) {
    for (const table of schema.domain.lineage(type)) {
      await tx.query(sql`DELETE FROM ${schema.table(table)} WHERE ${tx.dialect.isIn(raw('id'), 'long', ids)}`);
    }
  }
  return found.id;
}
