import { plural } from '../../common/text.js';
import { endsOf, initialValue, type Slot, slotKey, TYPE_COLUMN } from '../../core/index.js';
import { hasType } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { VERSION_COLUMN } from '../../storage/format-3.js';
import { and, joinSql, named, not, raw, type Sql, sql } from '../../storage/sql.js';
import { linksIn } from './associations.js';
import { suspendUniqueIndexes } from './indexes.js';
import { isOfType, type Migration } from './migration.js';
import { type Move, typesMovedFrom } from './moves.js';
import { idsWithValues, slotOfMember } from './park.js';
import { storedMembers } from './wanted-slots.js';

// A record has a row in the table of each of its generalizations, so changing one adds or removes rows.

const previousFamily = (migration: Migration, entity: Entity): string[] => {
  const old = migration.previousOf(entity);
  return old ? migration.previous.domain.family(old).map(({ id }) => id) : [];
};

/** Gives the records of its new specializations a row in the entity's table, with its defaults. */
async function addRows(migration: Migration, entity: Entity, types: readonly Entity[]): Promise<void> {
  const { tx, next } = migration;
  const table = next.table(entity);
  const attributes = storedMembers(next.domain, entity).flatMap((member) =>
    member.kind === 'attribute' && !hasType(member, 'AutoNumber') ? [member] : [],
  );
  const version = named(VERSION_COLUMN.name);
  const identity = [raw('id'), raw(TYPE_COLUMN), version];
  const columns = joinSql([...identity, ...attributes.map((member) => next.column(member))]);
  for (const type of types) {
    const lacking = sql`FROM ${next.table(type)} own
      WHERE ${isOfType(next, [type])} AND NOT EXISTS (SELECT 1 FROM ${table} held WHERE held.id = own.id)`;
    if (migration.returned('table', entity.id)) {
      // Deletes and updates did not reach the table while it was parked, so catch up with them.
      await tx.execute(sql`DELETE FROM ${table} WHERE ${isOfType(next, [type])}
        AND NOT EXISTS (SELECT 1 FROM ${next.table(type)} own WHERE own.id = ${table}.id)`);
      await tx.execute(sql`UPDATE ${table} SET ${version} = (SELECT own.${version} FROM ${next.table(type)} own
        WHERE own.id = ${table}.id) WHERE ${isOfType(next, [type])}`);
    }
    const count = await migration.count(sql`SELECT id ${lacking}`);
    if (count === 0) continue;
    // Compute the defaults only when rows need them, because one may need a secret that is not set yet.
    const defaults = attributes.map((member) => tx.dialect.param(member.storedAs, initialValue(next, member)));
    await suspendUniqueIndexes(migration, entity);
    await tx.execute(sql`INSERT INTO ${table} (${columns}) SELECT ${joinSql([...identity, ...defaults])} ${lacking}`);
    migration.joined.set(entity.id, [...(migration.joined.get(entity.id) ?? []), type]);
    migration.report.values.push(`Makes ${plural(count, 'record')} of ${type.name.text} also ${entity.name.text}`);
  }
}

export async function joinGeneralizations(migration: Migration): Promise<void> {
  const hadRows = ({ id }: Entity): boolean =>
    Boolean(migration.previous.layout.find('table', id) ?? migration.returned('table', id));
  for (const entity of migration.after) {
    const family = new Set(previousFamily(migration, entity));
    const types = migration.next.domain.family(entity).filter((type) => type !== entity && !family.has(type.id));
    await addRows(migration, entity, types.filter(hadRows));
  }
}

/** Selects the `id` of each record that leaves the entity and would lose something stored in the slot. */
function recordsLosingData(
  migration: Migration,
  entity: Entity,
  slot: Slot,
  isLeaving: Sql,
  moves: readonly Move[],
): Sql[] {
  const { tx, previous, next, held, wanted } = migration;
  const [from, to] = endsOf(slot);
  const table = next.slot('table', entity).name;
  const moved = typesMovedFrom(moves, slot.element);
  const loses = and([isLeaving, ...(moved.length > 0 ? [not(isOfType(next, moved))] : [])]);
  if (from !== undefined) {
    const now = slotOfMember(wanted, slot.element);
    // Its links are kept in another slot.
    if (now && (now.kind !== slot.kind || now.shape !== slot.shape)) return [];
    const leaving = sql`SELECT id FROM ${named(table)} WHERE ${loses}`;
    return [from, to].flatMap((end, index) =>
      end === entity.id
        ? [sql`SELECT id FROM (${linksIn(slot, { reversed: index === 1 })}) link WHERE id IN (${leaving})`]
        : [],
    );
  }
  if (slot.kind !== 'column' || slot.table !== table) return [];
  const member = slot.parking ? undefined : held.get(slotKey(slot))?.member;
  const initial = member?.kind === 'attribute' ? initialValue(previous, member) : null;
  const differs =
    member && initial !== null && sql`${named(slot.name)} <> ${tx.dialect.param(member.storedAs, initial)}`;
  return [idsWithValues(slot, and([loses, ...(differs ? [differs] : [])]))];
}

/**
 * Deletes the rows of records that leave a generalization. They may hold only defaults and moved values, and nothing
 * may point at them.
 */
export async function leaveGeneralizations(migration: Migration, moves: readonly Move[]): Promise<void> {
  const { tx, previous, next } = migration;
  for (const entity of migration.after) {
    const family = next.domain.family(entity);
    const ids = new Set(family.map(({ id }) => id));
    if (!migration.returned('table', entity.id) && previousFamily(migration, entity).every((id) => ids.has(id)))
      continue;
    const isLeaving = not(isOfType(next, family));
    const losers = [...previous.layout.live(), ...previous.layout.parked()].flatMap((slot) =>
      recordsLosingData(migration, entity, slot, isLeaving, moves),
    );
    const reason = `Records cannot stop being ${entity.name.text} while they hold its values or links`;
    let isRefused = false;
    for (const ids of losers) isRefused ||= await migration.refuseIfAny(reason, ids);
    if (isRefused) continue;
    const count = await migration.count(sql`SELECT id FROM ${next.table(entity)} WHERE ${isLeaving}`);
    if (count > 0) migration.report.values.push(`Makes ${plural(count, 'record')} no longer ${entity.name.text}`);
    await tx.execute(sql`DELETE FROM ${next.table(entity)} WHERE ${isLeaving}`);
  }
}
