import { present } from '../../common/errors.js';
import type { Condition } from '../../mdl/model/condition.js';
import { isUnique, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { IndexDefinition } from '../../storage/dialect.js';
import { named, sql } from '../../storage/sql.js';
import { isLongText, type Schema, textLength } from '../schema/schema.js';
import type { Migration } from './migration.js';
import { labelOf } from './wanted-slots.js';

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
    ...domain
      .ownMembers(entity)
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

function wantedIndexes(schema: Schema): WantedIndex[] {
  const entities = schema.domain.storedEntities();
  const declared = entities.flatMap((entity) => declaredIndexes(schema, entity));
  const leading = new Set(declared.map(({ keys }) => keys[0]?.member));
  const forRules = entities
    .flatMap((entity) =>
      entity.rules.flatMap(({ xpath }) => (xpath ? [schema.condition(entity, xpath).condition] : [])),
    )
    .flatMap(comparedAttributes)
    .filter((member) => !leading.has(member));
  return [...declared, ...forRules.map((member) => ({ unique: false, keys: [{ member }] }))];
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
  const { previous, next } = migration;
  if (!previous.layout.find('table', member.declaredIn.id)) return;
  const [table, column] = [next.table(member.declaredIn), next.column(member)];
  const repeated = sql`SELECT ${column} FROM ${table} GROUP BY ${column} HAVING count(*) > 1`;
  const reason = `${labelOf({ entity: member.declaredIn, member })} cannot be unique while values repeat`;
  await migration.refuseIfAny(reason, sql`SELECT id FROM ${table} WHERE ${column} IN (${repeated})`);
}

/** Indexes hold no data of their own, so one that is no longer wanted is really dropped. */
export async function migrateIndexes(migration: Migration): Promise<void> {
  const { tx, next, change } = migration;
  const wanted = new Map(wantedIndexes(next).map((index) => [JSON.stringify(define(next, index)), index]));
  for (const slot of next.layout.live()) {
    if (slot.kind !== 'index' || wanted.has(slot.element)) continue;
    await next.layout.park(tx, change, slot);
    await tx.query(sql`DROP INDEX IF EXISTS ${named(slot.name)}`);
  }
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
