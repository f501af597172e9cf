import { type Connection, queryNumber } from './database.js';
import { isPostgres } from './dialect.js';
import { joinSql, raw, sql } from './sql.js';

/** What a source lacks is empty text, so that `=` finds it. */
export const SOURCE_COLUMNS = ['author', 'user_id', 'key_id', 'client', 'tool', 'action'];

const NAMES = raw(SOURCE_COLUMNS.join());
const MOST_PRELOADED = 1000;

/** The id of a row with these values, which is added if there is none. */
export async function findOrAddSource(tx: Connection, source: readonly string[]): Promise<number> {
  const isSame = source.map((text, at) => sql`${raw(SOURCE_COLUMNS[at] ?? '')} = ${text}`);
  const found = await queryNumber(tx, sql`SELECT id FROM sys_audit_sources WHERE ${joinSql(isSame, ' AND ')} LIMIT 1`);
  return found || addSource(tx, source);
}

const valuesOf = (source: readonly string[]) => joinSql(source.map((text) => sql`${text}`));

async function addSource(tx: Connection, source: readonly string[]): Promise<number> {
  const [added] = await tx.execute(
    sql`INSERT INTO sys_audit_sources (${NAMES}) VALUES (${valuesOf(source)}) RETURNING id`,
  );
  return Number(added?.[0]);
}

/**
 * The same, for a writer beside others. On PostgreSQL it adds a row without looking, because two writers that each read
 * the table and add to it would be in conflict. So a source can have several rows. `earlierId` is one that this
 * transaction got before, and may have rolled back since.
 */
export async function storeSource(tx: Connection, source: readonly string[], earlierId?: number): Promise<number> {
  if (!isPostgres(tx.dialect)) return findOrAddSource(tx, source);
  if (earlierId === undefined) return addSource(tx, source);
  await tx.execute(
    sql`INSERT INTO sys_audit_sources (id, ${NAMES}) VALUES (${earlierId}, ${valuesOf(source)}) ON CONFLICT DO NOTHING`,
  );
  return earlierId;
}

/** The newest rows, where `storeSource` would not find them. */
export async function sourcesToPreload(tx: Connection): Promise<{ id: number; source: string[] }[]> {
  if (!isPostgres(tx.dialect)) return [];
  const rows = await tx.query(sql`SELECT id, ${NAMES} FROM sys_audit_sources ORDER BY id DESC LIMIT ${MOST_PRELOADED}`);
  return rows.map(([id, ...source]) => ({ id: Number(id), source: source.map(String) }));
}
