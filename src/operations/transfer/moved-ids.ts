import { insertRows } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Session } from '../../records/index.js';
import { raw, sql } from '../../storage/sql.js';

// Ids are unique across all objects, so a file's id may be taken by a record of another object. The row then gets a new
// one, and a note lets later files find it by the old id. No record of the same object has that id, so it is not ambiguous.

const [NOTES, NAME] = [raw('sys_notes'), raw('name')];
const COLUMNS = [NAME, raw('text')].map((name) => ({ name, type: 'text' as const }));

const prefixFor = ({ schema }: Session, entity: Entity): string =>
  `moved-id:${schema.domain.lineage(entity).at(-1)?.id}:`;

/** Maps ids from earlier files to the ids that their records got. Those records may have been deleted since. */
export async function readMovedIds(
  session: Session,
  entity: Entity,
  ids: readonly string[],
): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const prefix = prefixFor(session, entity);
  const isAsked = session.tx.dialect.isIn(
    NAME,
    'text',
    ids.map((id) => prefix + id),
  );
  const rows = await session.tx.query(sql`SELECT name, text FROM ${NOTES} WHERE ${isAsked}`);
  return new Map(rows.map(([name, id]) => [String(name).slice(prefix.length), String(id)]));
}

export async function noteMovedIds(
  session: Session,
  entity: Entity,
  moved: ReadonlyMap<string, string>,
): Promise<void> {
  const prefix = prefixFor(session, entity);
  const rows = [...moved].map(([old, id]) => [prefix + old, id]);
  await insertRows(session.tx, NOTES, COLUMNS, rows, { tail: 'ON CONFLICT (name) DO UPDATE SET text = excluded.text' });
}
