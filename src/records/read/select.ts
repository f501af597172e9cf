import { LIMITS } from '../../common/limits.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Value } from '../../common/scalar.js';
import type { Grant, QueryContext } from '../../core/index.js';
import { compiled, hasColumn, isAnyId, keyOf, matchesAny, mayBeLarge, Row, textLength } from '../../core/index.js';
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

export interface SelectOptions {
  readonly allGrants?: boolean;
  readonly wholeValues?: boolean;
}

const keyOfMembers = memoizeByObject((members: readonly Member[]) => members.map(keyOf).join());

/** For `compiled`: all that decides a selection from one entity. */
export const keyOfSelection = (members: readonly Member[], { allGrants, wholeValues }: SelectOptions): string =>
  `${keyOfMembers(members)}${allGrants ? ' grants' : ''}${wholeValues ? ' whole' : ''}`;

const NO_GRANTS: readonly Grant[] = [];

/**
 * The columns to select for these members, and how to read them back. Where rights differ between records,
 * the SELECT also says which grants match each, and a record shows the union of what those allow.
 */
export function selection(
  context: QueryContext & Pick<Session, 'wholeValues'>,
  row: Row,
  members: readonly Member[],
  { allGrants = false, wholeValues = context.wholeValues }: SelectOptions = {},
): Selection {
  const { entity } = row;
  const key = keyOfSelection(members, { allGrants, wholeValues });
  const { conditional, read } = compiled(context, `read ${keyOf(entity)} ${key}`, (shared) =>
    rowReader(shared, entity, members, allGrants),
  );
  // Two values always fit in the heap.
  const large = wholeValues ? members.filter(hasColumn).filter(mayBeLarge) : [];
  const columns = row.reuse(context, `columns ${key}`, (shared, own) =>
    joinSql([
      own.id,
      own.type,
      large.length > 2
        ? shared.tx.dialect.unlessTooLarge(
            own.version,
            large.map((member) => own.column(member)),
          )
        : own.version,
      ...conditional.map((grant) => sql`CASE WHEN ${matchesAny(shared, own, [grant])} THEN 1 ELSE 0 END`),
      ...members
        .filter(hasColumn)
        .map((member) => (wholeValues ? own.column(member) : clipped(member, own.column(member)))),
    ]),
  );
  return { columns, read };
}

/** `conditional` are the grants that need a flag in each row. */
function rowReader(
  { schema, permissions, tx }: QueryContext,
  entity: Entity,
  members: readonly Member[],
  allGrants: boolean,
): Pick<Selection, 'read'> & { conditional: readonly Grant[] } {
  const { decode } = tx.dialect;
  const perRecord = allGrants || members.some((member) => !permissions.alwaysReads(entity, member));
  const candidates = perRecord ? permissions.grants(entity) : NO_GRANTS;
  const conditional = candidates.filter(({ xpath }) => xpath);
  let place = 3 + conditional.length;
  const fields = members.map((member) => ({
    member,
    storedAs: member.storedAs,
    place: hasColumn(member) ? place++ : undefined,
    showing: perRecord ? permissions.reading(entity, member) : undefined,
  }));
  const isOnlyType = schema.domain.family(entity).length === 1;
  const matching = (cells: readonly Cell[], type: Entity): Grant[] =>
    candidates.filter((grant) =>
      grant.xpath ? Number(cells[3 + conditional.indexOf(grant)]) === 1 : grant.type === type,
    );

  const read = (cells: readonly Cell[]): FoundRecord => {
    const type = isOnlyType ? entity : schema.typeOf(entity, Number(cells[1]));
    const grants = perRecord ? matching(cells, type) : NO_GRANTS;
    const values = new Map<Member, Value>();
    for (const { member, storedAs, place, showing } of fields) {
      if (!showing || showing.some((grant) => grants.includes(grant)))
        values.set(member, place === undefined ? null : decode(storedAs, cells[place]));
    }
    return { id: String(cells[0]), type, version: Number(cells[2]), values, grants };
  };
  return { conditional, read };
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
