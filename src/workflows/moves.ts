// How paths begin, move on and end. Nothing here works out an expression, so any caller's transaction can do it.

import type { BoundWorkflowEvent, BoundWorkflowStep, WorkflowBlock } from '../mdl/workflows/bound.js';
import { Instance } from './instance.js';
import { activityTypeOf, placesOf } from './outline.js';
import type { Path } from './position.js';
import { endTask } from './task-records.js';

type Line = Pick<Path, 'block' | 'split'>;

/** A block of a step that was chosen, with the word for it. */
export interface Outcome extends WorkflowBlock {
  readonly value?: boolean | string | null;
}

export function startPath(instance: Instance, { block, split }: Line, step: BoundWorkflowStep, previous: number): void {
  const activity = instance.newActivity({ step: step.id, type: activityTypeOf(step), caption: step.caption, previous });
  instance.position.paths.push({ block, split, activity, phase: 'arrived' });
}

function remove({ position }: Instance, path: Path): void {
  position.paths = position.paths.filter((one) => one !== path);
}

/** Records what takes no time, and returns its number. */
function note(instance: Instance, what: { step: string; type: string; caption: string; previous?: number }): number {
  const activity = instance.newActivity(what);
  instance.record(activity, { state: 'Completed' });
  return activity.number;
}

/** Takes the path away with all that belongs to its step: a task, a called instance or parallel paths. */
async function abortPath(instance: Instance, path: Path): Promise<void> {
  const { task, child, number } = path.activity;
  if (!instance.position.paths.includes(path)) return;
  remove(instance, path);
  if (path.phase !== 'waiting') instance.cancelWork();
  for (const inner of instance.position.paths.filter(({ split }) => split === number)) await abortPath(instance, inner);
  if (task) await endTask(instance.session, task);
  const called = child ? await Instance.load(instance.session, child) : undefined;
  if (called?.isOpen) {
    await endInstance(called, 'Aborted', 'The workflow that called it no longer waits for it.');
    await called.save();
  }
  instance.record(path.activity, { state: 'Aborted' });
}

export async function abortPaths(instance: Instance, paths = instance.position.paths): Promise<void> {
  for (const path of [...paths]) await abortPath(instance, path);
}

export async function endInstance(instance: Instance, state: 'Completed' | 'Aborted', reason?: string): Promise<void> {
  await abortPaths(instance);
  Object.assign(instance.position, { timers: [], before: undefined, isPausedByLock: undefined });
  instance.setState(state, `Workflow${state}`, reason);
}

/** The main path and those of event subprocesses keep the instance going. */
async function endLine(instance: Instance, { split }: Line, previous: number): Promise<void> {
  const { paths } = instance.position;
  const splitting = split === undefined ? undefined : instance.pathAt(split);
  if (splitting) return paths.some((path) => path.split === split) ? undefined : finishStep(instance, splitting);
  const isLeading = ({ block }: Path): boolean =>
    block === undefined || instance.definition.eventSubprocesses.some(({ id }) => id === block);
  if (paths.some(isLeading)) return;
  note(instance, { step: '', type: 'End', caption: 'End', previous });
  await endInstance(instance, 'Completed');
}

async function goOn(instance: Instance, line: Line, step: BoundWorkflowStep | undefined, after: number): Promise<void> {
  if (step) startPath(instance, line, step, after);
  else await endLine(instance, line, after);
}

export async function begin(instance: Instance): Promise<void> {
  const start = note(instance, { step: '', type: 'Start', caption: 'Start' });
  await goOn(instance, {}, instance.definition.steps[0], start);
}

/** Ends the path's step, and brings the path to the one that follows. */
export async function finishStep(instance: Instance, path: Path, outcome?: Outcome): Promise<void> {
  const [step, { activity }] = [instance.stepOf(path), path];
  const word = outcome && ('value' in outcome ? String(outcome.value ?? 'empty') : 'default');
  remove(instance, path);
  if (activity.task) await endTask(instance.session, activity.task, word);
  instance.record(activity, { state: 'Completed', outcome: word });
  instance.position.done[step.id] = outcome?.id ?? null;
  if (step.kind === 'end') return endInstance(instance, 'Completed');
  const next =
    step.kind === 'jump'
      ? instance.stepWithId(step.target)
      : (outcome?.steps[0] ?? placesOf(instance.definition).get(step.id)?.next);
  await goOn(instance, path, next, activity.number);
}

/** Fires a boundary event of the path's step or, without a path, starts an event subprocess. */
export async function fire(instance: Instance, event: BoundWorkflowEvent, path?: Path): Promise<void> {
  const { id, caption, interrupting, trigger, steps } = event;
  const timerType = interrupting ? 'InterruptingTimerEvent' : 'NonInterruptingTimerEvent';
  const type = trigger.kind === 'timer' ? timerType : 'WaitForNotification';
  if (interrupting) await abortPaths(instance, path && [path]);
  const number = note(instance, { step: id, type, caption, previous: path?.activity.number });
  await goOn(instance, interrupting && path ? path : { block: id }, steps[0], number);
}

/** The path stays at its step, which a retry does again. */
export function fail(instance: Instance, path: Path | undefined, reason: string): void {
  instance.setState('Failed', 'WorkflowFailed', path ? `${path.activity.caption}: ${reason}` : reason);
  if (!path) return;
  const attempt = { ...path.activity, number: ++instance.position.activities, previous: path.activity.number };
  instance.record(attempt, { state: 'Failed', reason: instance.position.reason });
}
