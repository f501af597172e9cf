import type { Grant } from '../../core/index.js';
import { hasColumn } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { loadColumns, withIds } from '../load.js';
import { readId } from '../names.js';
import { findRecord } from '../read/read.js';
import { type FoundRecord, matchingGrants } from '../read/select.js';
import type { CheckedWrite } from '../rules/write-check.js';
import type { Session } from '../session.js';
import { raisedVersions } from './versions.js';

export interface RecordToWrite extends FoundRecord {
  /** The earlier write of this call that has left it waiting to be completed. */
  readonly incomplete?: CheckedWrite;
}

/** The rules may not match it now, so it shows what the caller's rights were before that write. */
async function findIncomplete(
  session: Session,
  entity: Entity,
  incomplete: CheckedWrite,
  members: readonly Member[],
): Promise<RecordToWrite | undefined> {
  const { id, type, grants } = incomplete;
  const shown = members.filter((member) =>
    session.permissions.reading(entity, member).some((one) => grants.includes(one)),
  );
  const [stored] = await loadColumns(session, entity, shown.filter(hasColumn), withIds(session, [id]));
  if (!stored) return undefined;
  const values = new Map(shown.map((member) => [member, stored.values.get(member) ?? null]));
  const version = (await raisedVersions(session, type, [id])).get(id) ?? 1;
  return { id, type, version, values, grants, incomplete };
}

/** The record that an update or a delete names, with the caller's rights to it. Undefined if it is missing or hidden. */
export async function findToWrite(
  session: Session,
  entity: Entity,
  recordId: unknown,
  members: readonly Member[],
): Promise<RecordToWrite | undefined> {
  const { pendingWrites } = session;
  const id = readId(recordId);
  if (id === undefined) return undefined;
  // Earlier writes that are inside their rules by now are done with, as if each had been a call of its own.
  if (await pendingWrites.settle(session)) {
    const earlier = pendingWrites.of(id);
    if (earlier) return findIncomplete(session, entity, earlier, members);
    await pendingWrites.beforeJudging(session, entity, [id]);
  }
  return findRecord(session, entity, id, members, { allGrants: true, wholeValues: true });
}

/** By id: the caller's rights to each of the records that exist. */
export async function rightsTo(
  session: Session,
  entity: Entity,
  ids: readonly string[],
): Promise<Map<string, readonly Grant[]>> {
  const { pendingWrites } = session;
  if (ids.some((id) => pendingWrites.of(id))) await pendingWrites.settle(session);
  await pendingWrites.beforeJudging(session, entity, ids);
  const matching = await matchingGrants(session, entity, ids);
  return new Map([...matching].map(([id, grants]) => [id, pendingWrites.of(id)?.grants ?? grants]));
}
