import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { listSome, plural, shorten } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import type { Domain } from '../../mdl/model/domain.js';
import { isInTrail, type StepUndo, summarizeCall, undoStep } from '../../records/index.js';
import type { Document } from '../../workspace/documents.js';
import type { Difference } from '../../workspace/history.js';
import type { Library } from '../../workspace/library.js';
import { idOfDifference, joinDifferences, type Stage, type StoredStep, type Writes } from '../../workspace/stages.js';
import type { ChangeSession } from '../changes/model-writer.js';
import type { PlannedStage, StepOutcome } from '../changes/stages.js';
import { deferringUnique } from '../migration/defer-unique.js';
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

/**
 * Tells whether the writes to an entity or a member can stay, because the revert parks it. They then come back with it,
 * and need no audit trail. References cannot stay where records are deleted, which they might point at.
 */
function stayingIn({ stages, end }: StagesToUndo): (id: string) => boolean {
  const entities = end.storedEntities();
  const inUse = new Set([...entities, ...entities.flatMap((one) => end.ownMembers(one))].map(({ id }) => id));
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

/** The stages that take the data steps back, newest first, each in the model that it ran in. */
export async function undoingStages(revert: StagesToUndo): Promise<PlannedStage[]> {
  const { change, stages, caller } = revert;
  const stays = stayingIn(revert);
  const ownCalls = new Set(stages.flatMap(({ step, filled }) => [step?.writes?.call ?? [], filled?.call ?? []].flat()));
  const planned: PlannedStage[] = [];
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
