// What microflows and administrators do to an instance from outside.

import { ModelwrightError } from '../common/errors.js';
import { sameName } from '../common/text.js';
import { shareLoop } from '../common/turns.js';
import type { Element } from '../mdl/model/elements.js';
import { WORKFLOW_OPERATIONS, type WorkflowOperation, type WorkflowState } from '../mdl/model/workflow-entities.js';
import type { BoundWorkflowEvent } from '../mdl/workflows/bound.js';
import type { Session } from '../records/index.js';
import { definitionOf } from './definitions.js';
import { conflictOf, obstacleOf, reinstate } from './fit.js';
import { Instance, wake } from './instance.js';
import { abortPaths, begin, endInstance, finishStep, fire } from './moves.js';
import { OPEN_STATES, type Path } from './position.js';
import { lockedError } from './start.js';
import { update } from './system-records.js';

const ALLOWED_IN: Readonly<Record<WorkflowOperation, readonly WorkflowState[]>> = {
  pause: ['InProgress'],
  unpause: ['Paused'],
  retry: ['Failed'],
  continue: ['Incompatible'],
  restart: OPEN_STATES,
  abort: OPEN_STATES,
  retarget: ['InProgress', 'Paused', 'Failed'],
};

export const operationsFor = (state: WorkflowState): WorkflowOperation[] =>
  WORKFLOW_OPERATIONS.filter((operation) => ALLOWED_IN[operation].includes(state));

const refusal = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('CONFLICT', message, { hint });

async function assertUnlocked({ session, definition: { element } }: Instance): Promise<void> {
  if ((await definitionOf(session, element)).isLocked) throw lockedError(element);
}

async function restart(instance: Instance): Promise<void> {
  const { position } = instance;
  await abortPaths(instance);
  const obstacle = await obstacleOf(instance);
  if (obstacle) throw refusal(`The workflow cannot be restarted. ${obstacle}`);
  await assertUnlocked(instance);
  Object.assign(position, {
    done: {},
    timers: undefined,
    armed: undefined,
    before: undefined,
    isPausedByLock: undefined,
  });
  instance.setState('InProgress', 'WorkflowRestarted');
  await begin(instance);
}

/** A called instance that has failed is retried too, and one that was aborted is started anew. */
async function retry(instance: Instance): Promise<void> {
  instance.setState('InProgress', 'WorkflowRetried');
  for (const path of instance.position.paths) {
    const { child } = path.activity;
    const called = child ? await Instance.load(instance.session, child) : undefined;
    if (called?.state === 'Failed') await operate(called, 'retry');
    else if (child && (!called || called.state === 'Aborted')) path.phase = 'arrived';
  }
}

function pause(instance: Instance, isPausedByLock?: true): void {
  instance.position.isPausedByLock = isPausedByLock;
  instance.setState('Paused', 'WorkflowPaused');
}

async function perform(instance: Instance, operation: WorkflowOperation, reason?: string): Promise<void> {
  switch (operation) {
    case 'pause':
      return pause(instance);
    case 'unpause':
      if (instance.position.isPausedByLock) await assertUnlocked(instance);
      instance.position.isPausedByLock = undefined;
      return instance.setState('InProgress', 'WorkflowUnpaused');
    case 'retry':
      return retry(instance);
    case 'continue': {
      const obstacle = await obstacleOf(instance);
      if (obstacle) throw refusal(`The workflow cannot be continued. ${obstacle}`);
      return reinstate(instance);
    }
    case 'restart':
      return restart(instance);
    case 'abort':
      return endInstance(instance, 'Aborted', reason);
    case 'retarget':
      for (const path of instance.position.paths) if (path.activity.task) path.phase = 'arrived';
  }
}

export async function operate(instance: Instance, operation: WorkflowOperation, reason?: string): Promise<void> {
  const { state, session, id } = instance;
  if (!ALLOWED_IN[operation].includes(state)) {
    const others = operationsFor(state);
    const hint = others.length > 0 ? `It allows ${others.join(', ')}.` : undefined;
    throw refusal(`A workflow that is ${state} does not allow ${operation}.`, hint);
  }
  instance.noteOutsideEvent();
  await perform(instance, operation, reason);
  await instance.save({ wakes: false });
  // Meanwhile a called instance may have ended, or a user may have been deleted.
  if (instance.state === 'InProgress') await wake(session, id);
}

export async function setLocked(
  session: Session,
  workflow: Element<'workflow'>,
  isLocked: boolean,
  withInstances: boolean,
): Promise<void> {
  await update(session, 'definition', (await definitionOf(session, workflow)).id, { IsLocked: isLocked });
  if (!withInstances) return;
  for await (const instance of Instance.inState(session, workflow.id, isLocked ? 'InProgress' : 'Paused')) {
    await shareLoop();
    if (isLocked) {
      pause(instance, true);
      await instance.save();
    } else if (instance.position.isPausedByLock) {
      await operate(instance, 'unpause');
    }
  }
}

/** Whether the subprocess is not under way already. */
export const canStart = ({ position }: Instance, { id }: BoundWorkflowEvent): boolean =>
  !position.paths.some(({ block }) => block === id);

/** Returns whether the instance was waiting for it. Without a name, any `wait for notification` is meant. */
export async function notify(instance: Instance, name: string | undefined): Promise<boolean> {
  if (!instance.isOpen) throw refusal(`A workflow that is ${instance.state} cannot be notified.`);
  if (instance.state === 'Incompatible' || conflictOf(instance)) return false;
  const isMeant = ({ trigger }: BoundWorkflowEvent): boolean =>
    trigger.kind === 'notification' && name !== undefined && sameName(trigger.name, name);
  const { position, definition } = instance;
  const isCurrent = (path: Path): boolean => position.paths.includes(path);
  let wasWaiting = false;
  // A path counts from its arrival, so that nothing is lost before the engine has got round to it.
  for (const path of [...position.paths]) {
    const step = instance.stepOf(path);
    const isForStep = step.kind === 'wait-for-notification' && (name === undefined || sameName(step.name, name));
    const event = step.boundaryEvents.find(isMeant);
    if (!isCurrent(path) || !(isForStep || event)) continue;
    await (event ? fire(instance, event, path) : finishStep(instance, path));
    wasWaiting = true;
  }
  const subprocess = definition.eventSubprocesses.find((one) => isMeant(one) && canStart(instance, one));
  if (subprocess && instance.isOpen) await fire(instance, subprocess);
  else if (!wasWaiting) return false;
  instance.noteOutsideEvent();
  await instance.save();
  return true;
}
