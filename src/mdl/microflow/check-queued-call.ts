import { unknownName } from '../problems.js';
import type { BoundArgument } from './bound.js';
import type { BindContext } from './context.js';
import type { ActivityOf } from './tree.js';

/** A stored microflow has only warnings here, since an earlier format took any queue and any argument. */
export function checkQueuedCall(context: BindContext, call: ActivityOf<'call'>, given: readonly BoundArgument[]): void {
  const [{ domain }, { queue, result }] = [context, call];
  if (!queue) return;
  const { lenient } = queue.at.source;
  if (!context.find('queue', queue, 'uses')) {
    const problem = unknownName('queue', queue, () => domain.model.all('queue').map(({ name }) => name.text));
    (lenient ? context.warnings : context.errors).push(problem);
  }
  if (result) context.warn(result.at, `A call in a queue runs later, so $${result.text} is always empty.`, 'no-effect');
  for (const { name, value } of given) {
    if (!('entity' in value.type) || (domain.isStored(value.type.entity) && !value.type.entity.oql)) continue;
    const message = `A call in a queue can take only persistent objects, and ${name} is a ${value.type.entity.name.text}.`;
    if (lenient) context.warn(call.name.at, message);
    else context.error(call.name.at, message);
  }
}
