import { isReachable, type Row, shows, type Typed } from '../../core/index.js';
import { farEnd, type Link } from '../../mdl/model/domain.js';
import { and, sql, TRUE } from '../../storage/sql.js';
import type { Session } from '../session.js';

/**
 * A value of the one record that the links lead to. With `asCaller` it is empty where the caller may not read a link or
 * a record on the way.
 */
export function relatedValue(
  session: Session,
  row: Row,
  [link, ...links]: readonly Link[],
  asCaller: boolean,
  valueIn: (far: Row) => Typed,
): Typed {
  if (!link) return valueIn(row);
  const far = row.nested(farEnd(link));
  const isLinked = sql`${far.farKey(link)} = ${row.nearKey(link)}`;
  const isShown = asCaller
    ? [isReachable(session, far, link), link.reversed ? TRUE : shows(session, row, link.member)]
    : [];
  const { sql: value, type, sortKey } = relatedValue(session, far, links, asCaller, valueIn);
  const found = sql`(${far.select(value, and([isLinked, ...isShown]))})`;
  return { sql: found, type, sortKey: sortKey && session.tx.dialect.textOrder.key };
}
