import { groupBy } from '../../common/collections.js';
import { isBytes } from '../../common/scalar.js';
import { isSame } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Writes } from '../../workspace/stages.js';
import { idsOfCall } from '../audit/batches.js';
import type { Image } from '../audit/images.js';
import { readPruning } from '../audit/pruning.js';
import { readEntries } from '../audit/read-entries.js';
import { loadColumns, withIds } from '../load.js';
import type { RecordWrite } from '../logic.js';
import type { Session } from '../session.js';
import { laterCalls } from './later-writes.js';
import { existingIds, Reverser, type Step } from './reverser.js';
import { CreatedRecords } from './undo-call.js';
import { storedType, undoingWrite } from './undoing-write.js';

// Takes back the writes of a data step. Unlike a restore, it leaves a value that has been written since, and goes on.

export interface StepUndo {
  readonly writes: Writes;
  /** Whether the writes to this entity or member stay, because it is about to be parked with them. */
  stays(id: string): boolean;
  /** The calls of the other steps of the same change, whose writes are no later edits. */
  readonly ownCalls: ReadonlySet<string>;
}

/** The ids of the records that have been edited since the step. */
export interface LaterEdits {
  /** Those that keep an edited value. */
  readonly kept: Set<string>;
  /** Those that the step had created, and that are deleted with their edits. */
  readonly deleted: Set<string>;
}

/** Whether the audit trail still has all of the writes, with their values. */
export async function isInTrail(session: Session, { call, entries }: Writes): Promise<boolean> {
  const firstId = (await readPruning(session.tx))?.firstId ?? 0;
  let [count, oldest] = [0, Infinity];
  for await (const ids of idsOfCall(session.tx, call, 'oldest first')) {
    count += ids.length;
    oldest = Math.min(oldest, ...ids);
  }
  if (count < entries || oldest < firstId) return false;
  const { value: [first] = [] } = await readEntries(session, [oldest]).next();
  return Boolean(first?.before ?? first?.after);
}

/** An after-image does not hold these values. */
const isOpaque = (member: Member): boolean => hasType(member, 'HashedString') || isBytes(member.storedAs);

async function editedAmong(session: Session, undo: StepUndo, steps: readonly Step[]): Promise<string[]> {
  const oldest = steps.at(-1);
  const later = oldest ? await laterCalls(session, oldest, steps) : [];
  return later.flatMap(({ call, obstacle, recordIds }) => (obstacle && !undo.ownCalls.has(call) ? recordIds : []));
}

/** The writes that put back each value that is still as the step left it. */
async function undoUpdates(
  session: Session,
  undo: StepUndo,
  type: Entity,
  steps: readonly Step[],
  kept: Set<string>,
): Promise<RecordWrite[]> {
  const leaving = (image: Image = {}): Image =>
    Object.fromEntries(Object.entries(image).filter(([id]) => !undo.stays(id)));
  const { updated = [] } = undo.writes.entities[type.id] ?? {};
  const members = session.schema.columnMembers(type).filter(({ id }) => updated.includes(id) && !undo.stays(id));
  const opaque = members.filter(isOpaque);
  const ids = steps.map(({ recordId }) => recordId);
  const plain = members.filter((member) => !isOpaque(member));
  const records = await loadColumns(session, type, plain, withIds(session, ids));
  const held = new Map(records.map(({ id, values }) => [id, values]));
  const edited = new Set(opaque.length > 0 ? await editedAmong(session, undo, steps) : []);
  return steps.flatMap((step) => {
    const now = held.get(step.recordId);
    if (!now) return [];
    const write = undoingWrite(session, type, { ...step, before: leaving(step.before) });
    const after = leaving(step.after);
    for (const { id } of opaque) delete after[id];
    const made = undoingWrite(session, type, { ...step, before: after }).values;
    const values = new Map(write.values);
    for (const [member, old] of write.values) {
      const holds = (value = null as typeof old): boolean => isSame(value, now.get(member) ?? null);
      if (isOpaque(member) ? !edited.has(step.recordId) : holds(made.get(member))) continue;
      values.delete(member);
      if (isOpaque(member) || !holds(old)) kept.add(step.recordId);
    }
    return { ...write, values };
  });
}

export async function undoStep(session: Session, undo: StepUndo): Promise<LaterEdits> {
  const { call, entities } = undo.writes;
  const typeOf = (entityId: string): Entity | undefined =>
    undo.stays(entityId) ? undefined : storedType(session, entityId);
  const reverser = new Reverser(session, call, ({ entityId }) => typeOf(entityId));
  const types = new Set(Object.keys(entities).flatMap((id) => typeOf(id) ?? []));
  const created = new CreatedRecords(session, { types }, async () => {});
  const edits: LaterEdits = { kept: new Set(), deleted: new Set() };
  for await (const { op, steps: all } of reverser.groups()) {
    const steps = op === 'delete' ? await reverser.stillDeleted(all) : all;
    if (op === 'create') {
      const existing = await existingIds(
        session,
        steps.map(({ recordId, type }) => ({ id: recordId, type })),
      );
      const left = steps.filter(({ recordId }) => existing.has(recordId));
      for (const id of await editedAmong(session, undo, left)) edits.deleted.add(id);
      await created.add({ op, steps: left });
      continue;
    }
    await created.deleteAll();
    const writes: RecordWrite[] = [];
    for (const [type, own] of groupBy(steps, ({ type }) => type)) {
      if (op === 'update') writes.push(...(await undoUpdates(session, undo, type, own, edits.kept)));
      else writes.push(...own.map((step) => undoingWrite(session, type, step)));
    }
    await reverser.reserveTargets({ op, steps }, writes);
    await reverser.write({ op, steps }, writes);
  }
  await created.deleteAll();
  await reverser.finish();
  return edits;
}
