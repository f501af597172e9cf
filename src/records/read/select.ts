import { LIMITS } from '../../common/limits.js';
import type { Value } from '../../common/scalar.js';
import type { Grant } from '../../core/index.js';
import { hasColumn, isAnyId, matchesAny, Row, textLength } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { type Cell, joinSql, raw, type Sql, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';

/** A record as it was read, with only the values that it shows to the caller. */
export interface FoundRecord {
  readonly id: string;
  readonly type: Entity;
  readonly version: number;
  /** The selected members that this record shows. Sets and calculated attributes are among them, but are filled in apart. */
  readonly values: ReadonlyMap<Member, Value>;
  /** The grants that match it; complete only if they were asked for. */
  readonly grants: readonly Grant[];
}

export interface Selection {
  readonly columns: Sql;
  read(cells: readonly Cell[]): FoundRecord;
}

/** No reply can hold more of a value, so no more is fetched. The excess shows that there is more. */
export const clipped = (member: Member, value: Sql): Sql =>
  member.storedAs === 'binary' || textLength(member) > LIMITS.replyCharacters
    ? sql`substr(${value}, 1, ${raw(LIMITS.replyCharacters + 1)})`
    : value;

/**
 * The columns to select for these members, and how to read them back. Where rights differ between records,
 * the SELECT also says which grants match each, and a record shows the union of what those allow.
 */
export function selection(
  session: Session,
  row: Row,
  members: readonly Member[],
  options: { allGrants?: boolean; wholeValues?: boolean } = {},
): Selection {
  const { schema, permissions, tx } = session;
  const { entity } = row;
  const perRecord = options.allGrants || members.some((member) => !permissions.alwaysReads(entity, member));
  const candidates = perRecord ? permissions.grants(entity) : [];
  const conditional = candidates.filter(({ xpath }) => xpath);
  const stored = members.filter(hasColumn);
  const columns = [
    row.id,
    row.type,
    row.version,
    ...conditional.map((grant) => sql`CASE WHEN ${matchesAny(session, row, [grant])} THEN 1 ELSE 0 END`),
    ...stored.map((member) =>
      options.wholeValues || session.wholeValues ? row.column(member) : clipped(member, row.column(member)),
    ),
  ];

  const read = (cells: readonly Cell[]): FoundRecord => {
    const type = schema.typeOf(entity, Number(cells[1]));
    const grants = candidates.filter((grant) =>
      grant.xpath ? Number(cells[3 + conditional.indexOf(grant)]) === 1 : grant.type === type,
    );
    const values = new Map<Member, Value>();
    let index = 3 + conditional.length;
    for (const member of members) {
      const cell = hasColumn(member) ? cells[index++] : null;
      const shown = !perRecord || permissions.reading(entity, member).some((grant) => grants.includes(grant));
      if (shown) values.set(member, tx.dialect.decode(member.storedAs, cell));
    }
    return { id: String(cells[0]), type, version: Number(cells[2]), values, grants };
  };
  return { columns: joinSql(columns), read };
}

/** By id: the grants that match each of the records. */
export async function matchingGrants(
  session: Session,
  entity: Entity,
  ids: readonly string[],
): Promise<Map<string, readonly Grant[]>> {
  const row = new Row(session, entity);
  const { columns, read } = selection(session, row, [], { allGrants: true });
  const rows = await session.tx.query(row.select(columns, isAnyId(session.tx.dialect, row.id, ids)));
  return new Map(rows.map(read).map(({ id, grants }) => [id, grants]));
}
