import { type Activity, type AnyMicroflowDefinition, activitiesOf } from '../../mdl/microflow/tree.js';
import type { Model } from '../../mdl/model/model.js';

/** Whether it throws, or calls something that may. Only a microflow can be looked into. */
function canThrow(model: Model, { body }: AnyMicroflowDefinition, seen: Set<AnyMicroflowDefinition>): boolean {
  return activitiesOf(body).some((activity) => {
    if (activity.kind !== 'call') return activity.kind === 'throw' || activity.kind === 'raise';
    if (activity.onError && activity.onError.kind !== 'rollback') return false;
    const callee = activity.callee === 'microflow' ? model.find('microflow', activity.name.text) : undefined;
    return !callee || (!seen.has(callee) && canThrow(model, callee, seen.add(callee)));
  });
}

const returnsTrue = (activity: Activity | undefined): boolean =>
  activity?.kind === 'return' && activity.value?.kind === 'boolean' && activity.value.text === 'true';

/** False for a handler that has no way to say no, such as one that only stamps, numbers, logs or notifies. */
export function canRefuse(model: Model, microflow: string): boolean {
  const handler = model.find('microflow', microflow);
  if (!handler || canThrow(model, handler, new Set([handler]))) return true;
  if (!handler.returns) return false;
  // Without a return at its end, it answers with its named result.
  const ends = handler.resultName ? [handler.body.findLast(({ kind }) => kind !== 'note')] : [];
  return ![...activitiesOf(handler.body).filter(({ kind }) => kind === 'return'), ...ends].every(returnsTrue);
}
