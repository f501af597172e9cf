import { ModelwrightError } from '../../common/errors.js';
import { requireHeapRoom } from '../../common/heap.js';
import { isAnyId } from '../../core/index.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import { deleteActionOf, type Entity } from '../../mdl/model/elements.js';
import { PART_BYTES, partsBySize } from '../../storage/sizes.js';
import { raw, sql } from '../../storage/sql.js';
import { audit } from '../audit/entries.js';
import { imageOf, VERSION_KEY } from '../audit/images.js';
import { addParkedValues } from '../audit/parked.js';
import { largeBytes, loadLinked, loadPartialRecords, type StoredRecord, withIds, withLargeValues } from '../load.js';
import { logicFor, type Records } from '../logic.js';
import { recordNotFound, refuseIfReadOnly } from '../names.js';
import type { Session } from '../session.js';
import { endSessions } from '../users/end-sessions.js';
import { beforeDeletingUsers, isUser } from '../users/user-writes.js';
import { withCascades } from './cascades.js';
import { clearReferences } from './clear-references.js';
import { firstDependent, idsByType, inBatches, type MemberTest, referredToBy } from './dependents.js';
import { findToWrite } from './find-to-write.js';
import { refuseIfStale } from './stale.js';
import { raisedVersions } from './versions.js';
import { concernsWorkflows } from './workflow-concerns.js';
import { needsAdminScope } from './write.js';

function prevented({ permissions }: Session, member: AssociationMember): ModelwrightError {
  const { declaredIn, name, definition } = member;
  const blockers = permissions.knows(declaredIn, member)
    ? `${declaredIn.name.text} records (through ${name})`
    : 'other records';
  const message = definition.onDelete.message ?? `The record cannot be deleted while ${blockers} depend on it.`;
  return new ModelwrightError('DELETE_PREVENTED', message);
}

function stillPointing({ permissions }: Session, member: AssociationMember): ModelwrightError {
  const field = permissions.knows(member.declaredIn, member) ? member.name : 'it';
  const message = member.definition.onFromDelete?.message;
  return new ModelwrightError(
    'DELETE_PREVENTED',
    message ?? `The record cannot be deleted while ${field} points at another.`,
  );
}

const restricts: MemberTest = ({ definition }) => deleteActionOf(definition) === 'restrict';
const restrictsHolder: MemberTest = ({ definition }) => definition.onFromDelete?.action === 'restrict';

async function auditDeleted(session: Session, type: Entity, records: readonly StoredRecord[]): Promise<void> {
  const { domain } = session.schema;
  const images = new Map(records.map(({ id, values }) => [id, imageOf(domain, values)]));
  const ids = [...images.keys()];
  for (const member of domain.members(type)) {
    if (member.kind !== 'set') continue;
    for (const [id, targets] of await loadLinked(session, { member, reversed: false }, ids)) {
      Object.assign(images.get(id) ?? {}, { [member.id]: targets });
    }
  }
  for (const [id, version] of await raisedVersions(session, type, ids))
    Object.assign(images.get(id) ?? {}, { [VERSION_KEY]: version });
  await addParkedValues(session, type, images);
  await audit(
    session,
    [...images].map(([recordId, before]) => ({ op: 'delete', entityId: type.id, recordId, before })),
  );
}

/** Every image is taken before the first row goes, because the foreign keys then clear references among the records. */
async function erase(session: Session, doomed: Records, isCleared?: MemberTest): Promise<void> {
  const { schema, tx } = session;
  await clearReferences(session, doomed, isCleared);
  const byType = idsByType(doomed);
  for await (const [type, ids] of inBatches(byType)) {
    if (isUser(session, type)) await endSessions(session, ids, 'account');
    for (const part of partsBySize(await loadPartialRecords(session, type, withIds(session, ids)), largeBytes)) {
      // Large values are held as they are read, and again as JSON.
      const bytes = part.reduce((sum, record) => sum + largeBytes(record), 0);
      if (bytes > PART_BYTES) requireHeapRoom(3 * bytes);
      await auditDeleted(session, type, await withLargeValues(session, part));
    }
  }
  // Those that a cascade reached go first, so that the foreign keys find nothing left to clear.
  for await (const [type, ids] of inBatches(byType.toReversed().map(([type, ids]) => [type, ids.reverse()]))) {
    for (const table of schema.domain.lineage(type)) {
      await tx.execute(sql`DELETE FROM ${schema.table(table)} WHERE ${isAnyId(tx.dialect, raw('id'), ids)}`);
    }
  }
}

/** Deletes exactly these records, with no regard to rights or event handlers. Add their cascades first. */
export async function deleteRecords(session: Session, doomed: Records, { asCaller = true } = {}): Promise<void> {
  if (asCaller) await beforeDeletingUsers(session, doomed);
  await session.pendingWrites.beforeDeleting(session, doomed);
  const blocker = await firstDependent(session, doomed, restricts);
  if (blocker) throw prevented(session, blocker.member);
  for await (const [held] of referredToBy(session, doomed, restrictsHolder))
    if (held) throw stillPointing(session, held.member);
  if (session.schema.domain.hasWorkflows && (await concernsWorkflows(session, doomed)))
    await session.logic?.beforeDeleting(doomed);
  await erase(session, doomed, (member) => !restricts(member));
}

/** For a change of the model: whatever points at the records is cleared, whichever delete behaviour it has. */
export const eraseRecords = (session: Session, type: Entity, ids: readonly string[]): Promise<void> =>
  erase(session, new Map(ids.map((id) => [id, type])));

export async function deleteRecord(
  session: Session,
  entity: Entity,
  recordId: unknown,
  version?: unknown,
): Promise<string> {
  refuseIfReadOnly(session, entity);
  const found = await findToWrite(session, entity, recordId, []);
  if (!found) throw recordNotFound(entity, recordId);
  if (found.incomplete) await session.pendingWrites.assertSettled(session);
  if (!found.grants.some(({ rights }) => rights.delete)) {
    throw new ModelwrightError('FORBIDDEN', `You may not delete this ${entity.name.text} record.`);
  }
  await refuseIfStale(session, entity, found, version);
  const doomed = await withCascades(session, new Map([[found.id, found.type]]));
  const types = [...new Set(doomed.values())];
  if (types.some((type) => session.permissions.needsAdmin(type))) throw needsAdminScope('Deleting a user');
  const logic = logicFor(session, types, ['delete']);
  await (logic ? logic.delete(doomed) : deleteRecords(session, doomed));
  return found.id;
}
