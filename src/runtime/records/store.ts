import { chunks, groupBy } from '../../common/collections.js';
import { present } from '../../common/errors.js';
import { LIMITS, overLimit } from '../../common/limits.js';
import type { Value } from '../../common/scalar.js';
import { type AssociationMember, FILE_ENTITY, hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { RECORD_ID_SEQUENCE } from '../../storage/format.js';
import { joinSql, raw, sql } from '../../storage/sql.js';
import { FROM_COLUMN, TO_COLUMN, TYPE_COLUMN } from '../schema/layout.js';
import type { Session } from '../session.js';
import { hashText } from './hash.js';

// The only code that writes the rows of records, deletes apart. It takes values that were already checked.

const LINKS_PER_INSERT = 500;
const [FROM, TO] = [raw(FROM_COLUMN), raw(TO_COLUMN)];

/** The values as they are stored: hashed where need be, and with all that the runtime derives from a write. */
async function withDerived(
  session: Session,
  type: Entity,
  values: ReadonlyMap<Member, Value>,
): Promise<Map<Member, Value>> {
  const { schema, caller, now, spent } = session;
  const stored = new Map(values);
  for (const [member, value] of values) {
    if (hasType(member, 'HashedString') && value !== null) {
      if (++spent.hashes > LIMITS.hashesPerCall)
        throw overLimit('The call sets too many hashed values', LIMITS.hashesPerCall);
      stored.set(member, await hashText(String(value)));
    } else if (member.storedAs === 'binary' && member.declaredIn.name.text === FILE_ENTITY) {
      const sibling = (name: string): Member => present(schema.domain.member(type, name), name);
      stored.set(sibling('HasContents'), value !== null);
      stored.set(sibling('Size'), String(Buffer.byteLength(String(value ?? ''), 'base64')));
    }
  }
  for (const member of schema.domain.members(type)) {
    if (member.system === 'changedDate') stored.set(member, now.toISOString());
    if (member.system === 'changedBy') stored.set(member, caller.kind === 'user' ? caller.userId : null);
  }
  return stored;
}

/** A record has one row, under the same id, in the table of its entity and of each generalization. */
export async function insertRecord(
  session: Session,
  type: Entity,
  values: ReadonlyMap<Member, Value>,
): Promise<string> {
  const { schema, tx } = session;
  const { param, nextInSequence } = tx.dialect;
  const stored = await withDerived(session, type, values);
  const id = await nextInSequence(tx, RECORD_ID_SEQUENCE);
  for (const entity of schema.domain.lineage(type).toReversed()) {
    const columns = [raw('id'), raw(TYPE_COLUMN)];
    const cells = [param('long', id), raw(schema.typeNumber(type))];
    for (const member of schema.domain.ownMembers(entity)) {
      if (member.kind === 'set') continue;
      const numbered =
        hasType(member, 'AutoNumber') && (await nextInSequence(tx, schema.slot('sequence', member).name));
      columns.push(schema.column(member));
      cells.push(param(member.storedAs, numbered || (stored.get(member) ?? null)));
    }
    await tx.query(sql`INSERT INTO ${schema.table(entity)} (${joinSql(columns)}) VALUES (${joinSql(cells)})`);
  }
  return id;
}

export async function updateValues(
  session: Session,
  type: Entity,
  id: string,
  values: ReadonlyMap<Member, Value>,
): Promise<void> {
  const { schema, tx } = session;
  const { param } = tx.dialect;
  for (const [entity, own] of groupBy(await withDerived(session, type, values), ([member]) => member.declaredIn)) {
    const assignments = own.map(([member, value]) => sql`${schema.column(member)} = ${param(member.storedAs, value)}`);
    await tx.query(sql`UPDATE ${schema.table(entity)} SET ${joinSql(assignments)} WHERE id = ${param('long', id)}`);
  }
}

export interface LinkChange {
  readonly add: readonly string[];
  readonly remove: readonly string[];
}

export async function changeLinks(
  { schema, tx }: Session,
  member: AssociationMember,
  id: string,
  change: LinkChange,
): Promise<void> {
  const { param, isIn } = tx.dialect;
  const [links, holder] = [schema.links(member), param('long', id)];
  if (change.remove.length > 0) {
    await tx.query(sql`DELETE FROM ${links} WHERE ${FROM} = ${holder} AND ${isIn(TO, 'long', change.remove)}`);
  }
  for (const targets of chunks(change.add, LINKS_PER_INSERT)) {
    const rows = joinSql(targets.map((target) => sql`(${holder}, ${param('long', target)})`));
    await tx.query(sql`INSERT INTO ${links} (${FROM}, ${TO}) VALUES ${rows} ON CONFLICT DO NOTHING`);
  }
}
