import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { endsOf, FROM_COLUMN, type Slot, slotKey } from '../../core/index.js';
import { WORKFLOW_ENTITIES } from '../../mdl/model/workflow-entities.js';
import { queryColumn } from '../../storage/database.js';
import { named, not, type Sql, sql, TRUE } from '../../storage/sql.js';
import { isOfType, type Migration } from './migration.js';
import { type Move, typesMovedFrom } from './moves.js';
import { labelOf, type Slots, type WantedSlot } from './wanted-slots.js';

/** Selects an `id` for each value in the slot. `where` is a condition on a column's table. */
export function idsWithValues({ kind, table, name }: Slot, where = TRUE): Sql {
  if (kind === 'column') return sql`SELECT id FROM ${named(table)} WHERE ${named(name)} IS NOT NULL AND ${where}`;
  return sql`SELECT ${named(kind === 'links' ? FROM_COLUMN : 'id')} AS id FROM ${named(name)}`;
}

/** A member's slot, whether that is a column or a link table. */
export const slotOfMember = (slots: Slots, element: string): WantedSlot | undefined =>
  slots.get(slotKey({ kind: 'column', element })) ?? slots.get(slotKey({ kind: 'links', element }));

const describeContent = (count: number, slot: WantedSlot): string =>
  `${plural(count, slot.member ? 'value' : 'record')} of ${labelOf(slot)}`;

/** Deleted records count, because a restore can bring them back. */
const highestId = ({ table }: Slot): Sql => sql`SELECT coalesce(max(id), 0) FROM (
  SELECT max(id) AS id FROM ${named(table)} UNION ALL SELECT max(record_id) FROM sys_audit) highest`;

/** Their records only mirror the model. */
const MIRRORS: readonly string[] = [WORKFLOW_ENTITIES.definition, WORKFLOW_ENTITIES.taskDefinition];

async function noteLoss(migration: Migration, slot: Slot, old: WantedSlot, moves: readonly Move[]): Promise<void> {
  const livesOn = old.member && slotOfMember(migration.wanted, old.element);
  const goesWithItsTable = old.member && !migration.nextOf(old.entity);
  if (slot.kind === 'sequence' || livesOn || goesWithItsTable || MIRRORS.includes(old.entity.name.text)) return;
  const moved = typesMovedFrom(moves, old.element);
  const count = await migration.count(
    idsWithValues(slot, moved.length > 0 ? not(isOfType(migration.previous, moved)) : TRUE),
  );
  if (count > 0) migration.report.losses.push({ text: describeContent(count, old), element: old.element });
}

/**
 * Parks the slots that the next model does not need, or needs in another shape. Nothing is dropped or rewritten.
 * `auditCalls` maps each dropped specialization's id to the audit call that holds its records.
 */
export async function parkUnwanted(
  migration: Migration,
  moves: readonly Move[],
  auditCalls: ReadonlyMap<string, string>,
): Promise<void> {
  const { tx, previous, next, change, held, wanted } = migration;
  for (const [key, old] of held) {
    if (wanted.get(key)?.shape === old.shape) continue;
    const slot = previous.slot(old.kind, old.member ?? old.entity);
    const [lastId] = slot.kind === 'column' ? await queryColumn(tx, highestId(slot)) : [];
    await next.layout.park(tx, slot, { change, lastId, auditCall: auditCalls.get(old.element) });
    migration.report.parked.push(slot.number);
    await noteLoss(migration, slot, old, moves);
  }
}

const lastParked = (slots: readonly Slot[]): Slot | undefined =>
  slots.toSorted((a, b) => (b.parking?.change ?? 0) - (a.parking?.change ?? 0))[0];

/** The column that holds the values as they were before the reverted change converted them. */
function originalsOf(wish: WantedSlot, parked: readonly Slot[], reverted: number): Slot | undefined {
  const older = parked.filter(
    ({ kind, shape, madeIn }) => kind === wish.kind && shape === wish.shape && madeIn < reverted,
  );
  return older.find(({ parking }) => parking?.change === reverted) ?? lastParked(older);
}

/**
 * Returns the slot that the reverted change parked or, if that has been restored since, the element's last parked slot.
 */
function slotToReturn(wish: WantedSlot, parked: readonly Slot[], reverted: number): Slot | undefined {
  const slot = parked.find(({ parking }) => parking?.change === reverted) ?? lastParked(parked);
  if (!slot || (slot.kind === wish.kind && slot.shape === wish.shape)) return slot;
  const change = slot.parking?.change;
  throw new ModelwrightError(
    'CONFLICT',
    `Change ${change} is in the way: it dropped ${labelOf(wish)} again, with another type.`,
    {
      hint: `Nothing was changed. Revert change ${change} instead.`,
    },
  );
}

/** Whether a parked slot belongs to today's tables. An entity that was non-persistent for a while has a new table. */
function fitsTables({ next }: Migration, { entity, member }: WantedSlot, slot: Slot): boolean {
  const tableOf = (id: string): Slot | undefined => next.layout.find('table', id);
  if (member?.kind === 'attribute') return slot.table === tableOf(entity.id)?.name;
  return endsOf(slot).every((id) => (tableOf(id)?.madeIn ?? 0) <= slot.madeIn);
}

/**
 * Restores parked slots, for a revert or for an element that an earlier stage of the same change had parked. A name
 * that a script creates again starts empty.
 */
export async function bringBackParked(migration: Migration): Promise<void> {
  const { previous, next, held, wanted, report, reverted, returning } = migration;
  if (reverted === undefined && returning.length === 0) return;
  const holdsValues = ({ kind }: Pick<Slot, 'kind'>): boolean => kind !== 'sequence' && kind !== 'index';
  const parked = groupBy(previous.layout.parked().filter(holdsValues), ({ element }) => element);
  const purged = new Set(previous.layout.purged().map(({ element }) => element));
  const wishes = [...wanted.values()].filter(holdsValues);
  for (const wish of [...wishes.filter(({ member }) => !member), ...wishes.filter(({ member }) => member)]) {
    const { kind, element, entity, member } = wish;
    if (next.layout.find(kind, element)) continue;
    const candidates = parked.get(element)?.filter((slot) => fitsTables(migration, wish, slot)) ?? [];
    const named = returning
      .flatMap((number) => candidates.find((slot) => slot.number === number) ?? [])
      .find((slot) => slot.kind === kind && slot.shape === wish.shape);
    if (member && slotOfMember(held, element)) {
      // Converting an association loses nothing, so only attributes have originals to restore.
      const originals =
        member.kind === 'attribute' && reverted !== undefined && (named ?? originalsOf(wish, candidates, reverted));
      if (originals) await migration.bringBack(originals);
      continue;
    }
    const slot = named ?? (reverted === undefined ? undefined : slotToReturn(wish, candidates, reverted));
    if (slot) await migration.bringBack(slot);
    if (reverted === undefined || (member && !migration.previousOf(entity))) continue;
    const count = slot ? await migration.count(idsWithValues(slot)) : 0;
    if (count > 0) report.values.push(`Brings back ${describeContent(count, wish)}`);
    if (!slot && purged.has(element)) report.values.push(`${labelOf(wish)} comes back empty: it was purged`);
  }
}
