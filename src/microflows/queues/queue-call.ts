import { enqueue, type RetryPolicy, replacePayload } from '../../jobs/index.js';
import type { Callee } from '../../mdl/microflow/tree.js';
import { INTERVAL_MS, type QueueRetry } from '../../mdl/queues/retry.js';
import { actionFailed, type LiveObject, objectsOf, withBytes } from '../../objects/index.js';
import type { Activation } from '../activation.js';
import { type Argument, holdsObjects, type SavedArgument, saveArgument } from './arguments.js';

/** The payload of the kind of job `call`. */
export interface QueuedCall {
  readonly callee: Callee;
  /** Of the microflow, the flow or the action. A built-in action has none. */
  readonly id?: string;
  readonly name: string;
  readonly arguments: readonly SavedArgument[];
  /** Whether entity access applied where the call was made. A built-in action goes by that. */
  readonly hasEntityAccess?: true;
}

export interface CallToQueue {
  readonly callee: Callee;
  readonly name: string;
  readonly arguments: readonly Argument[];
  /** Without one, or if the model lacks it, the call goes to the queue `background`. */
  readonly queue?: string;
  readonly retry?: QueueRetry;
  /** The objects may keep uncommitted changes, which the job will not see. */
  readonly allowsChanges?: boolean;
}

const policyOf = ({ retries, interval, maximum = interval, unit }: QueueRetry): RetryPolicy => ({
  attempts: retries + 1,
  delayMs: interval * INTERVAL_MS[unit],
  longestDelayMs: maximum * INTERVAL_MS[unit],
});

/** Adds the job. Its objects must have been committed by the end of the outermost microflow. */
export async function queueCall(call: Activation, wanted: CallToQueue): Promise<void> {
  const [{ run, context, domain }, { callee, name, queue, retry, allowsChanges }] = [call, wanted];
  const given: Argument[] = [];
  for (const { value, ...rest } of wanted.arguments)
    given.push({ ...rest, value: Array.isArray(value) ? [...value] : await withBytes(run, value) });
  const secret = given.find(({ value }) => typeof value === 'string' && run.secrets.usedIn([value]).length > 0);
  if (secret) {
    const message = `The argument ${secret.name} holds a secret, which cannot wait in a queue.`;
    throw actionFailed(message, `Read its constant in ${name} instead.`);
  }
  const isUnready = ({ storage, state, original }: LiveObject): boolean =>
    storage !== 'table' || state !== 'committed' || (!allowsChanges && Boolean(original?.size));
  const unready = (): Argument | undefined =>
    given.find(({ value }) => holdsObjects(value) && objectsOf(value).some(isUnready));
  const flow =
    callee === 'microflow' ? run.session.schema.documents.find({ language: 'flow', kind: 'flow', name }) : undefined;
  const payload = (): QueuedCall => ({
    ...{ callee, id: (domain.model.find(callee, name) ?? flow)?.id, name, arguments: given.map(saveArgument) },
    ...(call.rights && { hasEntityAccess: true }),
  });
  const id = await enqueue(run.session, {
    kind: 'call',
    title: name,
    payload: unready() ? null : payload(),
    queue: queue && domain.model.find('queue', queue)?.id,
    runAs: 'caller',
    retry: retry && policyOf(retry),
  });
  if (!id || !unready()) return;
  context.lifecycle.atFinish(async () => {
    // A rollback may have taken the job back, and then its arguments do not matter.
    const [isQueued, argument] = [await replacePayload(run.session, id, payload()), unready()];
    if (isQueued && argument) {
      const message = `${name} runs later, so its argument ${argument.name} must be committed by the end of the call.`;
      throw actionFailed(message, 'It may not be new, changed, deleted or non-persistent.');
    }
  });
}
