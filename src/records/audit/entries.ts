import { memoizeByObject } from '../../common/memoize.js';
import type { ScalarType } from '../../common/scalar.js';
import {
  AUDITED_OPERATIONS,
  type AuditedOperation,
  BATCH_ENTRIES,
  type Image,
  packCall,
  packImage,
} from '../../storage/audit-format.js';
import type { Dialect } from '../../storage/dialect.js';
import { rowValues } from '../../storage/row-values.js';
import { raw, Sql, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { entityNumber, numberingOf } from './numbering.js';
import { sourceOf } from './sources.js';

// Writes the audit trail. `storage/audit-format.ts` describes its tables.

/** One write of one record. An update's images hold only what changed. */
export interface Entry {
  readonly op: AuditedOperation;
  readonly entityId: string;
  readonly recordId: string;
  readonly before?: Image;
  readonly after?: Image;
}

/** An entry whose images are in their stored form. */
export interface PackedEntry extends Omit<Entry, 'before' | 'after'> {
  readonly before: string | null;
  readonly after: string | null;
}

const COLUMNS = 'place, entity, op, record_id, before_image, after_image';
const BATCH_COLUMNS = 'span, source, made_at, call_id, restores';

function insertFirstSql({ param }: Dialect, withId: boolean): string {
  const marks = (...types: ScalarType[]): string => types.map((type) => param(type, null).text).join();
  return `INSERT INTO sys_audit (${COLUMNS}, ${BATCH_COLUMNS}${withId ? ', id' : ''}) VALUES (0,
    ${marks('integer', 'integer', 'long', 'text', 'text')}, ${marks('integer', 'integer', 'long', 'binary', 'binary')}
    ${withId ? `, ${marks('long')}` : ''})`;
}

/** Every write runs it, so its text is made once. */
const insertFirst = memoizeByObject((dialect: Dialect) => insertFirstSql(dialect, false));

async function writeBatch(session: Session, first: PackedEntry, others: readonly PackedEntry[]): Promise<void> {
  const { tx, schema, now, auditCall } = session;
  const { dialect } = tx;
  const [entity, op] = [entityNumber(schema, first.entityId), AUDITED_OPERATIONS.indexOf(first.op)];
  const calls = [auditCall.id, auditCall.restores].map((call) => dialect.encode('binary', packCall(call)));
  const shared = [
    1 + others.length,
    auditCall.staged === undefined ? await sourceOf(session) : 0,
    now.getTime(),
    ...calls,
  ];
  const params = [entity, op, dialect.encode('long', first.recordId), first.before, first.after, ...shared];
  let id: number;
  if (auditCall.staged !== undefined) {
    // Nobody else writes to that table, so there is no need to wait for an id.
    id = auditCall.staged + 1;
    auditCall.staged = id + others.length;
    await tx.execute(new Sql(insertFirstSql(dialect, true), [...params, dialect.encode('long', id)]), 'no rows');
  } else if (others.length > 0) {
    id = Number(await tx.execute(new Sql(`${insertFirst(dialect)} RETURNING id`, params)));
  } else {
    await tx.execute(new Sql(insertFirst(dialect), params), 'no rows');
    return;
  }
  const number = (value: number): Sql => dialect.param('long', value);
  const rows = others.map(({ recordId, before, after }, at) => [at + 1, recordId, before, after]);
  for (const values of rowValues(dialect, { types: ['integer', 'long', 'text', 'text'], shared: [], rows })) {
    await tx.execute(
      sql`WITH added (place, record, old, new) AS (${values}) INSERT INTO sys_audit (id, ${raw(COLUMNS)})
      SELECT ${number(id)} + place, place, ${number(entity)}, ${number(op)}, record, old, new FROM added`,
      'no rows',
    );
  }
}

export function packEntry({ schema }: Session, { op, entityId, recordId, before, after }: Entry): PackedEntry {
  const pack = (image?: Image): string | null => (image ? packImage(image, numberingOf(schema).numberOf) : null);
  return { op, entityId, recordId, before: pack(before), after: pack(after) };
}

/** Writes at once, so that entries commit, and roll back to a savepoint, with the writes that they describe. */
export async function auditPacked(session: Session, entries: readonly PackedEntry[]): Promise<void> {
  let start = 0;
  for (let first = entries[0]; first; first = entries[start]) {
    const { op, entityId } = first;
    const isLike = (entry?: PackedEntry): boolean => entry?.op === op && entry.entityId === entityId;
    let end = start + 1;
    while (end - start < BATCH_ENTRIES && isLike(entries[end])) end++;
    await writeBatch(session, first, entries.slice(start + 1, end));
    start = end;
  }
}

export const audit = (session: Session, entries: readonly Entry[]): Promise<void> =>
  auditPacked(
    session,
    entries.map((entry) => packEntry(session, entry)),
  );
