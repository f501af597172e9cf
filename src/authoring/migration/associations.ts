import { plural } from '../../common/text.js';
import { endsOf, FROM_COLUMN, type Slot, TO_COLUMN } from '../../core/index.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { named, raw, type Sql, sql } from '../../storage/sql.js';
import { isOfType, type Migration } from './migration.js';
import { slotOfMember } from './park.js';
import { labelOf } from './wanted-slots.js';

/** Selects each link that the slot holds, as its holder's `id` and its `target`. */
export function linksIn({ kind, table, name }: Slot, { reversed = false } = {}): Sql {
  const [from, to] = kind === 'links' ? [raw(FROM_COLUMN), raw(TO_COLUMN)] : [raw('id'), named(name)];
  const ends = reversed ? sql`${to} AS id, ${from} AS target` : sql`${from} AS id, ${to} AS target`;
  return sql`SELECT ${ends} FROM ${named(kind === 'links' ? name : table)} WHERE ${to} IS NOT NULL`;
}

async function convertAssociation(migration: Migration, old: Slot, member: AssociationMember): Promise<void> {
  const { tx, next } = migration;
  const { declaredIn, target } = member;
  const label = labelOf({ entity: declaredIn, member });
  const reversed = declaredIn !== target && endsOf(old).join() === [target.id, declaredIn.id].join();
  const links = sql`(${linksIn(old, { reversed })}) link`;
  const isRecordOf = (entity: Entity, id: Sql): Sql =>
    sql`EXISTS (SELECT 1 FROM ${next.table(entity)} r WHERE r.id = ${id} AND ${isOfType(next, next.domain.family(entity))})`;

  const strays = sql`SELECT id FROM ${links}
    WHERE NOT (${isRecordOf(declaredIn, raw('link.id'))} AND ${isRecordOf(target, raw('link.target'))})`;
  if (await migration.refuseIfAny(`${label} has links that do not fit its new ends`, strays)) return;
  if (member.kind === 'set') {
    await tx.execute(
      sql`INSERT INTO ${next.links(member)} (${raw(FROM_COLUMN)}, ${raw(TO_COLUMN)}) SELECT id, target FROM ${links}`,
    );
  } else {
    const several = sql`SELECT id FROM ${links} GROUP BY id HAVING count(*) > 1`;
    if (await migration.refuseIfAny(`${label} cannot be a Reference while a record has several links`, several)) return;
    const table = next.table(declaredIn);
    await tx.execute(
      sql`UPDATE ${table} SET ${next.column(member)} = link.target FROM ${links} WHERE link.id = ${table}.id`,
    );
  }
  const count = await migration.count(linksIn(old));
  if (count > 0) migration.report.values.push(`Converts ${plural(count, 'link')} of ${label}`);
}

/** Copies the links of each association whose type or ends have changed into its new slot. */
export async function convertAssociations(migration: Migration): Promise<void> {
  for (const { kind, element, shape, member } of migration.wanted.values()) {
    const old = slotOfMember(migration.held, element);
    if (!member || member.kind === 'attribute' || !old?.member || (old.kind === kind && old.shape === shape)) continue;
    await convertAssociation(migration, migration.previous.slot(old.kind, old.member), member);
  }
}
