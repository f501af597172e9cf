import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { isAnyId } from '../../core/index.js';
import type { AssociationMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { raw, sql } from '../../storage/sql.js';
import { audit, type Entry } from '../audit/entries.js';
import { type Image, imageOf, VERSION_KEY } from '../audit/images.js';
import { keepParked } from '../audit/parked.js';
import { loadByIds, loadLinked } from '../load.js';
import { logicFor, type Records } from '../logic.js';
import { recordNotFound, refuseIfView } from '../names.js';
import type { Session } from '../session.js';
import { beforeDeletingUsers } from '../users/user-writes.js';
import { withCascades } from './cascades.js';
import { type Dependent, dependentsOf, idsByType, referredToBy } from './dependents.js';
import { findToWrite } from './find-to-write.js';
import { refuseIfStale } from './stale.js';
import { raisedVersions, raiseVersions } from './versions.js';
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

/** The foreign keys clear the references and links that are left, which the audit trail shows as updates. */
function clearedEntries(dependents: readonly Dependent[]): Entry[] {
  return [...groupBy(dependents, ({ id }) => id)].map(([recordId, own]) => {
    const [before, after]: [Image, Image] = [{}, {}];
    for (const [{ id, kind }, links] of groupBy(own, ({ member }) => member)) {
      const targets = links.map(({ target }) => target);
      [before[id], after[id]] = kind === 'set' ? [targets, []] : [targets.join(), null];
    }
    return { op: 'update', entityId: own[0]?.type.id ?? '', recordId, before, after };
  });
}

async function deletedEntries(session: Session, type: Entity, ids: readonly string[]): Promise<Entry[]> {
  const { domain } = session.schema;
  const records = await loadByIds(session, type, ids);
  const images = new Map(records.map(({ id, values }) => [id, imageOf(domain, values, 'before')]));
  for (const member of domain.members(type)) {
    if (member.kind !== 'set') continue;
    for (const [id, targets] of await loadLinked(session, { member, reversed: false }, ids)) {
      Object.assign(images.get(id) ?? {}, { [member.id]: targets });
    }
  }
  for (const [id, version] of await raisedVersions(session, type, ids))
    Object.assign(images.get(id) ?? {}, { [VERSION_KEY]: version });
  await keepParked(session, type, images);
  return [...images].map(([recordId, before]) => ({ op: 'delete', entityId: type.id, recordId, before }));
}

async function erase(session: Session, doomed: Records, dependents: readonly Dependent[]): Promise<void> {
  const { schema, tx } = session;
  const byType = idsByType(doomed);
  const entries = [clearedEntries(dependents)];
  for (const [type, ids] of byType) entries.push(await deletedEntries(session, type, ids));
  for (const [type, ids] of byType) {
    for (const table of schema.domain.lineage(type)) {
      await tx.query(sql`DELETE FROM ${schema.table(table)} WHERE ${isAnyId(tx.dialect, raw('id'), ids)}`);
    }
  }
  await raiseVersions(session, dependents);
  await audit(session, entries.flat());
}

/** Deletes exactly these records, with no regard to rights or event handlers. Add their cascades first. */
export async function deleteRecords(session: Session, doomed: Records, { asCaller = true } = {}): Promise<void> {
  if (asCaller) await beforeDeletingUsers(session, doomed);
  await session.pendingWrites.beforeDeleting(session, doomed);
  const dependents = await dependentsOf(session, doomed);
  const blocker = dependents.find(({ member }) => member.definition.onDelete.action === 'restrict');
  if (blocker) throw prevented(session, blocker.member);
  const [held] = await referredToBy(
    session,
    doomed,
    ({ definition }) => definition.onFromDelete?.action === 'restrict',
  );
  if (held) throw stillPointing(session, held.member);
  await erase(session, doomed, dependents);
}

/** For a change of the model: whatever points at the records is cleared, whichever delete behaviour it has. */
export async function eraseRecords(session: Session, type: Entity, ids: readonly string[]): Promise<void> {
  const doomed = new Map(ids.map((id) => [id, type]));
  await erase(session, doomed, await dependentsOf(session, doomed));
}

export async function deleteRecord(
  session: Session,
  entity: Entity,
  recordId: unknown,
  version?: unknown,
): Promise<string> {
  refuseIfView(entity);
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
