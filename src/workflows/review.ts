// What a change of the model does to the instances that have not ended.

import { plural } from '../common/text.js';
import type { Schema } from '../core/index.js';
import { type ElementChange, sidesOf } from '../mdl/plan/plan.js';
import type { BoundWorkflow, BoundWorkflowStep } from '../mdl/workflows/bound.js';
import { followRoles, type Session } from '../records/index.js';
import { CONTEXT_IS_GONE, conflictOf, makeIncompatible, reinstate, whyNotRestart } from './fit.js';
import { followUp } from './follow-up.js';
import { type Group, groupsOf, markForFollowUp, storeState } from './groups.js';
import type { Instance } from './instance.js';
import { placesOf, workflowWithId } from './outline.js';
import { checkTasks } from './stranded-tasks.js';
import { departureFrom, trailOf } from './trail.js';

export interface Review {
  readonly values: string[];
  readonly risks: string[];
}

/** A line of the report, in which the instances are counted between `start` and `end`. */
type Line = readonly [list: keyof Review, start: string, end: string];

interface Conflict {
  readonly reason: string;
  readonly remedy: string;
}

function judge(instance: Instance, earlier: BoundWorkflow | undefined): Conflict | undefined {
  const { position, state } = instance;
  const reason = conflictOf(instance);
  if (reason) return { reason, remedy: whyNotRestart(instance) ? 'abort' : 'restart or abort' };
  const trail = state === 'Incompatible' ? position.before?.trail : earlier && trailOf(earlier, position);
  const departure = departureFrom(trail ?? {}, instance.definition, position);
  return departure === undefined ? undefined : { reason: departure, remedy: 'continue, restart or abort' };
}

const offersOf = (step: Pick<BoundWorkflowStep, 'boundaryEvents'> | BoundWorkflowStep): Map<string, string> =>
  new Map([
    ...('kind' in step && step.kind === 'user-task' ? step.outcomes : []).map(
      ({ id, value }) => [id, `the outcome '${value}'`] as const,
    ),
    ...step.boundaryEvents.map(
      ({ id, trigger }) => [id, trigger.kind === 'timer' ? 'a timer' : `the notification ${trigger.name}`] as const,
    ),
  ]);

/** Differs between two versions of a task if they find their users in another way. */
function targetingOf(step: BoundWorkflowStep): string {
  if (step.kind !== 'user-task' || step.targeting.kind === 'none') return '';
  const { targeting } = step;
  if (targeting.kind === 'microflow') return targeting.call.microflow.id;
  return targeting.isByRole ? targeting.roles.toSorted().join() : `${targeting.of} ${targeting.written}`;
}

/** The outcomes and events that an instance gains or loses where it waits, and a targeting that it does not get. */
function changesOfWait({ position, definition }: Instance, earlier: BoundWorkflow): Line[] {
  const differences = (before: Map<string, string>, after: Map<string, string>, where: string): Line[] => [
    ...[...after].flatMap(([id, what]): Line[] => (before.has(id) ? [] : [['values', `Adds ${what} to`, where]])),
    ...[...before].flatMap(([id, what]): Line[] => (after.has(id) ? [] : [['values', `Takes ${what} from`, where]])),
  ];
  const ofWhole = ({ eventSubprocesses }: BoundWorkflow) => offersOf({ boundaryEvents: eventSubprocesses });
  return [
    ...differences(ofWhole(earlier), ofWhole(definition), ''),
    ...position.paths.flatMap(({ activity }) => {
      const [before, after] = [earlier, definition].map((one) => placesOf(one).get(activity.step)?.step);
      if (!before || !after) return [];
      const where = ` at ${after.caption}`;
      const lines = differences(offersOf(before), offersOf(after), where);
      if (activity.task && targetingOf(before) !== targetingOf(after))
        lines.push(['values', 'Keeps the users of', `${where}, until retarget applies the new targeting`]);
      return lines;
    }),
  ];
}

/** Brings the group in line with the model. Returns what to report, and whether it needs the follow-up job. */
async function review(group: Group, earlier: BoundWorkflow | undefined): Promise<{ lines: Line[]; isMarked: boolean }> {
  const { sample } = group;
  const { state, position } = sample;
  const conflict = judge(sample, earlier);
  if (state === 'Incompatible' && (conflict || position.reason === CONTEXT_IS_GONE)) {
    if (conflict && conflict.reason !== position.reason) {
      makeIncompatible(sample, conflict.reason);
      await storeState(group);
    }
    return { lines: [['values', 'Leaves', ` Incompatible: ${position.reason?.slice(0, -1)}`]], isMarked: false };
  }
  if (conflict) {
    const isMarked = Boolean(sample.workflow?.handlers.length);
    makeIncompatible(sample, conflict.reason, earlier);
    await storeState(group, isMarked ? 'WorkflowConflicted' : undefined);
    const why = `. ${conflict.reason} Afterwards revert this change, or ${conflict.remedy} with manage_workflows`;
    return {
      lines: [
        ['values', 'Makes', ' Incompatible'],
        ['risks', 'strands', why],
      ],
      isMarked,
    };
  }
  if (state === 'Incompatible') {
    reinstate(sample);
    await storeState(group, 'WorkflowResolved');
    return { lines: [['values', 'Makes', ' compatible again']], isMarked: true };
  }
  const isMarked = state === 'InProgress' && sample.unarmed !== undefined;
  if (isMarked) await markForFollowUp(group, 'WorkflowUpgraded');
  return { lines: [['values', 'Lets', ' go on'], ...(earlier ? changesOfWait(sample, earlier) : [])], isMarked };
}

/** A context may be of a specialization, which can go, return or move without any change of the workflow. */
function movesEntity(change: ElementChange): boolean {
  const [before, after] = sidesOf(change);
  const [was, is] = [before, after].map((one) => (one?.kind === 'entity' ? one : undefined));
  return was && is
    ? is.persistent !== was.persistent || is.generalization?.text !== was.generalization?.text
    : (was ?? is)?.generalization !== undefined;
}

/** Judges the instances that the changes concern by the session's model, and stores their new states. */
export async function reviewInstances(
  session: Session,
  previous: Schema,
  changes: readonly ElementChange[],
): Promise<Review> {
  const changed = changes.map(({ element }) => element).filter(({ kind }) => kind === 'workflow');
  const others = changes.some(movesEntity) ? session.schema.domain.model.all('workflow') : [];
  const report: Review = { values: [], risks: [] };
  let needsFollowUp = false;
  for (const [id, name] of new Map([...changed, ...others].map((one) => [one.id, one.name.text]))) {
    const counts = new Map<string, { line: Line; count: number }>();
    for await (const group of groupsOf(session, id)) {
      const { lines, isMarked } = await review(group, workflowWithId(previous, id));
      needsFollowUp ||= isMarked;
      for (const [key, line] of new Map(lines.map((one) => [one.join(), one])))
        counts.set(key, { line, count: group.count + (counts.get(key)?.count ?? 0) });
    }
    const isChanged = changed.some((one) => one.id === id);
    for (const { line, count } of counts.values()) {
      const [list, start, end] = line;
      if (isChanged || list === 'risks' || start === 'Makes')
        report[list].push(`${start} ${plural(count, 'instance')} of ${name}${end}`);
    }
  }
  if (needsFollowUp) await followUp(session);
  const roles = changes.flatMap(({ action, element }) =>
    element.kind === 'user role' && (action === 'Dropped' || action === 'Created') ? element.id : [],
  );
  if (
    roles.length > 0 &&
    session.schema.domain.hasWorkflows &&
    (await followRoles(session, previous.domain.model, roles))
  )
    await checkTasks(session);
  return report;
}
