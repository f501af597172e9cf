import { createHash } from 'node:crypto';
import type { Value } from '../../common/scalar.js';
import { isAnyId, narrowingFor, Row } from '../../core/index.js';
import type { BoundRetrieve } from '../../mdl/microflow/bound.js';
import type { SourceRetrieve } from '../../mdl/pages/bound.js';
import { argumentValue, retrieveQuery } from '../../microflows/index.js';
import type { LiveObject } from '../../objects/index.js';
import type { RecordSortKey } from '../../records/index.js';
import { type LoadQuery, loadColumns } from '../../records/index.js';
import { readAuditMark } from '../../storage/audit-mark.js';
import { queryNumber } from '../../storage/database.js';
import { and, joinSql, raw, type Sql, sql, withSmallResult } from '../../storage/sql.js';
import type { Scope } from '../scope.js';
import type { NodeKey } from '../view.js';
import { lastOffset, type RowQuery, type Rows } from './criteria.js';
import { criterionSql } from './criterion-sql.js';
import { BLOCK, type Kept, type Query, stillKept } from './kept-rows.js';
import { LIST_LIMITS } from './limits.js';

function fingerprint({ text, params }: Sql, more: unknown): string {
  const values = params.map((param) => (typeof param === 'bigint' ? String(param) : param));
  return createHash('sha256')
    .update(JSON.stringify([text, values, more]))
    .digest('base64')
    .slice(0, 20);
}

/** The source's records that the user may see and that meet the criterion, in order. */
export async function sourceQuery(
  scope: Scope,
  retrieve: SourceRetrieve,
  { criterion, sort }: Pick<RowQuery, 'criterion' | 'sort'>,
): Promise<Query> {
  const { session } = scope;
  const values: Value[] = [];
  for (const { value, storedAs } of retrieve.arguments)
    values.push(argumentValue(storedAs, await scope.evaluate(value)));
  // A key that comes twice would keep the database from using its index.
  const others = retrieve.sort.filter(
    ({ member, links }) => member !== sort?.member || links.length + sort.links.length > 0,
  );
  const keys = sort ? [sort, ...others] : others;
  const { where, orderBy } = retrieveQuery(session, { where: retrieve.where, sort: keys }, values, true);
  const awaited = retrieve.awaitsUser && (await import('../../workflows/task-list.js')).awaitedTaskIds(session);
  const isAwaited = (row: Row): Sql[] => (awaited ? [sql`${row.id} IN (${awaited})`] : []);
  return { where: (row) => and([where(row), criterionSql(session, row, criterion), ...isAwaited(row)]), orderBy };
}

/** Those of the records that the query finds, in the order of the ids. */
export async function findAmong(
  { session, context }: Scope,
  { entity }: BoundRetrieve,
  query: Query,
  ids: readonly string[],
): Promise<LiveObject[]> {
  if (ids.length === 0) return [];
  const where = (row: Row): Sql => and([isAnyId(session.tx.dialect, row.id, ids), query.where(row)]);
  const found = new Map((await context.space.retrieve(entity, { where })).map((object) => [object.id, object]));
  return ids.flatMap((id) => found.get(id) ?? []);
}

/** Reads a range. One in the second half is read from the end, so that the last page is as cheap as the first. */
async function readRange<Item>(
  read: (query: LoadQuery) => Promise<Item[]>,
  { where, orderBy }: Query,
  [start, end]: readonly [number, number],
  total = Infinity,
): Promise<Item[]> {
  if (start <= total / 2) return read({ where, orderBy, offset: start, limit: end - start });
  const backwards = (row: Row): RecordSortKey[] => {
    const keys = orderBy(row).map((key) => ({ ...key, descending: !key.descending }));
    return keys.length > 0 ? keys : [{ sql: row.id, type: 'long', isId: true, descending: true }];
  };
  const stop = Math.min(end, total);
  return (await read({ where, orderBy: backwards, offset: total - stop, limit: stop - start })).reverse();
}

/** The rows that were last shown and are still in the source. One that others have pushed off the page stays usable. */
function shownRows(
  scope: Scope,
  retrieve: BoundRetrieve,
  query: Query,
  kept: Kept,
  wanted: RowQuery,
): Promise<LiveObject[]> {
  const from = Math.max(0, wanted.offset - kept.start);
  return findAmong(scope, retrieve, query, kept.ids.slice(from, from + wanted.limit));
}

export async function databaseRows(
  scope: Scope,
  key: NodeKey,
  retrieve: BoundRetrieve,
  wanted: RowQuery,
): Promise<Rows> {
  const { session, context } = scope;
  const [{ tx, schema }, { entity }] = [session, retrieve];
  const stateKey = `${key}#rows`;
  const source = await sourceQuery(scope, retrieve, wanted);
  const stored = scope.state<Kept>(stateKey);
  if (scope.sought !== undefined && stored && stored.ids.length > 0)
    return { objects: await shownRows(scope, retrieve, source, stored, wanted), offset: wanted.offset, hasMore: false };

  const row = new Row(session, entity);
  const keys = source.orderBy(row);
  const [matching, sorting] = [row.select(row.id, source.where(row)), joinSql(keys.map(({ sql }) => sql))];
  const filter = fingerprint(matching, schema.version);
  const order = fingerprint(
    sorting,
    keys.map(({ descending }) => descending),
  );
  // What is kept spares the query, but the view still rests on it.
  context.run.collectQueries().add(matching.text).add(sorting.text);
  const mark = await readAuditMark(tx);
  const listing = { entity, query: source, text: `${matching.text} ${sorting.text}`, now: { mark, filter, order } };
  const kept = await stillKept(session, listing, stored);

  let narrowed: Promise<Query> | undefined;
  const query = (): Promise<Query> =>
    (narrowed ??= narrowingFor(session, entity).then((narrowing) => ({
      ...source,
      where: (listed) => and([narrowing(listed), source.where(listed)]),
    })));
  const count = async (): Promise<number> => {
    const counted = new Row(session, entity);
    return queryNumber(tx, withSmallResult(counted.select(raw('count(*)'), (await query()).where(counted))));
  };

  // A first page that is not full needs no count.
  let total = kept?.total ?? (wanted.offset > 0 ? await count() : undefined);
  const offset = wanted.offset < (total ?? 1) ? wanted.offset : lastOffset(total ?? 0, wanted.limit);
  // Without a count, one more row tells whether there are more.
  const end = Math.min(offset + wanted.limit + (total === undefined ? 1 : 0), total ?? Infinity);
  let [start, ids] = kept?.order === order ? [kept.start, kept.ids] : [0, [] as readonly string[]];
  let objects: LiveObject[] = [];
  if (end > offset && (entity.oql || wanted.limit > LIST_LIMITS.shownRows)) {
    // The id of a view's row may only be its place.
    objects = await readRange((part) => context.space.retrieve(entity, part), await query(), [offset, end], total);
    if (objects.length < end - offset) total = offset + objects.length;
  } else if (end > offset) {
    if (offset < start || end > start + ids.length) {
      const range = [offset - (offset % BLOCK), Math.ceil(end / BLOCK) * BLOCK] as const;
      const found = await readRange((part) => loadColumns(session, entity, [], part), await query(), range, total);
      [start, ids] = [range[0], found.map(({ id }) => id)];
      if (start + ids.length < range[1]) total = start + ids.length;
    }
    objects = await context.space.load(entity, ids.slice(offset - start, offset - start + wanted.limit));
  }
  if (wanted.isCounted) total ??= await count();
  scope.setState(stateKey, { mark, filter, order, total, start, ids } satisfies Kept);
  return {
    objects: objects.slice(0, wanted.limit),
    offset,
    total,
    hasMore: offset + wanted.limit < (total ?? Infinity),
  };
}
