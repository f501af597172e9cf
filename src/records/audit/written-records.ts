import { shareLoop } from '../../common/turns.js';
import { AUDITED_OPERATIONS, type AuditedOperation } from '../../storage/audit-format.js';
import { queryColumn } from '../../storage/database.js';
import { and, raw, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { idsOfCall, isEntryOf } from './batches.js';
import { numberingOf } from './numbering.js';

// What the trail says of records, without reading their images.

/** A record that a call wrote. */
export interface WrittenRecord {
  readonly id: string;
  readonly entityId: string;
  /** All that the call did to it, and what it did first and last. */
  readonly ops: ReadonlySet<AuditedOperation>;
  readonly first: { readonly op: AuditedOperation; readonly entryId: number };
  readonly last: { readonly op: AuditedOperation; readonly entryId: number };
}

/** By id, those of the records that the call wrote. */
export async function writtenAmong(
  { tx, schema }: Session,
  call: string,
  ids: readonly string[],
): Promise<Map<string, WrittenRecord>> {
  const written = new Map<string, WrittenRecord>();
  if (ids.length === 0) return written;
  const isAsked = and([tx.dialect.isIn(raw('a.record_id'), 'long', ids), isEntryOf(tx, call)]);
  const rows = await tx.query(
    sql`SELECT a.record_id, a.entity, a.op, min(a.id), max(a.id) FROM sys_audit a WHERE ${isAsked} GROUP BY 1, 2, 3`,
  );
  for (const [recordId, entity, opNumber, firstId, lastId] of rows) {
    const [id, op] = [String(recordId), AUDITED_OPERATIONS[Number(opNumber)] as AuditedOperation];
    const [first, last] = [
      { op, entryId: Number(firstId) },
      { op, entryId: Number(lastId) },
    ];
    const known = written.get(id);
    written.set(id, {
      id,
      entityId: numberingOf(schema).idOf(Number(entity)) ?? '',
      ops: new Set([...(known?.ops ?? []), op]),
      first: known && known.first.entryId < first.entryId ? known.first : first,
      last: known && known.last.entryId > last.entryId ? known.last : last,
    });
  }
  return written;
}

/** Each record that the call wrote, once, in the order of their first writes and in chunks. */
export async function* recordsOfCall(session: Session, call: string): AsyncGenerator<WrittenRecord[]> {
  const { tx } = session;
  for await (const ids of idsOfCall(tx, call, 'oldest first')) {
    await shareLoop();
    const recordIds = await queryColumn(
      tx,
      sql`SELECT DISTINCT record_id FROM sys_audit WHERE ${tx.dialect.isIn(raw('id'), 'long', ids)}`,
    );
    const records = [...(await writtenAmong(session, call, recordIds)).values()];
    yield records
      .filter(({ first }) => first.entryId >= (ids[0] ?? 0))
      .sort((a, b) => a.first.entryId - b.first.entryId);
  }
}

export async function countRecordsOfCall(
  session: Session,
  call: string,
  test: (record: WrittenRecord) => boolean,
): Promise<number> {
  let count = 0;
  for await (const records of recordsOfCall(session, call)) count += records.filter(test).length;
  return count;
}

/** For each of the ids that has entries: the id of the entity whose record had it. */
export async function auditedEntities({ tx, schema }: Session, ids: readonly string[]): Promise<Map<string, string>> {
  const isAsked = tx.dialect.isIn(raw('record_id'), 'long', ids);
  const rows = await tx.query(sql`SELECT DISTINCT record_id, entity FROM sys_audit WHERE ${isAsked}`);
  return new Map(rows.map(([id, entity]) => [String(id), numberingOf(schema).idOf(Number(entity)) ?? '']));
}
