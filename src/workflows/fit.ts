// Whether an instance can go on under the present model.

import type { Entity } from '../mdl/model/elements.js';
import { blocksOfStep } from '../mdl/workflows/bound-steps.js';
import { loadColumns, withIds } from '../records/index.js';
import type { Instance } from './instance.js';
import { activityTypeOf, type Place, placesOf } from './outline.js';
import type { Path } from './position.js';
import { trailOf } from './trail.js';

export const CONTEXT_IS_GONE = 'Its context object has been deleted.';

export function contextEntityOf({ session, context }: Instance): Entity | undefined {
  const { domain } = session.schema;
  const entity = domain.model.byId(context.entityId);
  return entity?.kind === 'entity' && domain.isStored(entity) ? entity : undefined;
}

export async function hasContext(instance: Instance): Promise<boolean> {
  const [{ session, context }, entity] = [instance, contextEntityOf(instance)];
  return entity !== undefined && (await loadColumns(session, entity, [], withIds(session, [context.id]))).length > 0;
}

function conflictOfPath({ activity, block, votes = [] }: Path, place: Place | undefined): string | undefined {
  const itsStep = `Its current step, ${activity.caption},`;
  if (!place) return `${itsStep} has been removed.`;
  const { step } = place;
  if (place.block !== block) return `${itsStep} has moved to another path.`;
  // A path that has come to a broken step has done nothing there, so it can go on once that is mended.
  if (activityTypeOf(step) !== activity.type && activity.type !== '')
    return step.kind === 'broken' ? `${itsStep} has an error: ${step.reason}` : `${itsStep} is now of another kind.`;
  const isOffered = ({ outcome }: (typeof votes)[number]): boolean =>
    blocksOfStep(step).some(({ id }) => id === outcome);
  return votes.every(isOffered) ? undefined : `${itsStep} has lost an outcome that someone voted for.`;
}

/** The conflicts that hold wherever the instance stands. */
export function whyNotRestart(instance: Instance): string | undefined {
  const { workflow, session } = instance;
  if (!workflow) return 'Its workflow has been removed.';
  const entity = contextEntityOf(instance);
  if (!entity || !workflow.context || !session.schema.domain.lineage(entity).includes(workflow.context))
    return 'The entity of its context has been replaced.';
  return undefined;
}

/** Why the instance cannot go on with its workflow as that is now. It reads nothing. */
export function conflictOf(instance: Instance): string | undefined {
  const conflict = whyNotRestart(instance);
  if (conflict) return conflict;
  const places = placesOf(instance.definition);
  return instance.position.paths.map((path) => conflictOfPath(path, places.get(path.activity.step))).find(Boolean);
}

export const obstacleOf = async (instance: Instance): Promise<string | undefined> =>
  conflictOf(instance) ?? ((await hasContext(instance)) ? undefined : CONTEXT_IS_GONE);

/** `fitted` is the workflow as it was when the instance last fitted it. */
export function makeIncompatible(instance: Instance, reason: string, fitted = instance.workflow): void {
  const { state, position } = instance;
  if (state !== 'Incompatible')
    position.before = { state, reason: position.reason, trail: fitted && trailOf(fitted, position) };
  instance.setState('Incompatible', 'WorkflowConflicted', reason);
}

/** Gives an Incompatible instance its earlier state back. */
export function reinstate(instance: Instance): void {
  const { state = 'InProgress', reason } = instance.position.before ?? {};
  instance.position.before = undefined;
  instance.setState(state, 'WorkflowResolved', reason);
}
