import { ModelwrightError } from '../../common/errors.js';
import { leadsToMany } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { BoundQuery } from '../../mdl/oql/bound.js';
import { checkView } from '../../mdl/oql/view.js';
import { FALSE, joinSql, raw, type Sql, sql } from '../../storage/sql.js';
import { TYPE_COLUMN } from '../schema/layout.js';
import type { Session } from '../session.js';
import { convert } from './convert.js';
import { fingerprint, KEYS, naturalOrder, querySql } from './query-sql.js';
import type { Surroundings } from './term-sql.js';

/** Whether each row stands for another record of the first source. Then it takes that id, and filters reach the indexes. */
function mirrorsRecords({ parts: [only, second], orderBy, limit, offset }: BoundQuery): boolean {
  if (only?.body.kind !== 'select' || second || orderBy.length > 0 || (limit ?? offset) !== undefined) return false;
  const { from, grouping, distinct } = only.body;
  const keepsRows = ({ kind, source }: (typeof from)[number], index: number): boolean =>
    'entity' in source &&
    (index === 0 || (source.link !== undefined && !leadsToMany(source.link) && (kind === 'inner' || kind === 'left')));
  return !grouping && !distinct && from.every(keepsRows);
}

/** A SELECT that looks like the view's table, had it one. Only the view's own rules apply, so it adds none. */
export function viewSql(session: Session, entity: Entity, rowOf: Surroundings['rowOf']): Sql {
  const { schema, tx } = session;
  const { view, errors } = checkView(schema.domain, entity);
  if (!view) {
    const reason = session.permissions.isOwner ? ` ${errors[0]?.text}` : '';
    throw new ModelwrightError('INVALID_SCRIPT', `The query of ${entity.name.text} cannot be run.${reason}`);
  }
  const { query, positions } = view;
  const columns = [...positions].map(([member, position]) => {
    const type = member.storedAs === 'binary' ? 'null' : member.storedAs;
    const value = convert(tx.dialect, raw(`c${position}`), query.columns[position]?.type ?? 'null', type);
    // A Boolean attribute is never empty.
    return sql`${type === 'boolean' ? sql`coalesce(${value}, ${FALSE})` : value} AS ${schema.column(member)}`;
  });
  // The place keeps the rows in order. The fingerprint keeps an old id from finding another row that has moved there.
  const id = mirrorsRecords(query)
    ? raw('k1')
    : sql`row_number() OVER (ORDER BY ${naturalOrder(query.columns.length)}) * 1000000 + ${fingerprint(KEYS)}`;
  const identity = [sql`${id} AS id`, raw(`${schema.typeNumber(entity)} AS ${TYPE_COLUMN}`)];
  const rows = querySql(query, { session, rowOf, querySql, grouped: new Map() });
  return sql`SELECT ${joinSql([...identity, ...columns])} FROM (${rows}) q`;
}
