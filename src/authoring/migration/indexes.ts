import { present } from '../../common/errors.js';
import type { Slot } from '../../core/index.js';
import { isLongText, type Schema, textLength } from '../../core/index.js';
import type { Condition } from '../../mdl/model/condition.js';
import { isUnique, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { IndexDefinition } from '../../storage/dialect.js';
import { named, sql } from '../../storage/sql.js';
import type { Migration } from './migration.js';
import { labelOf, storedMembers } from './wanted-slots.js';

interface WantedIndex {
  readonly unique: boolean;
  readonly keys: readonly { readonly member: Member; readonly descending?: boolean }[];
}

/** The attributes that a rule can be answered from. References are indexed anyway, and a Boolean selects too little. */
function comparedAttributes(condition: Condition): Member[] {
  switch (condition.kind) {
    case 'and':
    case 'or':
      return condition.operands.flatMap(comparedAttributes);
    case 'exists':
      return comparedAttributes(condition.where);
    case 'compare':
      return (condition.operator === '!=' ? [] : [condition.left, condition.right]).flatMap((operand) => {
        const member = operand.kind === 'member' ? operand.member : undefined;
        return member?.kind === 'attribute' && member.storedAs !== 'boolean' ? [member] : [];
      });
    default:
      return [];
  }
}

function declaredIndexes({ domain }: Schema, entity: Entity): WantedIndex[] {
  return [
    ...storedMembers(domain, entity)
      .filter(isUnique)
      .map((member) => ({ unique: true, keys: [{ member }] })),
    ...entity.indexes.map((index) => ({
      unique: false,
      keys: index.map(({ attribute, descending }) => ({
        member: present(domain.member(entity, attribute.text), attribute.text),
        descending,
      })),
    })),
  ];
}

/** Those that the entities declare, and those that their rules need, on whatever table. */
function wantedIndexes(schema: Schema, entities: readonly Entity[]): Map<string, WantedIndex> {
  const leadsAnIndex = (member: Member): boolean =>
    declaredIndexes(schema, member.declaredIn).some(({ keys }) => keys[0]?.member === member);
  const forRules = entities
    .flatMap((entity) =>
      entity.rules.flatMap(({ xpath }) => (xpath ? [schema.condition(entity, xpath).condition] : [])),
    )
    .flatMap(comparedAttributes)
    .filter((member) => schema.layout.find('column', member.id) && !leadsAnIndex(member));
  const indexes = [
    ...entities.flatMap((entity) => declaredIndexes(schema, entity)),
    ...forRules.map((member) => ({ unique: false, keys: [{ member }] })),
  ];
  return new Map(indexes.map((index) => [JSON.stringify(define(schema, index)), index]));
}

function define(schema: Schema, { unique, keys }: WantedIndex): Omit<IndexDefinition, 'name'> {
  const members = keys.map(({ member }) => member);
  const columns = keys.map(({ member, descending = false }) => ({
    name: schema.slot('column', member).name,
    descending,
    long: isLongText(members) && textLength(member) > 0,
  }));
  return { table: schema.slot('column', present(members[0], 'a key')).table, unique, columns };
}

async function refuseDuplicates(migration: Migration, member: Member): Promise<void> {
  const { next } = migration;
  if (!migration.mayHoldRows(member.declaredIn)) return;
  const [table, column] = [next.table(member.declaredIn), next.column(member)];
  const repeated = sql`SELECT ${column} FROM ${table} GROUP BY ${column} HAVING count(*) > 1`;
  const reason = `${labelOf({ entity: member.declaredIn, member })} cannot be unique while values repeat`;
  await migration.refuseIfAny(reason, sql`SELECT id FROM ${table} WHERE ${column} IN (${repeated})`);
}

/** Indexes hold no data of their own, so one that is no longer wanted is really dropped. */
async function dropIndex({ tx, next, change }: Migration, slot: Slot): Promise<void> {
  await next.layout.purge(tx, change, slot);
  await tx.query(sql`DROP INDEX IF EXISTS ${named(slot.name)}`);
}

const indexesOn = ({ layout }: Schema, tables: ReadonlySet<string | undefined>): Slot[] =>
  layout.live().filter(({ kind, table }) => kind === 'index' && tables.has(table));

/** Before values are written that may repeat. `migrateIndexes` makes them again, or names the records in the way. */
export async function suspendUniqueIndexes(migration: Migration, entity: Entity): Promise<void> {
  for (const slot of indexesOn(migration.next, new Set([migration.next.slot('table', entity).name]))) {
    if ((JSON.parse(slot.element) as IndexDefinition).unique) await dropIndex(migration, slot);
  }
}

export async function migrateIndexes(migration: Migration): Promise<void> {
  const { tx, previous, next, change, before, after } = migration;
  const tables = new Set([
    ...before.map((entity) => previous.slot('table', entity).name),
    ...[...wantedIndexes(previous, before).values()].map((index) => define(previous, index).table),
  ]);
  const existing = indexesOn(next, tables);
  const nearby = wantedIndexes(next, after);
  // Any entity's rule may want an index on these tables, and only asking them all can tell.
  const needsAll = migration.hasReturns || existing.some(({ element }) => !nearby.has(element));
  const wanted = needsAll ? wantedIndexes(next, next.domain.storedEntities()) : nearby;
  for (const slot of existing) if (!wanted.has(slot.element)) await dropIndex(migration, slot);
  for (const [element, index] of wanted) {
    const [first] = index.keys;
    if (!first || next.layout.find('index', element)) continue;
    if (index.unique) await refuseDuplicates(migration, first.member);
    // The values that were in the way are still there, and the index could fail on them.
    if (migration.isRefused) continue;
    const definition = define(next, index);
    const { table, columns } = definition;
    const name = `${table}$by_${columns.map((column) => column.name).join('_')}`;
    const slot = await next.layout.add(tx, change, { kind: 'index', element, shape: '', table, name });
    await tx.query(tx.dialect.createIndex({ ...definition, name: slot.name }));
  }
}
