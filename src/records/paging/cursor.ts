import { decrypt, encrypt } from '../../common/encryption.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import type { Schema } from '../../core/index.js';
import type { AuditMark } from '../../storage/audit-mark.js';
import { queryColumn } from '../../storage/database.js';
import { raw } from '../../storage/sql.js';
import type { Session } from '../session.js';

/** Where a page starts. A caller gets it encrypted, so it can neither read one nor make one up. */
export interface Cursor {
  /** A digest of the caller and the query. */
  readonly query: string;
  /** When the first page was read, in milliseconds. */
  readonly startedAt: number;
  /** Set where items can move: a digest of the model and the caller's roles at the first page, and the audit trail's mark then. */
  readonly origin: readonly [basis: string, ...AuditMark] | null;
  /** The page follows the item with these sort keys. Empty at the start of the list. */
  readonly after: readonly Value[];
  /** Set where sort keys cannot give the place: how many items lie between `after` and the page, and a digest of the page's first. */
  readonly anchor?: readonly [skip: number, digest: string];
  /** The entries of the audit trail up to here have moved no record that is still to come. */
  readonly movesSince?: AuditMark;
}

type Packed = [string, number, Cursor['origin'], Cursor['after'], (Cursor['anchor'] | null)?, AuditMark?];

const keys = new WeakMap<Schema, Buffer>();

async function keyOf({ schema, tx }: Session): Promise<Buffer> {
  const key =
    keys.get(schema) ?? Buffer.from((await queryColumn(tx, raw('SELECT cursor_key FROM sys_workspace'))).join(), 'hex');
  keys.set(schema, key);
  return key;
}

export async function writeCursor(session: Session, cursor: Cursor): Promise<string> {
  const { query, startedAt, origin, after, anchor, movesSince } = cursor;
  const packed: Packed = [query, startedAt, origin, after];
  if (anchor || movesSince) packed[4] = anchor ?? null;
  if (movesSince) packed[5] = movesSince;
  return encrypt(await keyOf(session), JSON.stringify(packed));
}

export async function readCursor(session: Session, text: string): Promise<Cursor> {
  const json = decrypt(await keyOf(session), text);
  if (json === undefined) {
    throw new ModelwrightError('INVALID_ARGUMENT', 'The cursor is damaged, or comes from another workspace.', {
      hint: "Send a reply's nextCursor exactly as it came, or leave cursor out to start again.",
    });
  }
  const [query, startedAt, origin, after, anchor, movesSince] = JSON.parse(json) as Packed;
  return { query, startedAt, origin, after, anchor: anchor ?? undefined, movesSince };
}
