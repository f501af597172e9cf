import type { Schema, Slot } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { UniqueKey } from '../../mdl/model/unique-keys.js';
import type { IndexDefinition } from '../../storage/dialect.js';
import { createIndex, dropIndex } from '../../storage/indexes.js';
import { joinSql, sql, TRUE } from '../../storage/sql.js';
import type { Migration } from './migration.js';
import { defineIndex, type WantedIndex, wantedIndexes } from './wanted-indexes.js';
import { labelOf } from './wanted-slots.js';

export async function refuseDuplicates(migration: Migration, { entity, table, members }: UniqueKey): Promise<void> {
  const { next } = migration;
  if (!migration.mayHoldRows(table)) return;
  const columns = joinSql(members.map((member) => next.column(member)));
  const rows = sql`${next.table(table)} WHERE ${entity === table ? TRUE : next.isOfFamily(entity)}`;
  const repeated = sql`SELECT ${columns} FROM ${rows} GROUP BY ${columns} HAVING count(*) > 1`;
  const [member, second] = members;
  const refused = second
    ? `${entity.name.text} cannot have unique (${members.map(({ name }) => name).join(', ')})`
    : `${labelOf({ entity, member })} cannot be unique`;
  await migration.refuseIfAny(
    `${refused} while values repeat`,
    sql`SELECT id FROM ${rows} AND (${columns}) IN (${repeated})`,
  );
}

type Target = Pick<Migration, 'tx' | 'next' | 'change'>;

async function addIndex({ tx, next, change }: Target, element: string, index: WantedIndex): Promise<void> {
  const definition = defineIndex(next, index);
  const { table, columns } = definition;
  const names = new Set(columns.map((column) => column.name));
  const name = `${table}$${index.sortsFrom === undefined ? 'by' : 'sort'}_${[...names].join('_')}`;
  const slot = await next.layout.add(tx, change, { kind: 'index', element, shape: '', table, name });
  await createIndex(tx, { ...definition, name: slot.name });
}

/** Indexes hold no data of their own, so one that is no longer wanted is really dropped. */
async function removeIndex({ tx, next, change }: Target, slot: Slot): Promise<void> {
  await next.layout.purge(tx, change, slot);
  await dropIndex(tx, { ...(JSON.parse(slot.element) as IndexDefinition), name: slot.name });
}

const indexesOn = ({ layout }: Schema, tables: ReadonlySet<string | undefined>): Slot[] =>
  layout.live().filter(({ kind, table }) => kind === 'index' && tables.has(table));

/**
 * Drops unique indexes before values that may repeat are written. `migrateIndexes` recreates them, or names the
 * duplicates.
 */
export async function suspendUniqueIndexes(migration: Migration, entity: Entity): Promise<void> {
  for (const slot of indexesOn(migration.next, new Set([migration.next.slot('table', entity).name]))) {
    if ((JSON.parse(slot.element) as IndexDefinition).unique) await removeIndex(migration, slot);
  }
}

export async function migrateIndexes(migration: Migration): Promise<void> {
  const { previous, next, before, after } = migration;
  const tables = new Set([
    ...before.map((entity) => previous.slot('table', entity).name),
    ...[...wantedIndexes(previous, before).values()].map((index) => defineIndex(previous, index).table),
  ]);
  const existing = indexesOn(next, tables);
  const nearby = wantedIndexes(next, after);
  // Any entity's rule may need an index on these tables, so all entities must be asked.
  const needsAll = migration.hasReturns || existing.some(({ element }) => !nearby.has(element));
  const wanted = needsAll ? wantedIndexes(next, next.domain.storedEntities()) : nearby;
  for (const slot of existing) if (!wanted.has(slot.element)) await removeIndex(migration, slot);
  for (const [element, index] of wanted) {
    if (next.layout.find('index', element)) continue;
    if (index.unique) await refuseDuplicates(migration, index.unique);
    // The duplicates are still there, so creating the index could fail.
    if (migration.isRefused) continue;
    await addIndex(migration, element, index);
  }
}

/** For a workspace whose indexes were chosen by an earlier release. */
export async function upgradeIndexes(tx: Migration['tx'], schema: Schema): Promise<void> {
  const target = { tx, next: schema, change: schema.version };
  const wanted = wantedIndexes(schema, schema.domain.storedEntities());
  for (const slot of schema.layout.live())
    if (slot.kind === 'index' && !wanted.has(slot.element)) await removeIndex(target, slot);
  for (const [element, index] of wanted)
    if (!schema.layout.find('index', element)) await addIndex(target, element, index);
}
