// The engine's own reads and writes of the System entities. They pass all rules, and are in the audit trail.

import { assertDefined } from '../common/errors.js';
import { memoizeByObject } from '../common/memoize.js';
import type { Value } from '../common/scalar.js';
import type { Schema } from '../core/index.js';
import type { AssociationMember, Member } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import { WORKFLOW_ENTITIES, type WorkflowEntity } from '../mdl/model/workflow-entities.js';
import type { LiveObject, ObjectContext } from '../objects/index.js';
import type { LinkChange, LoadQuery, Session } from '../records/index.js';
import { eraseRecords, loadColumns, loadLinked, newRecordIds, withIds, writeRecords } from '../records/index.js';

/** By the names of members. */
export type Fields = Readonly<Record<string, Value>>;
export type Changes = Readonly<Record<string, Value | LinkChange>>;

export const entityOf = ({ domain }: Schema, kind: WorkflowEntity): Entity => domain.builtIn(WORKFLOW_ENTITIES[kind]);

export const memberOf = (schema: Schema, kind: WorkflowEntity, name: string): Member =>
  schema.builtInMember(WORKFLOW_ENTITIES[kind], name);

export const adding = (add: readonly string[]): LinkChange => ({ add, remove: [] });

export const replacing = (held: readonly string[], wanted: readonly string[]): LinkChange => {
  const kept = new Set(wanted);
  return { add: wanted, remove: held.filter((id) => !kept.has(id)) };
};

/** By id, the records that a call has changed or deleted past its live objects. */
export const writtenIn = ({ auditCall }: Session): Map<string, WorkflowEntity> => writtenByCall(auditCall);
const writtenByCall = memoizeByObject((_: object) => new Map<string, WorkflowEntity>());

function write(session: Session, kind: WorkflowEntity, id: string, changes: Changes, isNew: boolean): Promise<void> {
  const [values, links] = [new Map<Member, Value>(), new Map<AssociationMember, LinkChange>()];
  for (const [name, value] of Object.entries(changes)) {
    const member = memberOf(session.schema, kind, name);
    if (member.kind === 'set') links.set(member, value as LinkChange);
    else values.set(member, value as Value);
  }
  if (!isNew) writtenIn(session).set(id, kind);
  return writeRecords(session, [{ type: entityOf(session.schema, kind), id, isNew, values, links }]);
}

export async function insert(session: Session, kind: WorkflowEntity, changes: Changes): Promise<string> {
  const id = assertDefined((await newRecordIds(session, 1))[0], 'a new id');
  await write(session, kind, id, changes, true);
  return id;
}

export const update = (session: Session, kind: WorkflowEntity, id: string, changes: Changes): Promise<void> =>
  write(session, kind, id, changes, false);

export function erase(session: Session, kind: WorkflowEntity, ids: readonly string[]): Promise<void> {
  for (const id of ids) writtenIn(session).set(id, kind);
  return eraseRecords(session, entityOf(session.schema, kind), ids);
}

/** The built-in members that have a column. */
export async function select(
  session: Session,
  kind: WorkflowEntity,
  query: LoadQuery,
): Promise<{ id: string; fields: Fields }[]> {
  const entity = entityOf(session.schema, kind);
  const records = await loadColumns(session, entity, session.schema.columnMembers(entity), query);
  return records.map(({ id, values }) => ({
    id,
    fields: Object.fromEntries([...values].map(([{ name }, value]) => [name, value])),
  }));
}

export const fieldsOf = async (session: Session, kind: WorkflowEntity, id: string): Promise<Fields | undefined> =>
  (await select(session, kind, withIds(session, [id])))[0]?.fields;

/** The ids that the records point at, or with `reversed` those of the records that point at them. */
export async function linked(
  session: Session,
  [kind, name]: readonly [WorkflowEntity, string],
  ids: readonly string[],
  reversed = false,
): Promise<string[]> {
  if (ids.length === 0) return [];
  const member = memberOf(session.schema, kind, name) as AssociationMember;
  return [...(await loadLinked(session, { member, reversed }, ids)).values()].flat();
}

export const objectsWithIds = (
  { space }: ObjectContext,
  kind: WorkflowEntity,
  ids: readonly (string | undefined)[],
): Promise<LiveObject[]> =>
  space.load(
    entityOf(space.session.schema, kind),
    ids.filter((id) => id !== undefined),
  );

export const isoOf = (time: number | Date | undefined): string | null =>
  time === undefined ? null : new Date(time).toISOString();
