import { ModelwrightError } from '../../common/errors.js';
import type { Grant } from '../../core/index.js';
import type { AssociationMember, Member } from '../../mdl/model/domain.js';
import { WRITE } from '../../mdl/model/elements.js';
import { grantsAtLeast } from '../../mdl/model/rules.js';
import { loadColumns, withIds } from '../load.js';
import { newTargets, type Records, type RecordWrite } from '../logic.js';
import type { Session } from '../session.js';
import { deletesHolder, deletesTarget, withCascadeSources } from './cascades.js';
import { idsByType } from './dependents.js';
import { rightsTo } from './find-to-write.js';

// A cascade deletes records whatever the caller's rights to them. So nobody may put a record that they cannot delete
// in the way of one.

type Test = (grants: readonly Grant[]) => boolean;

const deletes = (grants: readonly Grant[]): boolean => grants.some(({ rights }) => rights.delete);

/** Whether setting the member on a new record needs more than the right to write it. */
export const needsDeleteRight = ({ permissions }: Session, member: Member): boolean =>
  member.kind !== 'attribute' && deletesTarget(member) && !permissions.isUnrestricted;

/** Whether any of the records, or any whose deletion would cascade to one of them, passes the test. */
async function someSource(session: Session, records: Records, test: Test): Promise<boolean> {
  for (const [type, ids] of idsByType(await withCascadeSources(session, records))) {
    if (!deletes(session.permissions.grantsOfType(type))) continue;
    for (const grants of (await rightsTo(session, type, ids)).values()) if (test(grants)) return true;
  }
  return false;
}

async function assertMayDeleteTargets(
  session: Session,
  member: AssociationMember,
  ids: readonly string[],
): Promise<void> {
  if ([...(await rightsTo(session, member.target, ids)).values()].every(deletes)) return;
  throw new ModelwrightError('FORBIDDEN', `You may point ${member.name} only at records that you may delete.`, {
    hint: 'Deleting a record deletes what it points at through this field.',
  });
}

async function assertGainsNoDelete(
  session: Session,
  { id, type }: RecordWrite,
  member: AssociationMember,
  ids: readonly string[],
): Promise<void> {
  const targets = await loadColumns(session, member.target, [], withIds(session, ids));
  // Whoever can change a record may be able to bring it under a rule that deletes it.
  const mayComeToDelete: Test = (grants) =>
    deletes(grants) || grants.some(({ rights }) => grantsAtLeast(rights, WRITE));
  if (!(await someSource(session, new Map(targets.map((one) => [one.id, one.type])), mayComeToDelete))) return;
  // The links that are followed next must be ones that the caller was allowed to make.
  await session.pendingWrites.assertSettled(session);
  if (await someSource(session, new Map([[id, type]]), deletes)) return;
  throw new ModelwrightError(
    'FORBIDDEN',
    `You may not delete this ${type.name.text} record, so you may not point ${member.name} at a record that you could delete.`,
    { hint: 'Deleting that record would delete this one too.' },
  );
}

/** `write` holds what the caller changes, and `grants` are its rights to the record. A new one is the caller's to place. */
export async function assertCascadeRights(
  session: Session,
  write: RecordWrite,
  grants: readonly Grant[],
): Promise<void> {
  if (session.permissions.isUnrestricted) return;
  for (const [member, ids] of newTargets(write)) {
    if (deletesTarget(member)) await assertMayDeleteTargets(session, member, ids);
    if (deletesHolder(member) && !write.isNew && !deletes(grants))
      await assertGainsNoDelete(session, write, member, ids);
  }
}
