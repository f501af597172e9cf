import { packCall } from '../../storage/audit-format.js';
import { queryNumber } from '../../storage/database.js';
import { partsBySize } from '../../storage/sizes.js';
import { and, raw, sql } from '../../storage/sql.js';
import { writeNote } from '../../workspace/notes.js';
import type { Session } from '../session.js';
import { BATCH_END, IS_BATCH } from './batches.js';
import { PRUNING_NOTE, type Pruning, readPruning } from './pruning.js';
import { IMAGE_BYTES } from './read-entries.js';

const ROWS_PER_DELETE = 5000;

export interface Pruned {
  readonly entries: number;
  /** Entries that are old enough, but come after one that is not. */
  readonly kept: number;
}

/** Hides the oldest entries from every reader at once. Call it in a change, whose new version ends the cursors that read them. */
export async function markPruned({ tx }: Session, before: Date): Promise<Pruned> {
  const long = (value: number) => tx.dialect.param('long', value);
  const earlier = await readPruning(tx);
  const batches = sql`sys_audit b WHERE ${IS_BATCH}`;
  const time = long(before.getTime());
  const lastId = await queryNumber(tx, raw('SELECT max(id) FROM sys_audit'));
  const firstYoung = await queryNumber(tx, sql`SELECT min(b.id + 0) FROM ${batches} AND b.made_at >= ${time}`);
  const firstId = firstYoung || lastId + 1;
  const [[entries, all] = []] =
    await tx.query(sql`SELECT sum(CASE WHEN b.id < ${long(firstId)} THEN b.span END), sum(b.span)
    FROM ${batches} AND b.made_at < ${time} AND b.id + 0 >= ${long(earlier?.firstId ?? 0)}`);
  const pruned = { entries: Number(entries), kept: Number(all) - Number(entries) };
  if (pruned.entries === 0) return pruned;
  const latest = new Date(Math.max(before.getTime(), Date.parse(earlier?.before ?? before.toISOString())));
  await writeNote(
    tx,
    PRUNING_NOTE,
    JSON.stringify({ before: latest.toISOString(), firstId, lastId } satisfies Pruning),
  );
  await tx.execute(sql`DELETE FROM sys_audit_sources WHERE NOT EXISTS (
    SELECT 1 FROM ${batches} AND b.source = sys_audit_sources.id AND ${BATCH_END} > ${long(firstId)} LIMIT 1 OFFSET 0)`);
  // This row is no entry. It stays, so that the ids do not start again in an empty table.
  if (firstId > lastId) await tx.execute(raw('INSERT INTO sys_audit (place) VALUES (0)'));
  return pruned;
}

/**
 * Deletes some rows of pruned entries, from the id `from` on. Returns where to go on, or undefined if none is left.
 * The records of a dropped specialization stay for as long as a revert can bring them back.
 */
export async function deletePruned({ tx, schema }: Session, from: number): Promise<number | undefined> {
  const { param } = tx.dialect;
  const firstId = (await readPruning(tx))?.firstId ?? 0;
  const sizes = await tx.query(sql`SELECT a.id, ${IMAGE_BYTES} FROM sys_audit a
    WHERE a.id >= ${param('long', from)} AND a.id < ${param('long', firstId)} ORDER BY a.id LIMIT ${raw(ROWS_PER_DELETE)}`);
  const [part] = partsBySize(sizes, ([, bytes]) => Number(bytes));
  if (!part) return undefined;
  const end = Number(part.at(-1)?.[0]) + 1;
  const parkedCalls = new Set(schema.layout.parked().flatMap(({ parking }) => parking?.auditCall ?? []));
  const isUnneeded = [...parkedCalls].map(
    (call) => sql`NOT EXISTS (SELECT 1 FROM sys_audit b
      WHERE b.id = sys_audit.id - sys_audit.place AND b.call_id = ${param('binary', packCall(call))})`,
  );
  await tx.execute(
    sql`DELETE FROM sys_audit WHERE id >= ${param('long', from)} AND id < ${param('long', end)} AND ${and(isUnneeded)}`,
  );
  return end;
}
