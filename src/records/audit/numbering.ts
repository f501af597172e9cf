import { memoizeByObject } from '../../common/memoize.js';
import type { Layout, Schema } from '../../core/index.js';

/** The trail names an entity or a member by the number of its first slot, which is short and never changes. */
interface Numbering {
  readonly numberOf: (id: string) => number | undefined;
  readonly idOf: (number: number) => string | undefined;
  /** Every entity that has ever had a table. */
  readonly entityIds: ReadonlySet<string>;
}

function numberSlots(layout: Layout): Numbering {
  const slots = [...layout.live(), ...layout.parked(), ...layout.purged()].sort((a, b) => b.number - a.number);
  const numbers = new Map(slots.map(({ element, number }) => [element, number]));
  const ids = new Map(slots.map(({ element, number }) => [number, element]));
  return {
    numberOf: (id) => numbers.get(id),
    idOf: (number) => ids.get(number),
    entityIds: new Set(slots.flatMap(({ kind, element }) => (kind === 'table' ? element : []))),
  };
}

const numberings = memoizeByObject(numberSlots);

/** The result is kept, so a migration may ask about its next schema only once it has created all the slots. */
export const numberingOf = ({ layout }: Schema): Numbering => numberings(layout);

/** 0 for an entity that never had a table, and so has no entries. */
export const entityNumber = (schema: Schema, id: string): number => numberingOf(schema).numberOf(id) ?? 0;

/** The key of a member in a stored image. */
export const imageKey = (schema: Schema, id: string): string => String(numberingOf(schema).numberOf(id) ?? id);
