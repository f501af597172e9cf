import type { Member } from '../../mdl/model/domain.js';
import { raw, type Sql, sql } from '../../storage/sql.js';
import type { Staging, TableCopy } from '../../storage/staging.js';
import type { Session } from '../session.js';
import { imageKey } from './numbering.js';
import { sourceOf } from './sources.js';

export const AUDIT_TABLE = 'sys_audit';

/** Turns an expression for a provisional id or AutoNumber into one for the real number. */
export type Renumbering = (number: Sql) => Sql;

/** How staged entries join the trail. They are of new records, so their before-images hold no number. */
export async function auditCopy(
  session: Session,
  staging: Staging,
  renumberId: Renumbering | undefined,
  byMember: ReadonlyMap<Member, Renumbering>,
): Promise<TableCopy> {
  const { fromJson, param } = staging.dialect;
  const staged = raw('after_image');
  let image = staged;
  for (const [{ id }, renumber] of byMember) {
    const key = imageKey(session.schema, id);
    // Inside a text, quotes are escaped, so this can only be the member's own key and value.
    const pair = (number: Sql): Sql => sql`${param('text', `"${key}":"`)} || coalesce(${number}, 0) || '"'`;
    const number = fromJson(staged, [key], 'long');
    image = sql`replace(${image}, ${pair(number)}, ${pair(renumber(number))})`;
  }
  const changes = new Map([
    ['id', raw(`id + ${await staging.takeRowIds(AUDIT_TABLE)}`)],
    ['source', raw(`source + ${await sourceOf(session)}`)],
    ['record_id', renumberId?.(raw('record_id')) ?? raw('record_id')],
    ['after_image', image],
  ]);
  return { table: AUDIT_TABLE, changes, isInOrder: true };
}
