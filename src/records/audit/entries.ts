import { authorOf, type InsertColumn, insertRows } from '../../core/index.js';
import { AUDIT_TABLE } from '../../storage/audit-tables.js';
import { type Connection, optionalText } from '../../storage/database.js';
import { type Cell, joinSql, raw, type Sql, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import type { Image } from './images.js';

export const AUDITED_OPERATIONS = ['create', 'update', 'delete'] as const;

/** One write of one record. An update's images hold only what changed. */
export interface Entry {
  readonly op: (typeof AUDITED_OPERATIONS)[number];
  readonly entityId: string;
  readonly recordId: string;
  readonly before?: Image;
  readonly after?: Image;
}

export interface StoredEntry extends Entry {
  /** Rises with time, among the entries of any one record. */
  readonly id: string;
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

const OF_CALL = ['call_id', 'made_at', 'author', 'user_id', 'key_id', 'client', 'tool', 'action', 'restores'];
const COLUMNS = [...OF_CALL, 'op', 'entity_id', 'record_id', 'before_image', 'after_image'].map(
  (name): InsertColumn => ({
    name: raw(name),
    type: name === 'made_at' ? 'instant' : name === 'user_id' || name === 'record_id' ? 'long' : 'text',
  }),
);
const TABLE = raw(AUDIT_TABLE);

/** Written at once, so that entries commit, and roll back to a savepoint, with the writes that they describe. */
export async function audit({ tx, caller, now, trail }: Session, entries: readonly Entry[]): Promise<void> {
  const { name, userId, keyId, client } = authorOf(caller);
  // A client names itself, and PostgreSQL cannot store NUL.
  const who = [name, userId, keyId, client?.replaceAll('\0', '')];
  const shared = [trail.call, now.toISOString(), ...who, caller.tool, trail.action, trail.restores].map(
    (one) => one ?? null,
  );
  const rows = entries.map(({ op, entityId, recordId, before, after }) => [
    op,
    entityId,
    recordId,
    before ? JSON.stringify(before) : null,
    after ? JSON.stringify(after) : null,
  ]);
  await insertRows(tx, TABLE, COLUMNS, rows, { shared });
}

const parseImage = (cell: Cell | undefined): Image | undefined =>
  typeof cell === 'string' ? (JSON.parse(cell) as Image) : undefined;

/** `rest` is the statement from its condition on. */
export async function readEntries(tx: Connection, rest: Sql): Promise<StoredEntry[]> {
  const rows = await tx.query(sql`SELECT id, ${joinSql(COLUMNS.map(({ name }) => name))} FROM sys_audit WHERE ${rest}`);
  return rows.map(([id, call, madeAt, author, userId, keyId, client, tool, action, restores, ...entry]) => ({
    id: String(id),
    call: String(call),
    madeAt: String(tx.dialect.decode('instant', madeAt)),
    author: String(author),
    userId: optionalText(userId),
    keyId: optionalText(keyId),
    client: optionalText(client),
    tool: optionalText(tool),
    action: optionalText(action),
    restores: optionalText(restores),
    op: entry[0] as Entry['op'],
    entityId: String(entry[1]),
    recordId: String(entry[2]),
    before: parseImage(entry[3]),
    after: parseImage(entry[4]),
  }));
}
