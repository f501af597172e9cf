import { groupBy } from '../../common/collections.js';
import { isAnyId, Row } from '../../core/index.js';
import { VERSION_COLUMN } from '../../storage/format-3.js';
import { named, raw, type Sql, sql } from '../../storage/sql.js';
import type { RecordKey, RecordWrite } from '../logic.js';
import type { Session } from '../session.js';

// A record's version stands in each of its rows, so that reading it through any generalization needs no join.

const VERSION = named(VERSION_COLUMN.name);

/** For the SET of an UPDATE. */
export const RAISE_VERSION = sql`${VERSION} = coalesce(${VERSION}, 1) + 1`;

async function assign({ schema, tx }: Session, records: readonly RecordKey[], assignment: Sql): Promise<void> {
  for (const [type, own] of groupBy(records, ({ type }) => type)) {
    const isOne = isAnyId(tx.dialect, raw('id'), [...new Set(own.map(({ id }) => id))]);
    for (const entity of schema.domain.lineage(type))
      await tx.execute(sql`UPDATE ${schema.table(entity)} SET ${assignment} WHERE ${isOne}`);
  }
}

export const raiseVersions = (session: Session, records: readonly RecordKey[]): Promise<void> =>
  assign(session, records, RAISE_VERSION);

/** Gives restored records their next versions, so that a copy from before their last change stays stale. */
export async function setVersions(session: Session, records: readonly RecordWrite[]): Promise<void> {
  for (const [version, own] of groupBy(records, ({ version }) => version))
    if (version) await assign(session, own, sql`${VERSION} = ${session.tx.dialect.param('integer', version)}`);
}

/** The versions by id, for the records that have ever been changed. */
export async function raisedVersions(
  session: Session,
  type: RecordKey['type'],
  ids: readonly string[],
): Promise<Map<string, number>> {
  const row = new Row(session, type);
  const isRaised = sql`${isAnyId(session.tx.dialect, row.id, ids)} AND ${row.version} > 1`;
  const rows = await session.tx.query(row.select(sql`${row.id}, ${row.version}`, isRaised));
  return new Map(rows.map(([id, version]) => [String(id), Number(version)]));
}
