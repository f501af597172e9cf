import { cached, groupBy } from '../common/collections.js';
import type { Value } from '../common/scalar.js';
import {
  compiled,
  FROM_COLUMN,
  Insert,
  type InsertColumn,
  insertRows,
  keyOf,
  type QueryContext,
  TO_COLUMN,
  TYPE_COLUMN,
} from '../core/index.js';
import type { AssociationMember, Member } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import { joinSql, raw, type Sql, sql } from '../storage/sql.js';
import type { LinkChange, RecordKey, RecordWrite } from './logic.js';
import type { Session } from './session.js';
import { RAISE_VERSION, setVersions } from './write/versions.js';

// The statements that write the rows of records, deletes apart. They check nothing, and leave no audit entry.

const [FROM, TO] = [raw(FROM_COLUMN), raw(TO_COLUMN)];
const asIds = (...names: Sql[]): InsertColumn[] => names.map((name) => ({ name, type: 'long' }));
const [IDENTITY_COLUMNS, LINK_COLUMNS] = [asIds(raw(TYPE_COLUMN), raw('id')), asIds(FROM, TO)];

export async function updateRows(
  { schema, tx }: Session,
  { id, type }: RecordKey,
  values: Iterable<readonly [Member, Value]>,
  { raisesVersion = true } = {},
): Promise<void> {
  const { param } = tx.dialect;
  const byTable = groupBy(values, ([member]) => member.declaredIn);
  for (const entity of raisesVersion ? schema.domain.lineage(type) : byTable.keys()) {
    const own = byTable.get(entity) ?? [];
    const assignments = own.map(([member, value]) => sql`${schema.column(member)} = ${param(member.storedAs, value)}`);
    if (raisesVersion) assignments.push(RAISE_VERSION);
    await tx.execute(
      sql`UPDATE ${schema.table(entity)} SET ${joinSql(assignments)} WHERE id = ${param('long', id)}`,
      'no rows',
    );
  }
}

interface Inserts {
  readonly shared: readonly Value[];
  readonly tables: readonly { readonly members: readonly Member[]; readonly insert: Insert }[];
}

function insertsFor({ schema, tx }: QueryContext, type: Entity): Inserts {
  const tableOf = (entity: Entity): Inserts['tables'][number] => {
    const members = schema.columnMembers(type).filter(({ declaredIn }) => declaredIn === entity);
    const columns = members.map((member) => ({ name: schema.column(member), type: member.storedAs }));
    return { members, insert: new Insert(tx.dialect, schema.table(entity), [...IDENTITY_COLUMNS, ...columns]) };
  };
  return { shared: [schema.typeNumber(type)], tables: schema.domain.lineage(type).toReversed().map(tableOf) };
}

/** A record has one row, under the same id, in the table of its entity and of each generalization. */
export async function insertRecordRows(session: Session, records: readonly RecordWrite[]): Promise<void> {
  const { tx } = session;
  const waiting = new Set(records.map(({ id }) => id));
  // A foreign key refuses a reference to a record that is not there yet, so that one is set afterwards.
  const later = new Map<RecordWrite, [Member, Value][]>();
  const valueNow = (record: RecordWrite, member: Member): Value => {
    const value = record.values.get(member) ?? null;
    if (member.kind === 'attribute' || !waiting.has(String(value))) return value;
    cached(later, record, () => []).push([member, value]);
    return null;
  };
  for (const [type, own] of groupBy(records, ({ type }) => type)) {
    const { shared, tables } = compiled(session, `insert ${keyOf(type)}`, (context) => insertsFor(context, type));
    for (const { members, insert } of tables) {
      const rows = own.map((record) => {
        const row: Value[] = [record.id];
        for (const member of members) row.push(valueNow(record, member));
        return row;
      });
      await insert.run(tx, rows, shared);
    }
    for (const { id } of own) waiting.delete(id);
  }
  for (const [record, values] of later) await updateRows(session, record, values, { raisesVersion: false });
  if (records.some(({ version }) => version)) await setVersions(session, records);
}

/** Returns the part of the change that was not so already. */
export async function changeLinks(
  { schema, tx }: Session,
  member: AssociationMember,
  id: string,
  { add, remove }: LinkChange,
): Promise<LinkChange> {
  const { param, isIn } = tx.dialect;
  const [links, holder] = [schema.links(member), param('long', id)];
  const removing = sql`DELETE FROM ${links} WHERE ${FROM} = ${holder} AND ${isIn(TO, 'long', remove)} RETURNING ${TO}`;
  const removed = new Set(remove.length > 0 ? (await tx.execute(removing)).map(String) : []);
  const rows = add.map((target) => [id, target]);
  const inserted = await insertRows(tx, links, LINK_COLUMNS, rows, {
    tail: `ON CONFLICT DO NOTHING RETURNING ${TO_COLUMN}`,
  });
  const added = new Set(inserted.map(([target]) => String(target)));
  return {
    add: [...added].filter((target) => !removed.has(target)),
    remove: [...removed].filter((target) => !added.has(target)),
  };
}
