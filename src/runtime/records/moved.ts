import { hasType, type Member } from '../../mdl/model/domain.js';
import { queryNumber } from '../../storage/database.js';
import { and, not, or, raw, type Sql, sql, TRUE } from '../../storage/sql.js';
import { literalPattern } from '../../storage/text-pattern.js';
import { isVisible, shows } from '../access/guards.js';
import { authorOf } from '../caller.js';
import type { Session } from '../session.js';
import type { Row } from '../sql/row.js';

// A record whose sort field changes between two pages would come twice, or never. The audit trail says which records
// have moved since the first page, and where they were.

export const lastAuditEntry = ({ tx }: Session): Promise<number> =>
  queryNumber(tx, raw('SELECT max(id) FROM sys_audit'));

export interface Moves {
  /** The record sorts by the values that it has now. */
  readonly hasStayed: Sql;
  /** Absent where the records that have moved are left out. */
  readonly former?: {
    readonly hasMoved: Sql;
    /** What the record held at the first page. */
    valueOf(member: Member): Sql;
  };
}

/** Otherwise a record, or its field, may have been hidden from the caller while it held the former value. */
const maySeeFormerValues = (session: Session, row: Row, members: readonly Member[]): boolean =>
  session.caller.scopes.includes('admin') ||
  (isVisible(session, row) === TRUE && members.every((member) => shows(session, row, member) === TRUE));

/** How the records have moved in an order by `members`, since an entry of the audit trail. */
export function movesSince(session: Session, row: Row, members: readonly Member[], lastEntry: number): Moves {
  const { dialect } = session.tx;
  const since = dialect.param('long', lastEntry);
  const changes = ({ id }: Member): Sql =>
    sql`(a.op = 'update' AND ${dialect.matches(raw('a.before_image'), literalPattern('contains', `"${id}":`, false))})`;
  // With + 0 the index on the record is the only one that applies. The other would be read anew for each record.
  const entriesOfRecord = (condition: Sql): Sql =>
    sql`FROM sys_audit a WHERE a.record_id = ${row.id} AND a.id + 0 > ${since} AND ${condition}`;
  // The OFFSET keeps PostgreSQL from reading the whole trail into a hash table instead.
  const hasEntry = (condition: Sql): Sql => sql`EXISTS (SELECT 1 ${entriesOfRecord(condition)} LIMIT 1 OFFSET 0)`;

  if (!maySeeFormerValues(session, row, members)) {
    const { userId = null, keyId = '' } = authorOf(session.caller);
    const isOwn = sql`a.user_id = ${dialect.param('long', userId)} AND coalesce(a.key_id, '') = ${keyId}`;
    const movedByCaller = members.map((one) => and([shows(session, row, one), hasEntry(and([isOwn, changes(one)]))]));
    return { hasStayed: not(or(movedByCaller)) };
  }

  const changesAny = or(members.map(changes));
  const types = session.schema.domain.family(row.entity).map(({ id }) => id);
  return {
    hasStayed: not(hasEntry(changesAny)),
    former: {
      hasMoved: sql`${row.id} IN (SELECT a.record_id FROM sys_audit a
        WHERE a.id > ${since} AND ${dialect.isIn(raw('a.entity_id'), 'text', types)} AND ${changesAny})`,
      valueOf(member) {
        const path = hasType(member, 'Enumeration') ? [member.id, 'name'] : [member.id];
        const before = dialect.fromJson(raw('a.before_image'), path, member.storedAs);
        const first = sql`SELECT ${before} ${entriesOfRecord(changes(member))} ORDER BY a.id + 0 LIMIT 1`;
        return sql`(CASE WHEN ${not(shows(session, row, member))} THEN NULL
          WHEN ${hasEntry(changes(member))} THEN (${first}) ELSE ${row.column(member)} END)`;
      },
    },
  };
}
