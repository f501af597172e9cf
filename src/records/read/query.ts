import { memoizeByObject } from '../../common/memoize.js';
import type { Value } from '../../common/scalar.js';
import type { Typed } from '../../core/index.js';
import {
  countedIds,
  isVisible,
  mayBeLarge,
  type Narrowing,
  narrowingFor,
  Row,
  shownValue,
  textLength,
} from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { queryNumber } from '../../storage/database.js';
import { and, type Cell, FALSE, joinSql, or, raw, type Sql, sql, withSmallResult } from '../../storage/sql.js';
import type { Reached } from '../audit/earlier-state.js';
import { ID_FIELD } from '../names.js';
import { firstIds, narrowToFirst, type RecordSortKey } from '../paging/first-records.js';
import { orderSql, rangesAfter, selectKey } from '../paging/keyset.js';
import { type FirstPage, lostPlace, type Page, type PagedList, type PageRequest, readPage } from '../paging/page.js';
import type { Session } from '../session.js';
import { filterSql } from './filter.js';
import { movesSince } from './moved.js';
import { listedMembers, presentRecords, type RecordJson } from './present.js';
import { type Ordering, projectView, requireRead, type View } from './read.js';
import { scalarField } from './scalar-field.js';
import { type FoundRecord, selection } from './select.js';

export interface Query extends View, PageRequest {
  readonly where?: unknown;
  readonly orderBy?: readonly Ordering[];
}

interface Listed {
  readonly found: FoundRecord;
  readonly cells: readonly Cell[];
}

/** A field of a related record has a path in place of a member. */
type ListKey = RecordSortKey & { readonly path?: string };

const SMALL_PAGE_BYTES = 2 ** 19;
const [BYTES_PER_VALUE, BYTES_PER_CHARACTER] = [40, 4];

/** For one record. A view's values can be longer than its attributes say. */
const mostBytesOf = memoizeByObject((members: readonly Member[]): number =>
  members.some(mayBeLarge)
    ? Infinity
    : members.reduce(
        (sum, member) => sum + BYTES_PER_VALUE + BYTES_PER_CHARACTER * textLength(member),
        BYTES_PER_VALUE,
      ),
);

/** The id settles ties, so that pages neither overlap nor skip. It follows the last key, so that an index gives the order. */
function sortKeys(session: Session, row: Row, orderBy: readonly Ordering[]): ListKey[] {
  const keys = [...orderBy, { field: ID_FIELD, order: orderBy.at(-1)?.order }].map(
    ({ field, order }: Ordering): ListKey => {
      const { sql, type, sortKey, member, name, isRelated } = scalarField(session, row, field);
      const descending = order === 'desc';
      return isRelated
        ? { sql, type, sortKey, descending, path: name }
        : { sql, type, sortKey, member, descending, isId: !member };
    },
  );
  return keys.slice(0, keys.findIndex(({ isId }) => isId) + 1);
}

function reachedIn(
  { tx }: Session,
  [key, ...others]: readonly RecordSortKey[],
  [value]: readonly Value[],
): Reached | undefined {
  if (!key?.member || value === undefined) return undefined;
  // With no values for the other keys, every tie counts as ahead.
  return { member: key.member, isAhead: (sql) => or(rangesAfter(tx.dialect, [{ ...key, sql }, ...others], [value])) };
}

function recordList(
  session: Session,
  entity: Entity,
  { where, orderBy = [] }: Query,
  members: readonly Member[],
  narrowing: Narrowing,
  first: FirstPage | undefined,
): PagedList<Listed> {
  const { tx } = session;
  const row = new Row(session, entity);
  const now = first?.time ?? session.now;
  const matches = and([narrowing(row), isVisible(session, row), filterSql(session, row, where, now)]);
  const counting = withSmallResult(row.select(raw('count(*)'), matches));
  const present = sortKeys(session, row, orderBy);
  const sorted = present.map(({ member }) => member).filter((member) => member !== undefined);
  const hasPath = present.some(({ path }) => path !== undefined);
  // The audit trail gives the earlier values of a record's own fields only.
  const hasHistory = !entity.oql && !hasPath;
  const moves =
    first?.earlier && hasHistory
      ? movesSince(session, first.earlier, row, sorted, reachedIn(session, present, first.after))
      : undefined;
  const keys = present.map((key) => (moves && key.member ? { ...key, sql: moves.valueOf(key.member) } : key));
  const lost = and([moves?.isLost ?? FALSE, matches]);

  /** Each part has a SELECT of its own, because no index answers an OR of ranges in order. */
  const startingAfter = (after: readonly Value[], most: number): Sql => {
    const ranges = rangesAfter(tx.dialect, present, after);
    const narrowed = (part: Sql): Sql => narrowToFirst(tx.dialect, row, part, present, most);
    if (!moves) return narrowed(and([matches, or(ranges)]));
    // The first range holds the ties of the first key, which need no narrowing.
    const parts = ranges
      .map((range) => and([matches, range, moves.hasStayed]))
      .map((part, at) => firstIds(row, at === 0 ? part : narrowed(part), present, most));
    parts.push(firstIds(row, and([matches, moves.keepsPlace, or(rangesAfter(tx.dialect, keys, after))]), keys, most));
    return sql`${row.id} IN (${joinSql(parts, ' UNION ALL ')})`;
  };

  // Where the ids count a view's rows, a row is known by its values and by the records that it stems from.
  const counted = countedIds(session, entity, row.id);
  const telling: readonly (Typed & Partial<RecordSortKey>)[] = counted
    ? [
        ...listedMembers(session, entity).map((member) => ({
          sql: shownValue(session, row, member),
          type: member.storedAs,
        })),
        ...counted.lasting.map((origin): Typed => ({ sql: origin, type: 'long' })),
      ]
    : keys;
  // Most keys are among the values of the record, and need no column of their own.
  const isInRecord = ({ isId, member, type }: (typeof telling)[number]): boolean =>
    isId || (!moves && member !== undefined && type !== 'text' && members.includes(member));
  const selected = telling.filter((key) => !isInRecord(key));
  const keyValue = ({ found, cells }: Listed, key: (typeof telling)[number]): Value => {
    const place = selected.indexOf(key);
    if (place >= 0) return tx.dialect.decode(key.type, cells.at(place - selected.length));
    return key.member ? (found.values.get(key.member) ?? null) : found.id;
  };
  return {
    query: [
      'records',
      entity.id,
      where ?? {},
      present.map(({ member, path, type, descending }) => [member?.id ?? path, type, descending]),
    ],
    isDescending: counted ? undefined : keys.map(({ descending }) => descending),
    keysOf: (listed) => telling.map((key) => keyValue(listed, key)),
    async read(after, offset, limit) {
      if (lost !== FALSE && (await tx.query(sql`${row.select(raw(1), lost)} LIMIT 1`)).length > 0)
        throw lostPlace('a record has changed, and so have the links through which you may read it');
      const condition = startingAfter(after, offset + limit);
      const { columns, read } = selection(session, row, members);
      const skipping = offset > 0 ? sql` OFFSET ${offset}` : raw('');
      const page = sql`${row.select(joinSql([columns, ...selected.map(selectKey)]), condition)}
        ORDER BY ${orderSql(keys)} LIMIT ${raw(limit)}${skipping}`;
      const isSmall = !entity.oql && limit * mostBytesOf(members) <= SMALL_PAGE_BYTES;
      const rows = await tx.query(isSmall ? withSmallResult(page) : page);
      return rows.map((cells) => ({ found: read(cells), cells }));
    },
    count: () => queryNumber(tx, counting),
    nextMovesSince: moves?.nextMovesSince,
    moves:
      sorted.length > 0 || hasPath || counted?.lasting.length === 0 ? (hasHistory ? 'followed' : 'unknown') : undefined,
  };
}

export async function queryRecords(session: Session, entity: Entity, query: Query): Promise<Page<RecordJson>> {
  requireRead(session, entity);
  const projection = projectView(session, entity, query, 'list');
  const narrowing = await narrowingFor(session, entity);
  const page = await readPage(session, query, (first) =>
    recordList(session, entity, query, projection.members, narrowing, first),
  );
  const records = page.items.map(({ found }) => found);
  return { items: await presentRecords(session, projection, records), total: page.total, rest: page.rest };
}
