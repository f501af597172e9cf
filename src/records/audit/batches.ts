import { chunks } from '../../common/collections.js';
import { BATCH_ENTRIES, packCall } from '../../storage/audit-format.js';
import type { Connection } from '../../storage/database.js';
import { and, joinSql, raw, type Sql, sql, TRUE } from '../../storage/sql.js';

// Finds entries through the indexes on batches. In the SQL, `b` is the first entry of a batch, and `a` is any entry.
// Adding 0 to a column keeps the planner from using its index, so that each statement has only the plan that it needs.

/** The ids of entries from `first` up to `end`, which is not included. */
export interface IdRange {
  readonly first: number;
  readonly end: number;
}

const PARTS_PER_STATEMENT = 100;

export const IS_BATCH = raw('b.span IS NOT NULL');
export const BATCH_END = raw('(b.id + b.span)');

/** The condition that the batch of the entry `a` matches. The OFFSET keeps PostgreSQL from starting with the batches. */
export const isInBatch = (condition: Sql): Sql =>
  condition === TRUE
    ? TRUE
    : sql`EXISTS (SELECT 1 FROM sys_audit b WHERE b.id = a.id - a.place AND ${condition} LIMIT 1 OFFSET 0)`;

/** The condition that the entry `a` belongs to the call. */
export const isEntryOf = (tx: Connection, call: string): Sql => isInBatch(isOfCall(tx, call));

/** False for text that is not the id of a call. */
export const isOfCall = ({ dialect }: Connection, call: string): Sql =>
  sql`b.call_id = ${dialect.param('binary', packCall(call))}`;

export const newestFirst = (ranges: readonly IdRange[]): IdRange[] => ranges.toSorted((a, b) => b.first - a.first);

/**
 * The newest batches that have entries within `bounds`, cut to those. Each of `parts` selects batches that one index
 * lists in order, so the work does not depend on the size of the trail.
 */
export async function newestBatches(
  tx: Connection,
  parts: readonly Sql[],
  bounds: IdRange,
  most: number,
): Promise<IdRange[]> {
  const id = (value: number): Sql => tx.dialect.param('long', value);
  let found: IdRange[] = [];
  for (const some of chunks(parts, PARTS_PER_STATEMENT)) {
    const lowest = found[most - 1]?.first ?? bounds.first;
    const isWithin = sql`${BATCH_END} > ${id(lowest)} AND ${BATCH_END} < ${id(bounds.end + BATCH_ENTRIES)}
      AND b.id + 0 < ${id(bounds.end)}`;
    const selects = some.map(
      (part) => sql`SELECT * FROM (SELECT b.id, ${BATCH_END} AS batch_end FROM sys_audit b
        WHERE ${and([IS_BATCH, part, isWithin])} ORDER BY ${BATCH_END} DESC LIMIT ${most}) part`,
    );
    const rows = await tx.query(
      sql`SELECT * FROM (${joinSql(selects, ' UNION ALL ')}) parts ORDER BY 2 DESC LIMIT ${most}`,
    );
    const ranges = rows.map(([first, end]) => ({ first: Number(first), end: Math.min(Number(end), bounds.end) }));
    found = newestFirst([...found, ...ranges]).slice(0, most);
  }
  return found;
}

/** The ids in ranges that are sorted newest first, in the same order. */
export function idsIn(ranges: readonly IdRange[], most: number): number[] {
  const ids: number[] = [];
  for (const { first, end } of ranges) for (let id = end - 1; id >= first && ids.length < most; id--) ids.push(id);
  return ids;
}

export type Order = 'oldest first' | 'newest first';

/** The ids of a call's entries, at most `BATCH_ENTRIES` at a time. */
export async function* idsOfCall(tx: Connection, call: string, order: Order): AsyncGenerator<number[]> {
  const isRising = order === 'oldest first';
  const [beyond, direction] = isRising ? [raw('>'), raw('ASC')] : [raw('<'), raw('DESC')];
  let passed = isRising ? 0 : Number.MAX_SAFE_INTEGER;
  let ids: number[] = [];
  for (let isFull = true; isFull; ) {
    const rows =
      await tx.query(sql`SELECT b.id, ${BATCH_END} FROM sys_audit b WHERE ${IS_BATCH} AND ${isOfCall(tx, call)}
      AND ${BATCH_END} ${beyond} ${tx.dialect.param('long', passed)} ORDER BY ${BATCH_END} ${direction} LIMIT ${raw(BATCH_ENTRIES)}`);
    for (const [first, end] of rows) {
      const own = idsIn([{ first: Number(first), end: Number(end) }], BATCH_ENTRIES);
      if (ids.length + own.length > BATCH_ENTRIES) {
        yield ids;
        ids = [];
      }
      ids.push(...(isRising ? own.reverse() : own));
      passed = Number(end);
    }
    isFull = rows.length === BATCH_ENTRIES;
  }
  if (ids.length > 0) yield ids;
}
