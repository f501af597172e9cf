import { randomBytes } from 'node:crypto';
import type { Session } from '../../records/index.js';
import { type Page, type PageRequest, readPage } from '../../records/index.js';
import { type Connection, queryNumber } from '../../storage/database.js';
import { type Cell, sql, TRUE } from '../../storage/sql.js';
import { writeNote } from '../../workspace/notes.js';
import type { Viewing } from './shapes.js';

// Each read as another user is stored as a note whose name sorts by time. The audit trail records only writes.
const PREFIX = 'viewing/';
const IS_VIEWING = sql`name LIKE ${`${PREFIX}%`}`;

export const recordViewing = (tx: Connection, viewing: Viewing): Promise<void> =>
  writeNote(tx, `${PREFIX}${viewing.at}/${randomBytes(6).toString('hex')}`, JSON.stringify(viewing));

/** Newest first. */
export async function listViewings(session: Session, request: PageRequest): Promise<Page<Viewing>> {
  const { tx } = session;
  const page = await readPage<Cell[]>(session, request, () => ({
    query: 'viewings',
    isDescending: [true],
    keysOf: ([name]) => [String(name)],
    read: ([last], offset, limit) =>
      tx.query(sql`SELECT name, text FROM sys_notes WHERE ${IS_VIEWING} AND ${last ? sql`name < ${String(last)}` : TRUE}
        ORDER BY name DESC LIMIT ${limit} OFFSET ${offset}`),
    count: () => queryNumber(tx, sql`SELECT count(*) FROM sys_notes WHERE ${IS_VIEWING}`),
  }));
  return { ...page, items: page.items.map(([, text]) => JSON.parse(String(text)) as Viewing) };
}
