import { cached } from '../../common/collections.js';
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
import { Sql } from '../../storage/sql.js';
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

/** Few sizes make few statement texts, which the engines keep prepared. */
const ROWS_PER_STATEMENT = [111, 27, 9, 3, 1];

function statementsFor({ param }: Dialect): { first: string; others: Map<number, string> } {
  const marks = (...types: ScalarType[]): string => types.map((type) => param(type, null).text).join();
  const shared = marks('long', 'integer', 'integer', 'integer');
  const others = (rows: number): string => {
    const values = Array.from({ length: rows }, (_, n) => `(${n},${marks('long', 'text', 'text')})`);
    return `WITH batch (id, place, entity, op) AS (VALUES (${shared})), added (n, record, old, new) AS (VALUES ${values.join()})
      INSERT INTO sys_audit (id, place, entity, op, record_id, before_image, after_image)
      SELECT id + place + n, place + n, entity, op, record, old, new FROM batch CROSS JOIN added`;
  };
  return {
    first: `INSERT INTO sys_audit (place, entity, op, record_id, span, source, made_at, call_id, restores, before_image, after_image)
      VALUES (0, ${marks('integer', 'integer', 'long', 'integer', 'integer', 'long', 'binary', 'binary', 'text', 'text')})`,
    others: new Map(ROWS_PER_STATEMENT.map((rows) => [rows, others(rows)])),
  };
}

const statements = new WeakMap<Dialect, ReturnType<typeof statementsFor>>();

async function writeBatch(session: Session, first: PackedEntry, others: readonly PackedEntry[]): Promise<void> {
  const { tx, schema, now, trail } = session;
  const { dialect } = tx;
  const texts = cached(statements, dialect, () => statementsFor(dialect));
  const kind = [entityNumber(schema, first.entityId), AUDITED_OPERATIONS.indexOf(first.op)];
  const calls = [trail.call, trail.restores].map((call) => dialect.encode('binary', packCall(call)));
  const shared = [1 + others.length, trail.isStaged ? 0 : await sourceOf(session), now.getTime(), ...calls];
  const own = [...kind, dialect.encode('long', first.recordId), ...shared, first.before, first.after];
  const [inserted] = await (others.length > 0
    ? tx.execute(new Sql(`${texts.first} RETURNING id`, own))
    : tx.execute(new Sql(texts.first, own), 'no rows'));
  let done = 0;
  for (const [rows, text] of texts.others) {
    for (; done + rows <= others.length; done += rows) {
      const params: unknown[] = [inserted?.[0], done + 1, ...kind];
      for (const { recordId, before, after } of others.slice(done, done + rows))
        params.push(dialect.encode('long', recordId), before, after);
      await tx.execute(new Sql(text, params));
    }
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
