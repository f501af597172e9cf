import type { Row } from '../../core/index.js';
import { isVisible, shows } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { AuditMark } from '../../storage/audit-mark.js';
import { and, FALSE, not, or, type Sql, sql, TRUE } from '../../storage/sql.js';
import type { EarlierState, Reached } from '../audit/earlier-state.js';
import type { Session } from '../session.js';

// A record whose sort field changes between two pages would come twice, or never. So it keeps the place that it had
// at the first page. One that was hidden then is left out, because its place would tell what it held.

export interface Moves {
  /** The record sorts by the values that it has now. */
  readonly hasStayed: Sql;
  /** True for a record that may have moved, and that sorts by `valueOf`. */
  readonly keepsPlace: Sql;
  /** True for a record that may have moved, if what the caller saw of it cannot be known. */
  readonly isLost: Sql;
  /** What the record showed the caller at the first page. */
  valueOf(member: Member): Sql;
  readonly nextMovesSince?: () => Promise<AuditMark>;
}

/** How the records have moved in an order by `members`. */
export function movesSince(
  session: Session,
  earlier: EarlierState,
  row: Row,
  members: readonly Member[],
  reached?: Reached,
): Moves {
  const { permissions } = session;
  const { entity } = row;
  const alwaysShown = members.filter((member) => shows(session, row, member) === TRUE);
  const others = members.filter((member) => !alwaysShown.includes(member));
  const showed = (member: Member): Sql => earlier.matched(row, permissions.reading(entity, member));
  // A field that only some records show counts as empty in the others, so showing or hiding it is a move too.
  const othersMoved = others.map(
    (member) => sql`(CASE WHEN ${shows(session, row, member)}
      THEN ${or([not(showed(member)), earlier.hasChanged(row, [member])])} ELSE ${showed(member)} END)`,
  );
  const shownReached = reached && alwaysShown.includes(reached.member) ? reached : undefined;
  const changed = alwaysShown.length > 0 ? earlier.moves(entity, alwaysShown, shownReached) : undefined;
  const hasMoved = or([changed ? sql`${row.id} IN (${changed.ids})` : FALSE, ...othersMoved]);
  const viewing = permissions.viewing(entity);
  const wasVisible =
    isVisible(session, row) === TRUE ? TRUE : and([not(earlier.isNew(row)), earlier.matched(row, viewing)]);
  return {
    hasStayed: not(or([earlier.hasChanged(row, alwaysShown), ...othersMoved])),
    keepsPlace: and([hasMoved, wasVisible]),
    isLost: or([
      and([hasMoved, earlier.isRelinked(row, viewing)]),
      ...others.map((member) => earlier.isRelinked(row, permissions.reading(entity, member))),
    ]),
    nextMovesSince: changed?.nextMovesSince,
    valueOf: (member) =>
      others.includes(member)
        ? sql`(CASE WHEN ${showed(member)} THEN ${earlier.valueOf(row, member)} END)`
        : earlier.valueOf(row, member),
  };
}
