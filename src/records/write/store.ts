import { groupBy } from '../../common/collections.js';
import { assertDefined, ModelwrightError } from '../../common/errors.js';
import { memoizeByObject } from '../../common/memoize.js';
import type { Value } from '../../common/scalar.js';
import { stamps } from '../../core/index.js';
import { FILE_ENTITY, hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { RECORD_ID_SEQUENCE } from '../../storage/format.js';
import { packCreated } from '../audit/created-image.js';
import { auditPacked, type Entry, type PackedEntry, packEntry } from '../audit/entries.js';
import { type Image, toImageValue } from '../audit/images.js';
import { loadColumns, withIds } from '../load.js';
import type { RecordWrite } from '../logic.js';
import { changeLinks, insertRecordRows, updateRows } from '../rows.js';
import type { Session } from '../session.js';
import { endSessionsAfterChange } from '../users/end-sessions.js';
import { assertMeetsPolicy } from '../users/password-rules.js';
import { followWrites } from '../users/task-targets.js';
import { beforeWritingUsers, isUser } from '../users/user-writes.js';
import { hashValue, requireHashAllowance } from './hash.js';
import { releaseUniqueValues } from './unique.js';
import { setVersions } from './versions.js';
import { concernsTasks } from './workflow-concerns.js';

// Every create and update passes through here, and so leaves an audit entry. The values were checked before.

export type { RecordWrite };

type Values = Map<Member, Value>;
export type OwnedWrite = RecordWrite & { readonly values: Values };

export const newRecordIds = ({ tx }: Session, count: number): Promise<string[]> =>
  tx.dialect.takeFromSequence(tx, RECORD_ID_SEQUENCE, count);

export const newRecordId = async (session: Session): Promise<string> =>
  assertDefined((await newRecordIds(session, 1))[0], 'a new id');

const isDerived = (member: Member): boolean =>
  hasType(member, 'AutoNumber') || hasType(member, 'HashedString') || member.storedAs === 'file';

const derivedOf = memoizeByObject((members: readonly Member[]) => members.filter(isDerived));

/** What the runtime derives from writing one member, for writes of one type. */
async function derive(session: Session, member: Member, writes: readonly OwnedWrite[]): Promise<void> {
  const { schema, tx } = session;
  if (hasType(member, 'AutoNumber')) {
    const created = writes.filter(({ isNew, kept }) => isNew && !kept?.has(member));
    const numbers = await tx.dialect.takeFromSequence(tx, schema.slot('sequence', member).name, created.length);
    for (const [index, { values }] of created.entries()) values.set(member, numbers[index] ?? null);
  } else if (hasType(member, 'HashedString')) {
    const given = writes.filter((write) => typeof write.values.get(member) === 'string');
    requireHashAllowance(session, given.length);
    if (session.caller.sessionId && member === schema.userMember('Password'))
      for (const { values } of given) assertMeetsPolicy(schema, String(values.get(member)));
    for (const { values } of given) values.set(member, await hashValue(session, String(values.get(member))));
  } else {
    const sibling = (name: string): Member => schema.builtInMember(FILE_ENTITY, name);
    for (const { values } of writes.filter((write) => write.values.has(member))) {
      const given = values.get(member) ?? null;
      const kept = given === null ? null : await (await import('../../files/keep.js')).keepContents(tx, String(given));
      values.set(member, kept?.text ?? null);
      values.set(sibling('HasContents'), kept !== null);
      values.set(sibling('Size'), String(kept?.size ?? 0));
    }
  }
}

/** By id: what the records hold now in the members that are about to be written. */
async function loadHeld(session: Session, updates: readonly RecordWrite[]): Promise<Map<string, Values>> {
  const held = new Map<string, Values>();
  for (const [type, own] of groupBy(updates, ({ type }) => type)) {
    const members = session.schema.columnMembers(type).filter((member) => own.some(({ values }) => values.has(member)));
    const ids = own.map(({ id }) => id);
    for (const { id, values } of await loadColumns(session, type, members, withIds(session, ids))) held.set(id, values);
  }
  if (updates.some(({ id }) => !held.has(id)))
    throw new ModelwrightError('NOT_FOUND', 'A record that was to be changed has been deleted.');
  return held;
}

async function writeLinks(session: Session, { id, links }: RecordWrite, before: Image, after: Image): Promise<void> {
  for (const [member, change] of links ?? []) {
    const { add, remove } = await changeLinks(session, member, id, change);
    if (add.length + remove.length > 0) [before[member.id], after[member.id]] = [remove, add];
  }
}

/** Undefined if the record was like that already. */
async function update(session: Session, write: RecordWrite, held: Values): Promise<Entry | undefined> {
  const { id, type, values } = write;
  const { domain } = session.schema;
  const changed = [...values].filter(([member, value]) => held.has(member) && held.get(member) !== value);
  const [before, after]: [Image, Image] = [{}, {}];
  for (const [member, value] of changed) {
    before[member.id] = toImageValue(domain, member, held.get(member) ?? null, 'before');
    after[member.id] = toImageValue(domain, member, value, 'after');
    held.set(member, value);
  }
  await writeLinks(session, write, before, after);
  if (Object.keys(before).length === 0) return undefined;
  await updateRows(session, write, changed);
  if (isUser(session, type)) await endSessionsAfterChange(session, write, changed);
  return { op: 'update', entityId: type.id, recordId: id, before, after };
}

async function completeRows(
  session: Session,
  created: readonly RecordWrite[],
  withRows: ReadonlySet<string>,
): Promise<void> {
  const [empty, missing] = [
    created.filter(({ id }) => withRows.has(id)),
    created.filter(({ id }) => !withRows.has(id)),
  ];
  await insertRecordRows(session, missing);
  for (const write of empty) await updateRows(session, write, write.values, { raisesVersion: false });
  await setVersions(session, empty);
}

function changedPart(write: RecordWrite, before: Image): RecordWrite {
  const isChanged = ([{ id }]: readonly [Member, unknown]): boolean => id in before;
  const [values, links] = [[...write.values].filter(isChanged), [...(write.links ?? [])].filter(isChanged)];
  return { ...write, values: new Map(values), links: new Map(links) };
}

/**
 * Writes exactly these values: nothing is hashed, numbered or stamped. New records may refer to each other.
 * `withRows` has the ids of the new records whose rows have been inserted already, without values.
 */
export async function writeRecords(
  session: Session,
  writes: readonly RecordWrite[],
  withRows?: ReadonlySet<string>,
): Promise<void> {
  await beforeWritingUsers(session, writes);
  const updateTasks = concernsTasks(session, writes) ? await followWrites(session, writes) : undefined;
  const [created, updated] = [writes.filter(({ isNew }) => isNew), writes.filter(({ isNew }) => !isNew)];
  const entries: PackedEntry[] = [];
  await (withRows ? completeRows(session, created, withRows) : insertRecordRows(session, created));
  for (const write of created) {
    const sets: Image = {};
    if (write.links?.size) await writeLinks(session, write, {}, sets);
    const after = packCreated(session.schema, write.values, sets);
    entries.push({ op: 'create', entityId: write.type.id, recordId: write.id, before: null, after });
  }
  // No rule binds the owner, whose loads can be of any size.
  const stored = session.permissions.isUnrestricted ? undefined : created;
  const held = updated.length > 0 ? await loadHeld(session, updated) : undefined;
  if (held && updated.length > 1) await releaseUniqueValues(session, updated, held);
  for (const write of updated) {
    const entry = await update(session, write, assertDefined(held?.get(write.id), 'a record'));
    if (entry) entries.push(packEntry(session, entry));
    stored?.push(changedPart(write, entry?.before ?? {}));
  }
  if (stored) session.pendingWrites.noteStored(session, stored);
  await auditPacked(session, entries);
  if (updateTasks) await updateTasks();
}

/** Returns the values of each write as they were stored: with AutoNumbers, hashes and the stamps of the change. */
export async function storeRecords(session: Session, given: readonly RecordWrite[]): Promise<Values[]> {
  const writes = given.map((write): OwnedWrite => ({ ...write, values: new Map(write.values) }));
  await storeInPlace(session, writes);
  return writes.map(({ values }) => values);
}

/** Stores the writes without copying them, so derived values are added to the writes themselves. */
export async function storeInPlace(session: Session, writes: readonly OwnedWrite[]): Promise<void> {
  for (const [type, own] of groupBy(writes, ({ type }) => type)) {
    const stamped = session.auditCall.isDataStep ? own.filter(({ isNew }) => isNew) : own;
    for (const [member, stamp] of stamps(session, type)) for (const { values } of stamped) values.set(member, stamp);
    for (const member of derivedOf(session.schema.columnMembers(type))) await derive(session, member, own);
  }
  for (const { values, kept } of writes) if (kept) for (const [member, value] of kept) values.set(member, value);
  await writeRecords(session, writes);
}

/** Inserts a record that mirrors the model. It gets no audit entry, because the model's history covers it. */
export async function insertRecord(session: Session, type: Entity, values: RecordWrite['values']): Promise<string> {
  const id = await newRecordId(session);
  await insertRecordRows(session, [{ type, id, isNew: true, values }]);
  return id;
}
