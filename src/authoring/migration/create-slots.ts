import { groupBy } from '../../common/collections.js';
import { assertDefined } from '../../common/errors.js';
import type { Schema } from '../../core/index.js';
import { FROM_COLUMN, foreignKeyIndexName, TO_COLUMN, TYPE_COLUMN } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { runAll } from '../../storage/database.js';
import type { ColumnDefinition, TableDefinition } from '../../storage/dialect.js';
import { VERSION_COLUMN } from '../../storage/format-3.js';
import type { Migration } from './migration.js';
import { storedMembers } from './wanted-slots.js';

const tableName = (schema: Schema, entity: Entity): string => schema.slot('table', entity).name;

/**
 * The runtime carries out `cascade` and `restrict` itself, so a foreign key only clears references.
 * That way a parked column or table can never block a delete or widen it.
 */
function columnOf(schema: Schema, member: Member): ColumnDefinition {
  const column = { name: schema.slot('column', member).name, type: member.storedAs };
  if (member.kind === 'attribute') return column;
  return { ...column, references: { table: tableName(schema, member.target), onDelete: 'SET NULL' } };
}

function entityTable(schema: Schema, entity: Entity): TableDefinition {
  const members = storedMembers(schema.domain, entity).filter(({ kind }) => kind !== 'set');
  return {
    name: tableName(schema, entity),
    primaryKey: ['id'],
    columns: [
      { name: 'id', type: 'long' },
      { name: TYPE_COLUMN, type: 'integer' },
      VERSION_COLUMN,
      ...members.map((member) => columnOf(schema, member)),
    ],
  };
}

function linkTable(schema: Schema, member: Member & { target: Entity }): TableDefinition {
  const end = (name: string, entity: Entity): ColumnDefinition => ({
    name,
    type: 'long',
    references: { table: tableName(schema, entity), onDelete: 'CASCADE' },
  });
  return {
    name: schema.slot('links', member).name,
    primaryKey: [FROM_COLUMN, TO_COLUMN],
    columns: [end(FROM_COLUMN, member.declaredIn), end(TO_COLUMN, member.target)],
  };
}

/** Creates the tables, columns and link tables that are wanted and missing. */
export async function createSlots(migration: Migration): Promise<void> {
  const { tx, next, change, wanted } = migration;
  const { dialect } = tx;
  const missing = [...wanted.values()].filter(
    ({ kind, element }) => kind !== 'sequence' && !next.layout.find(kind, element),
  );
  for (const { kind, element, shape, name, entity } of missing) {
    await next.layout.add(tx, change, {
      kind,
      element,
      shape,
      name,
      table: kind === 'column' ? tableName(next, entity) : '',
    });
  }

  const byKind = groupBy(missing, ({ kind }) => kind);
  const newEntities = new Set(byKind.get('table')?.map(({ entity }) => entity));
  const members = missing.flatMap(({ member }) => member ?? []);
  const tables = [
    ...[...newEntities].map((entity) => entityTable(next, entity)),
    ...members.flatMap((member) => (member.kind === 'set' ? [linkTable(next, member)] : [])),
  ];
  const addedColumns = members.filter(({ kind, declaredIn }) => kind !== 'set' && !newEntities.has(declaredIn));
  // A foreign key keeps its index even when parked: every delete of its target looks through it.
  const foreignKeyIndexes = members.flatMap((member) => {
    if (member.kind === 'attribute') return [];
    const slot = assertDefined(next.layout.find(member.kind === 'set' ? 'links' : 'column', member.id), member.name);
    const [table, column] = member.kind === 'set' ? [slot.name, TO_COLUMN] : [slot.table, slot.name];
    return [
      dialect.createIndex({ name: foreignKeyIndexName(slot), table, unique: false, columns: [{ name: column }] }),
    ];
  });
  await runAll(tx, [
    ...dialect.createTables(tables),
    ...addedColumns.map((member) => dialect.addColumn(tableName(next, member.declaredIn), columnOf(next, member))),
    ...foreignKeyIndexes,
  ]);
}
