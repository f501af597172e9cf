import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome, plural, shorten } from '../../common/text.js';
import { type Caller, domainAt } from '../../core/index.js';
import type { Domain } from '../../mdl/model/domain.js';
import { isInTrail, type Session, type StepUndo, summarizeCall, undoStep } from '../../records/index.js';
import type { Document } from '../../workspace/documents.js';
import type { Difference } from '../../workspace/history.js';
import type { Library } from '../../workspace/library.js';
import {
  idOfDifference,
  joinDifferences,
  listStages,
  readStages,
  type Stage,
  type StoredStep,
  type Writes,
} from '../../workspace/stages.js';
import type { ChangeSession } from '../changes/model-writer.js';
import type { PlannedStage, StepOutcome } from '../changes/stages.js';
import { deferringUnique } from '../migration/defer-unique.js';
import { writtenSince } from './later-values.js';
import { requireStepRights } from './rights.js';
import { labelOfStep } from './run-step.js';

/** A revert of some stages, which are the whole of a change or a part of a promotion. */
export interface StagesToUndo {
  readonly change: number;
  readonly stages: readonly Stage[];
  readonly caller: Caller;
  /** The model after the revert. */
  readonly end: Domain;
  /** The present documents with these differences undone. */
  undoing(differences: readonly Difference[]): Promise<Library>;
}

const NOTHING: StepOutcome = { summary: [], values: [], risks: [] };

function storedIds(domain: Domain): Set<string> {
  const entities = domain.storedEntities();
  return new Set([...entities, ...entities.flatMap((one) => domain.ownMembers(one))].map(({ id }) => id));
}

/**
 * Tells whether the writes to an entity or a member can stay, because the revert parks it. They then come back with it,
 * and need no audit trail. References cannot stay where records are deleted, which they might point at.
 * `inUse` are the ids that the revert leaves stored.
 */
function stayingIn(stages: readonly Stage[], inUse: ReadonlySet<string>): (id: string) => boolean {
  const written = stages.flatMap(({ step }) => Object.entries(step?.writes?.entities ?? {}));
  const deletes = written.some(([id, { created }]) => created && inUse.has(id));
  const differences = stages.flatMap((stage) => stage.differences);
  const made = differences.flatMap(({ after }) => after ?? []);
  const earlier = [...groupBy(differences, idOfDifference).values()].flatMap(([first]) => first?.before ?? []);
  const idsIn = ({ id, memberIds }: Document): string[] => [...(deletes ? [] : [id]), ...Object.values(memberIds)];
  const [added, existed] = [new Set(made.flatMap(idsIn)), new Set(earlier.flatMap(idsIn))];
  return (id) => added.has(id) && !existed.has(id) && !inUse.has(id);
}

const needsUndo = ({ entities }: Writes, stays: StepUndo['stays']): boolean =>
  Object.entries(entities).some(
    ([id, { created, deleted, updated }]) => !stays(id) && (created || deleted || !updated.every(stays)),
  );

const describeIds = (ids: ReadonlySet<string>): string => `${plural(ids.size, 'record')} (id ${listSome([...ids], 5)})`;

async function undoWrites(session: ChangeSession, undo: StepUndo, what: string): Promise<string[]> {
  session.auditCall.isDataStep = true;
  const { domain } = session.schema;
  const members = Object.entries(undo.writes.entities).flatMap(([id, { updated }]) => {
    const entity = domain.model.byId(id);
    return entity?.kind === 'entity' ? domain.members(entity).filter((one) => updated.includes(one.id)) : [];
  });
  const { kept, deleted } = await deferringUnique(session, members, (deferring) => undoStep(deferring, undo));
  return [
    ...(kept.size > 0 ? [`cannot take back ${what} in ${describeIds(kept)}, whose later edits stay`] : []),
    ...(deleted.size > 0 ? [`deletes ${describeIds(deleted)} that ${what} made, and that were edited since`] : []),
  ];
}

/** A default that cannot be taken out again is only told of, since it overwrote nothing. */
async function undoFill(session: ChangeSession, undo: StepUndo): Promise<StepOutcome> {
  if (!(await isInTrail(session, undo.writes)))
    return { ...NOTHING, values: ['Leaves the defaults that filled empty values: the audit trail no longer has them'] };
  await undoWrites(session, undo, 'the defaults');
  return { ...NOTHING, values: [`Taking the defaults out again ${(await summarizeCall(session)).text}`] };
}

function outcomeOf({ text, isUndone, uses }: StoredStep, writes?: Writes): StepOutcome {
  const summary = [`${isUndone ? 'Redid' : 'Took back'} data step: ${labelOfStep(text)}`];
  return { ...NOTHING, step: { text, uses, isUndone: !isUndone, writes }, summary };
}

async function undoDataStep(session: ChangeSession, step: StoredStep, undo: StepUndo): Promise<StepOutcome> {
  const what = `the data step "${shorten(step.text)}"`;
  if (!(await isInTrail(session, undo.writes))) {
    const message = `The audit trail no longer has the values that ${what} wrote over: it has been pruned or purged.`;
    throw new ModelwrightError('CONFLICT', message, {
      hint: 'Nothing was changed. Only a backup can bring them back. Write the change that you want as a script.',
    });
  }
  const risks = await undoWrites(session, undo, what);
  const done = await summarizeCall(session);
  const values = [`${step.isUndone ? 'Redoing' : 'Taking back'} ${what} ${done.text}`];
  return { ...outcomeOf(step, done.writes), values, risks };
}

/** A redo runs no step anew, so it must not quietly park values that the step has never seen. */
async function unseenValues(
  session: Session,
  change: number,
  step: StoredStep,
  inUse: ReadonlySet<string>,
): Promise<StepOutcome> {
  const now = storedIds(session.schema.domain);
  const parked = (step.uses ?? []).filter((id) => now.has(id) && !inUse.has(id));
  const ids = parked.length > 0 ? await writtenSince(session, change, parked) : new Set<string>();
  if (ids.size === 0) return NOTHING;
  const risk = `parks newer values in ${describeIds(ids)} without running the data step "${shorten(step.text)}" on them, as applying its script again would`;
  return { ...NOTHING, risks: [risk] };
}

/** The changes whose revert takes old values from the audit trail, and finds them there. */
async function changesRelyingOnTrail(session: Session, among?: readonly number[]): Promise<number[]> {
  const { tx, schema } = session;
  const withWrites = async (): Promise<number[]> =>
    (await listStages(tx, 0, schema.version)).flatMap(({ change, step }) => (step?.writes ? change : []));
  const relying: number[] = [];
  for (const change of new Set(among ?? (await withWrites()))) {
    const stages = await readStages(tx, change);
    const stays = stayingIn(stages, storedIds(await domainAt(session, change - 1)));
    const needed = stages.flatMap(({ step }) => (step?.writes && needsUndo(step.writes, stays) ? step.writes : []));
    let isWhole = needed.length > 0;
    for (const writes of needed) isWhole &&= await isInTrail(session, writes);
    if (isWhole) relying.push(change);
  }
  return relying;
}

/** Call before erasing from the audit trail. The function that it returns then names the reverts that this has cost. */
export async function watchReverts(session: Session): Promise<() => Promise<string[]>> {
  const before = await changesRelyingOnTrail(session);
  return async () => {
    const after = await changesRelyingOnTrail(session, before);
    const lost = before.filter((change) => !after.includes(change)).map((change) => `change ${change}`);
    return lost.length > 0
      ? [`erases the values that data steps wrote over, so no revert can take back ${listSome(lost)}`]
      : [];
  };
}

/** The stages that take the data steps back, newest first, each in the model that it ran in. */
export async function undoingStages(revert: StagesToUndo): Promise<PlannedStage[]> {
  const { change, stages, caller } = revert;
  const inUse = storedIds(revert.end);
  const stays = stayingIn(stages, inUse);
  const ownCalls = new Set(stages.flatMap(({ step, filled }) => [step?.writes?.call ?? [], filled?.call ?? []].flat()));
  const planned = stages.flatMap(({ step }): PlannedStage[] =>
    step?.isUndone ? [{ work: (session) => unseenValues(session, change, step, inUse) }] : [],
  );
  const goBefore = async (place: number, work: PlannedStage['work']): Promise<void> => {
    const later = stages.slice(place);
    const documents = await revert.undoing(joinDifferences(later.flatMap(({ differences }) => differences)));
    planned.push({ documents, reverted: { change, slots: later.flatMap(({ parked }) => parked) }, work });
  };
  for (const [place, { step, filled }] of [...stages.entries()].reverse()) {
    const writes = step?.writes;
    if (step && writes && needsUndo(writes, stays)) {
      requireStepRights(caller);
      await goBefore(place + 1, (session) => undoDataStep(session, step, { writes, stays, ownCalls }));
    } else if (step) planned.push({ work: async () => outcomeOf(step) });
    if (filled && needsUndo(filled, stays))
      await goBefore(place, (session) => undoFill(session, { writes: filled, stays, ownCalls }));
  }
  return planned;
}
