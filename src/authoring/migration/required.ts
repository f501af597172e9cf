import { type Schema, slotKey } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { type Sql, sql, TRUE } from '../../storage/sql.js';
import { isOfType, type Migration } from './migration.js';
import { labelOf } from './wanted-slots.js';

export function isEmptyIn(schema: Schema, member: Member): Sql {
  const column = schema.column(member);
  return hasType(member, 'String') ? sql`coalesce(trim(${column}), '') = ''` : sql`${column} IS NULL`;
}

/** Checks the records for which an attribute or a reference has become required. */
export async function checkRequired(migration: Migration): Promise<void> {
  const { next, joined } = migration;
  for (const [key, slot] of migration.wanted) {
    const { kind, entity, member, shape } = slot;
    if (kind !== 'column' || !member?.definition.required || !migration.mayHoldRows(entity)) continue;
    const old = migration.held.get(key);
    // New ends can leave other records without a link than before.
    const wasRequired = old?.member?.definition.required && (member.kind === 'attribute' || old.shape === shape);
    const types = joined.get(entity.id);
    if (wasRequired && !types) continue;
    const among = wasRequired && types ? isOfType(next, types) : TRUE;
    const empty = sql`SELECT id FROM ${next.table(entity)} WHERE ${isEmptyIn(next, member)} AND ${among}`;
    if (old || !migration.returned('column', member.id)) {
      const lacksDefault = !old && member.kind === 'attribute';
      const reason = `${labelOf(slot)} cannot be required${lacksDefault ? ' without a default' : ''} while it is empty`;
      await migration.refuseIfAny(reason, empty);
      continue;
    }
    // Nobody can fill in a parked member, so refusing would make all its other values impossible to restore.
    const records = await migration.sample(empty);
    if (records) migration.report.risks.push(`leaves the required ${labelOf(slot)} empty in ${records}`);
  }
}

/** Refuses to drop a specialization's `records` while others that stay must point at them. */
export async function checkRequiredTargets(migration: Migration, dropped: Entity, records: Sql): Promise<void> {
  const { previous, wanted } = migration;
  for (const member of previous.domain.incoming(dropped)) {
    const slot = wanted.get(slotKey({ kind: 'column', element: member.id }));
    if (member.kind !== 'reference' || !slot?.member?.definition.required) continue;
    const staying = previous.domain.family(member.declaredIn).filter((type) => migration.nextOf(type));
    if (staying.length === 0) continue;
    await migration.refuseIfAny(
      `${dropped.name.text} cannot be dropped while the required ${labelOf(slot)} points at its records`,
      sql`SELECT id FROM ${previous.table(member.declaredIn)}
        WHERE ${previous.column(member)} IN (${records}) AND ${isOfType(previous, staying)}`,
    );
  }
}
