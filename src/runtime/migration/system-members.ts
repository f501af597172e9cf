import type { Member } from '../../mdl/model/domain.js';
import { sql } from '../../storage/sql.js';
import type { Migration } from './migration.js';
import type { Slots } from './wanted-slots.js';

/** A system member that is now declared higher or lower in its hierarchy. To its users it is the same field. */
export interface Move {
  readonly from: Member;
  readonly to: Member;
}

const systemMembersOnlyIn = (slots: Slots, others: Slots): Member[] =>
  [...slots].flatMap(([key, { member }]) => (member?.system && !others.has(key) ? [member] : []));

export function movedSystemMembers({ previous }: Migration, held: Slots, wanted: Slots): Move[] {
  const { domain } = previous;
  const added = systemMembersOnlyIn(wanted, held);
  return systemMembersOnlyIn(held, wanted).flatMap((from) => {
    const relatives = [...domain.lineage(from.declaredIn), ...domain.family(from.declaredIn)].map(({ id }) => id);
    return added
      .filter((to) => to.system === from.system && relatives.includes(to.declaredIn.id))
      .map((to) => ({ from, to }));
  });
}

export async function copyMovedValues({ tx, previous, next }: Migration, moves: readonly Move[]): Promise<void> {
  for (const { from, to } of moves) {
    const table = next.table(to.declaredIn);
    await tx.query(sql`UPDATE ${table} SET ${next.column(to)} = source.${previous.column(from)}
      FROM ${previous.table(from.declaredIn)} source WHERE source.id = ${table}.id`);
  }
}
