import { LRUCache } from 'lru-cache';
import { memoizeByObject } from '../../common/memoize.js';
import type { Schema } from '../../core/index.js';
import { type AuditMark, isAfterMark, readAuditMark } from '../../storage/audit-mark.js';
import { and, raw, type Sql, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { BATCH_END, type IdRange, IS_BATCH } from './batches.js';

/** How many entries some batches hold, and the range of ids that they lie in. */
export interface Tally extends IdRange {
  readonly entries: number;
}

/** Of all remembered conditions together. */
const KEY_CHARACTERS = 200_000;
const NO_ENTRIES: Tally = { entries: 0, first: Number.MAX_SAFE_INTEGER, end: 0 };

// Entries leave the trail only with a new version of the workspace. So within one, a tally only has to be brought up to date.
const talliesIn = memoizeByObject(
  (_: Schema) =>
    new LRUCache<string, { tally: Tally; mark: AuditMark }>({
      maxSize: KEY_CHARACTERS,
      sizeCalculation: (_, key) => key.length,
    }),
);

/** Of the batches that match `condition`. `lookup` lets an index find them, for the first count. */
export async function tallyBatches({ tx, schema }: Session, condition: Sql, lookup: Sql): Promise<Tally> {
  const cache = talliesIn(schema);
  const key = JSON.stringify([condition.text, condition.params], (_, value) =>
    typeof value === 'bigint' ? String(value) : value,
  );
  const mark = await readAuditMark(tx);
  const last = cache.get(key);
  // The tally of a transaction that began later counts entries that this one cannot see.
  const known = last && last.mark[0] <= mark[0] ? last : undefined;
  const isUncounted = known ? isAfterMark(tx.dialect, known.mark, raw('b.id'), 'b') : lookup;
  const [[entries, first, end] = []] =
    await tx.query(sql`SELECT sum(${BATCH_END} - b.id), min(b.id + 0), max(${BATCH_END})
    FROM sys_audit b WHERE ${and([known ? raw('b.span + 0 > 0') : IS_BATCH, isUncounted, condition])}`);
  const before = known?.tally ?? NO_ENTRIES;
  const tally = {
    entries: before.entries + Number(entries),
    first: Math.min(before.first, Number(first ?? before.first)),
    end: Math.max(before.end, Number(end)),
  };
  if (!last || last.mark[0] < mark[0]) cache.set(key, { tally, mark });
  return tally;
}
