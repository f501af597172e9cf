import { present } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { queryNumber } from '../../storage/database.js';
import { and, named, type Sql, sql } from '../../storage/sql.js';
import { FROM_COLUMN, type Slot, slotKey } from '../schema/layout.js';
import type { Migration } from './migration.js';
import type { Move } from './system-members.js';
import { labelOf, type Slots, type WantedSlot } from './wanted-slots.js';

/** Selects an `id` for each value in the slot. */
export function holders({ kind, table, name }: Slot): Sql {
  if (kind === 'column') return sql`SELECT id FROM ${named(table)} WHERE ${named(name)} IS NOT NULL`;
  return sql`SELECT ${named(kind === 'links' ? FROM_COLUMN : 'id')} AS id FROM ${named(name)}`;
}

const ancestorIds = (domain: Domain, entity: Entity): string[] =>
  domain
    .lineage(entity)
    .map(({ id }) => id)
    .slice(1);

/** A record has a row in each table of its lineage, so the lineage of an entity with records is fixed. */
async function checkLineage(migration: Migration, slot: Slot, old: Entity, wanted: Slots): Promise<void> {
  const before = ancestorIds(migration.previous.domain, old);
  const now = wanted.get(slotKey(slot))?.entity;
  if (now && before.join() !== ancestorIds(migration.next.domain, now).join()) {
    await migration.refuseIfAny(
      `${old.name.text} cannot change its generalization while it has records`,
      holders(slot),
    );
  } else if (!now && before.some((element) => wanted.has(slotKey({ kind: 'table', element })))) {
    await migration.refuseIfAny(
      `The specialization ${old.name.text} cannot be dropped while it has records`,
      holders(slot),
    );
  }
}

async function noteLoss(migration: Migration, slot: Slot, old: WantedSlot, moves: readonly Move[]): Promise<void> {
  const notMoved = moves
    .filter(({ from }) => from === old.member)
    .map(
      ({ to }) =>
        sql`NOT EXISTS (SELECT 1 FROM ${migration.previous.table(to.declaredIn)} heir WHERE heir.id = held.id)`,
    );
  const count = await queryNumber(
    migration.tx,
    sql`SELECT count(*) FROM (${holders(slot)}) held WHERE ${and(notMoved)}`,
  );
  if (count > 0) migration.losses.push(`${plural(count, old.member ? 'value' : 'record')} of ${labelOf(old)}`);
}

/** Parks what the next model has no use for, or needs in another shape. Nothing is dropped or rewritten. */
export async function parkUnwanted(
  migration: Migration,
  held: Slots,
  wanted: Slots,
  moves: readonly Move[],
): Promise<void> {
  const { tx, next, change } = migration;
  for (const slot of next.layout.live()) {
    if (slot.kind === 'index') continue;
    const old = present(held.get(slotKey(slot)), 'the element of a slot');
    const now = wanted.get(slotKey(slot));
    if (slot.kind === 'table') await checkLineage(migration, slot, old.entity, wanted);
    if (now?.shape === slot.shape) continue;
    await next.layout.park(tx, change, slot);
    if (slot.kind === 'sequence' || now?.member?.kind === 'attribute') continue;

    const staysAnAssociation =
      now ?? wanted.get(slotKey({ ...slot, kind: slot.kind === 'links' ? 'column' : 'links' }));
    const goesWithItsTable = old.member && !wanted.has(slotKey({ kind: 'table', element: old.entity.id }));
    if (staysAnAssociation) {
      await migration.refuseIfAny(`${labelOf(old)} cannot change its type or its ends while it is set`, holders(slot));
    } else if (!goesWithItsTable) {
      await noteLoss(migration, slot, old, moves);
    }
  }
}
