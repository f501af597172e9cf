import { chunks } from '../../common/collections.js';
import { requireHeapRoom } from '../../common/heap.js';
import { shareLoop } from '../../common/turns.js';
import {
  AUDITED_OPERATIONS,
  type AuditedOperation,
  BATCH_ENTRIES,
  type Image,
  unpackCall,
  unpackImage,
} from '../../storage/audit-format.js';
import { queryColumn } from '../../storage/database.js';
import { PART_BYTES, partsBySize } from '../../storage/sizes.js';
import { and, type Cell, raw, type Sql, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { idsOfCall, type Order } from './batches.js';
import type { Entry } from './entries.js';
import { numberingOf } from './numbering.js';

export interface StoredEntry extends Entry {
  /** Rises with time, among the entries of any one record. */
  readonly id: number;
  readonly call: string;
  readonly madeAt: string;
  readonly author: string;
  readonly userId?: string;
  readonly keyId?: string;
  readonly client?: string;
  readonly tool?: string;
  readonly action?: string;
  readonly restores?: string;
}

/** The condition that the entry `a` has this operation. */
export const hasOp = (op: AuditedOperation): Sql => raw(`a.op = ${AUDITED_OPERATIONS.indexOf(op)}`);

const COLUMNS = raw(`a.id, b.call_id, b.made_at, s.author, s.user_id, s.key_id, s.client, s.tool, s.action, b.restores,
  a.op, a.entity, a.record_id, a.before_image, a.after_image`);
export const IMAGE_BYTES = raw('coalesce(octet_length(a.before_image), 0) + coalesce(octet_length(a.after_image), 0)');

const IDS_AT_ONCE = 20_000;

const textOf = (cell: Cell | undefined): string | undefined => (cell ? String(cell) : undefined);

async function readByIds({ tx, schema }: Session, ids: readonly number[]): Promise<StoredEntry[]> {
  const { idOf } = numberingOf(schema);
  const imageIn = (cell: Cell | undefined): Image | undefined =>
    typeof cell === 'string' ? unpackImage(cell, idOf) : undefined;
  const rows = await tx.query(sql`SELECT ${COLUMNS} FROM sys_audit a CROSS JOIN sys_audit b
    LEFT JOIN sys_audit_sources s ON s.id = b.source WHERE b.id = a.id - a.place AND ${tx.dialect.isIn(raw('a.id'), 'long', ids)}`);
  const entries = rows.map(([id, call, madeAt, author, userId, keyId, client, tool, action, restores, ...own]) => ({
    id: Number(id),
    call: unpackCall(call as Buffer),
    madeAt: new Date(Number(madeAt)).toISOString(),
    author: String(author),
    userId: textOf(userId),
    keyId: textOf(keyId),
    client: textOf(client),
    tool: textOf(tool),
    action: textOf(action),
    restores: restores ? unpackCall(restores as Buffer) : undefined,
    op: AUDITED_OPERATIONS[Number(own[0])] as AuditedOperation,
    entityId: idOf(Number(own[1])) ?? '',
    recordId: String(own[2]),
    before: imageIn(own[3]),
    after: imageIn(own[4]),
  }));
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

/**
 * Reads the entries in the order of `ids`, a few megabytes at a time. It ends early, after at least one entry, where
 * their images would pass `mostBytes`.
 */
export async function* readEntries(
  session: Session,
  ids: readonly number[],
  mostBytes = Infinity,
): AsyncGenerator<StoredEntry[]> {
  const { tx } = session;
  let bytesRead = 0;
  for (const some of chunks(ids, BATCH_ENTRIES)) {
    const rows = await tx.query(
      sql`SELECT a.id, ${IMAGE_BYTES} FROM sys_audit a WHERE ${tx.dialect.isIn(raw('a.id'), 'long', some)}`,
    );
    const sizes = new Map(rows.map(([id, bytes]) => [Number(id), Number(bytes)]));
    const sizeOf = (id: number): number => sizes.get(id) ?? 0;
    for (const part of partsBySize(some, sizeOf)) {
      const bytes = part.reduce((sum, id) => sum + sizeOf(id), 0);
      if (bytesRead > 0 && bytesRead + bytes > mostBytes) return;
      bytesRead += bytes;
      await shareLoop();
      // An image is held as text, and again as values.
      if (bytes > PART_BYTES) requireHeapRoom(2 * bytes);
      yield await readByIds(session, part);
    }
  }
}

/** All of a call's entries, in chunks that are small in number and in bytes. */
export async function* entriesOfCall(session: Session, call: string, order: Order): AsyncGenerator<StoredEntry[]> {
  for await (const ids of idsOfCall(session.tx, call, order)) yield* readEntries(session, ids);
}

/** The entries of some records, newest first and in chunks. In `condition`, `a` is the entry. */
export async function* entriesOfRecords(
  session: Session,
  recordIds: readonly string[],
  condition: Sql,
): AsyncGenerator<StoredEntry[]> {
  const { tx } = session;
  const isAsked = and([tx.dialect.isIn(raw('a.record_id'), 'long', recordIds), condition]);
  for (let last: number | undefined = Number.MAX_SAFE_INTEGER; last !== undefined; ) {
    const entries: Sql = sql`sys_audit a WHERE ${isAsked} AND a.id + 0 < ${tx.dialect.param('long', last)}`;
    const ids: number[] = (
      await queryColumn(tx, sql`SELECT a.id FROM ${entries} ORDER BY a.id + 0 DESC LIMIT ${raw(IDS_AT_ONCE)}`)
    ).map(Number);
    yield* readEntries(session, ids);
    last = ids[IDS_AT_ONCE - 1];
  }
}
