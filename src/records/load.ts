import { cached, groupBy } from '../common/collections.js';
import type { Value } from '../common/scalar.js';
import { FROM_COLUMN, isAnyId, Row, TO_COLUMN } from '../core/index.js';
import { farEnd, type Link, type Member } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import { joinSql, raw, type Sql, sql, TRUE } from '../storage/sql.js';
import type { RecordKey } from './logic.js';
import type { Session } from './session.js';

// Reads for the runtime's own use: no access rule applies unless the caller adds it.

export interface StoredRecord extends RecordKey {
  /** Of every member that has a column. */
  readonly values: Map<Member, Value>;
}

export interface LoadQuery {
  readonly where?: (row: Row) => Sql;
  /** The id settles ties. */
  readonly orderBy?: (row: Row) => readonly Sql[];
  readonly limit?: number;
  readonly offset?: number;
}

/** Some columns of the records that match. */
export async function loadColumns(
  session: Session,
  entity: Entity,
  members: readonly Member[],
  { where, orderBy, limit, offset }: LoadQuery,
): Promise<StoredRecord[]> {
  const { schema, tx } = session;
  const row = new Row(session, entity);
  const columns = joinSql([row.id, row.type, ...members.map((member) => row.column(member))]);
  const [condition, order] = [where?.(row) ?? TRUE, joinSql([...(orderBy?.(row) ?? []), row.id])];
  const paged = limit !== undefined || offset !== undefined;
  const page = paged ? sql` LIMIT ${limit ?? Number.MAX_SAFE_INTEGER} OFFSET ${offset ?? 0}` : raw('');
  const rows = await tx.query(sql`${row.select(columns, condition)} ORDER BY ${order}${page}`);
  return rows.map((cells) => ({
    id: String(cells[0]),
    type: schema.typeOf(entity, Number(cells[1])),
    values: new Map(members.map((member, index) => [member, tx.dialect.decode(member.storedAs, cells[index + 2])])),
  }));
}

export const withIds = ({ tx }: Session, ids: readonly string[]): LoadQuery => ({
  where: (row) => isAnyId(tx.dialect, row.id, ids),
});

/** Whole records: one of a specialization comes with the members that it adds. */
export async function loadRecords(session: Session, entity: Entity, query: LoadQuery = {}): Promise<StoredRecord[]> {
  const common = session.schema.columnMembers(entity);
  const records = await loadColumns(session, entity, common, query);
  const specialized = records.filter(({ type }) => type !== entity);
  for (const [type, own] of groupBy(specialized, ({ type }) => type)) {
    const added = session.schema.columnMembers(type).filter((member) => !common.includes(member));
    const byId = new Map(own.map(({ id, values }) => [id, values]));
    for (const { id, values } of await loadColumns(session, type, added, withIds(session, [...byId.keys()]))) {
      for (const [member, value] of values) byId.get(id)?.set(member, value);
    }
  }
  return records;
}

/** In the order of their ids. Those that do not exist are left out. */
export const loadByIds = (session: Session, entity: Entity, ids: readonly string[]): Promise<StoredRecord[]> =>
  loadRecords(session, entity, withIds(session, ids));

function selectPairs(session: Session, link: Link, ids: readonly string[]): Sql {
  const { member, reversed } = link;
  const { dialect } = session.tx;
  if (member.kind === 'set') {
    const [near, far] = reversed ? [raw(TO_COLUMN), raw(FROM_COLUMN)] : [raw(FROM_COLUMN), raw(TO_COLUMN)];
    return sql`SELECT ${near}, ${far} FROM ${session.schema.links(member)} WHERE ${isAnyId(dialect, near, ids)}`;
  }
  const holder = new Row(session, reversed ? farEnd(link) : member.declaredIn);
  const [near, far] = reversed ? [holder.column(member), holder.id] : [holder.id, holder.column(member)];
  return holder.select(sql`${near}, ${far}`, sql`${isAnyId(dialect, near, ids)} AND ${far} IS NOT NULL`);
}

/** For each of the records that has any, the ids at the far end of the link, in order. */
export async function loadLinked(session: Session, link: Link, ids: readonly string[]): Promise<Map<string, string[]>> {
  const linked = new Map<string, string[]>();
  for (const [near, far] of await session.tx.query(sql`${selectPairs(session, link, ids)} ORDER BY 2`)) {
    cached(linked, String(near), () => []).push(String(far));
  }
  return linked;
}
