import { plural } from '../../common/text.js';
import { FILE_ENTITY, hasType, isCalculated, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { printType } from '../../mdl/print/print-element.js';
import { entityNumber, followMove, imageKey } from '../../records/index.js';
import { byteLength } from '../../storage/sizes.js';
import { raw, type Sql, sql } from '../../storage/sql.js';
import { columnIn, convertColumn } from './convert.js';
import { suspendUniqueIndexes } from './indexes.js';
import { isOfType, type Migration } from './migration.js';
import { labelOf } from './wanted-slots.js';

/** A member that has moved up or down the hierarchy, for the records of `types`. Users see it as the same field. */
export interface Move {
  readonly from: Member;
  readonly to: Member;
  /** The entities, in the next model, whose records are affected. */
  readonly types: Entity[];
}

function isSameField(from: Member, to: Member): boolean {
  if (from.declaredIn.id === to.declaredIn.id || isCalculated(from) || isCalculated(to)) return false;
  if (from.system || to.system) return from.system === to.system;
  if (from.kind !== 'attribute' || to.kind !== 'attribute') return false;
  // Contents move into the file store, but not out of it.
  if (from.storedAs === 'file') return false;
  return printType(from.definition.type) === printType(to.definition.type);
}

export function movedMembers(migration: Migration): Move[] {
  const { previous, next } = migration;
  const moves = new Map<string, Move>();
  for (const type of migration.after) {
    const old = migration.previousOf(type);
    if (!old) continue;
    const [had, has] = [previous.domain.members(old), next.domain.members(type)];
    for (const to of has.filter(({ id }) => !had.some((member) => member.id === id))) {
      const from = previous.domain.member(old, to.name);
      if (!from || has.some(({ id }) => id === from.id) || !isSameField(from, to)) continue;
      const key = `${from.id} ${to.id}`;
      moves.set(key, { from, to, types: [...(moves.get(key)?.types ?? []), type] });
    }
  }
  return [...moves.values()];
}

/** Lists the types whose values have moved from the member's column to another. */
export const typesMovedFrom = (moves: readonly Move[], memberId: string): Entity[] =>
  moves.flatMap(({ from, types }) => (from.id === memberId ? types : []));

/** For records that have become file documents, and have brought bytes of their own. */
async function storeMovedContents({ tx, next }: Migration, { to, types }: Move): Promise<void> {
  const [table, column, rows] = [next.table(to.declaredIn), next.column(to), isOfType(next, types)];
  const sibling = (name: string): Sql => next.column(next.builtInMember(FILE_ENTITY, name));
  await tx.execute(sql`UPDATE ${table} SET ${sibling('HasContents')} = TRUE, ${sibling('Size')} = ${byteLength(column)}
    WHERE ${rows} AND ${column} IS NOT NULL`);
  const numbers = types.map(({ id }) => entityNumber(next, id));
  const entries = tx.dialect.isIn(raw('entity'), 'long', numbers);
  const { moveContentsIn } = await import('../../files/move-in.js');
  await moveContentsIn(tx, { table, column, rows, entries, imageKey: imageKey(next, to.id) });
}

export async function copyMovedValues(migration: Migration, moves: readonly Move[]): Promise<void> {
  const { tx, previous, next } = migration;
  for (const { from, to, types } of moves) {
    const table = next.table(to.declaredIn);
    const source = sql`${previous.table(from.declaredIn)} source WHERE ${isOfType(next, types, raw('source'))}`;
    const count = await migration.count(sql`SELECT id FROM ${source} AND ${previous.column(from)} IS NOT NULL`);
    await suspendUniqueIndexes(migration, to.declaredIn);
    await tx.execute(sql`UPDATE ${table} SET ${next.column(to)} = source.${previous.column(from)}
      FROM ${source} AND source.id = ${table}.id`);
    if (to.kind === 'attribute' && hasType(to, 'Enumeration')) {
      // The same change may have dropped one of the values.
      const column = columnIn(next, to);
      await convertColumn(migration, column, column);
    }
    migration.report.moved.push(to.id);
    await followMove({ tx, schema: next }, types, from, to);
    if (to.storedAs === 'file') await storeMovedContents(migration, { from, to, types });
    const [old, now] = [from, to].map((member) => labelOf({ entity: member.declaredIn, member }));
    if (count > 0) migration.report.values.push(`Moves ${plural(count, 'value')} of ${old} to ${now}`);
  }
}
