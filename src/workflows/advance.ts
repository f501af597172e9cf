// One job of one instance. It finds what there is to do in the stored position alone, so a job too many does no harm.

import { assertDefined, ModelwrightError } from '../common/errors.js';
import { isCannotRun, isCatchable } from '../core/index.js';
import type { BoundWorkflowEvent } from '../mdl/workflows/bound.js';
import type { Run } from '../run/index.js';
import { VolatileSql } from '../storage/sql.js';
import { CONTEXT_IS_GONE, conflictOf, hasContext, makeIncompatible } from './fit.js';
import { enterStep, Instance, wake, withId } from './instance.js';
import { pastLimit, WORKFLOW_LIMITS } from './limits.js';
import type { Interpreter } from './logic.js';
import { fail, finishStep, fire } from './moves.js';
import { canStart } from './operations.js';
import type { Path, Timer } from './position.js';
import { ContextIsGone, callsMicroflow, StepRunner } from './step-runner.js';
import { shortageOf } from './targeting.js';
import { taskIn } from './tasks.js';

interface Work {
  readonly path?: Path;
  readonly callsMicroflow?: boolean;
  /** Returns the instance that is to be saved, if it has loaded that anew. */
  perform(): unknown;
}

function nextFiring(instance: Instance, timer: Timer, event: BoundWorkflowEvent | undefined): Timer[] {
  const repeat = event?.trigger.kind === 'timer' ? event.trigger.repeat : undefined;
  const firstAt = timer.firstAt ?? timer.dueAt;
  // The times that were missed meanwhile are left out, so that a pause does not end in a flood of reminders.
  for (let fired = (timer.fired ?? 0) + 1; repeat && fired < repeat.times; fired++) {
    const dueAt = instance.session.calendar.add(new Date(firstAt), fired * repeat.every, repeat.unit).getTime();
    if (dueAt > instance.now) return [{ event: timer.event, dueAt, firstAt, fired }];
  }
  return [];
}

async function fireTimer(instance: Instance, timer: Timer, path: Path | undefined): Promise<void> {
  const events = path ? instance.stepOf(path).boundaryEvents : instance.definition.eventSubprocesses;
  const [holder, event] = [path ?? instance.position, events.find(({ id }) => id === timer.event)];
  holder.timers = holder.timers?.flatMap((one) => (one === timer ? nextFiring(instance, timer, event) : one));
  // Its event has been removed. If a revert brings that back, the timer is set anew.
  if (!event) holder.armed = holder.armed?.filter((id) => id !== timer.event);
  if (!timer.isPast) instance.noteWait();
  if (path && timer.event === undefined) await finishStep(instance, path);
  else if (event && (path || canStart(instance, event))) await fire(instance, event, path);
}

function dueTimer(instance: Instance): Work | undefined {
  const { position, now } = instance;
  const [due] = [undefined, ...position.paths]
    .flatMap((path) => ((path ?? position).timers ?? []).map((timer) => ({ path, timer })))
    .filter(({ timer }) => timer.dueAt <= now)
    .sort((a, b) => a.timer.dueAt - b.timer.dueAt);
  return due && { path: due.path, perform: () => fireTimer(instance, due.timer, due.path) };
}

/** The path that has been ready for longest. A path that moves on goes to the end of the list. */
export const readyPath = ({ position }: Instance): Path | undefined =>
  position.paths.find(({ phase }) => phase !== 'waiting');

function ownWork(runner: StepRunner, instance: Instance): Work | undefined {
  const conflict = conflictOf(instance);
  if (conflict) return { perform: () => makeIncompatible(instance, conflict) };
  const { unarmed } = instance;
  if (unarmed) return { path: unarmed.path, perform: () => runner.arm(instance, unarmed.events, unarmed.path) };
  const path = readyPath(instance);
  return (
    dueTimer(instance) ??
    (path && { path, callsMicroflow: callsMicroflow(instance, path), perform: () => runner.perform(instance, path) })
  );
}

/** What has happened to the things that the instance waits for. */
async function outsideWork(instance: Instance): Promise<Work | undefined> {
  for (const path of instance.position.paths) {
    const { child } = path.activity;
    if (child === undefined) continue;
    const { state = 'deleted', position } = (await Instance.load(instance.session, child)) ?? {};
    if (state === 'Completed') {
      const perform = (): Promise<void> => {
        // The steps of a child count as the caller's own, unless the child has waited.
        if (position?.hasWaited) instance.noteWait();
        else instance.position.stepsWithoutWaiting += position?.stepsWithoutWaiting ?? 0;
        return finishStep(instance, path);
      };
      return { path, perform };
    }
    if (['Failed', 'Aborted', 'deleted'].includes(state))
      return { perform: () => fail(instance, path, `The workflow ${child} that it called is ${state}.`) };
  }
  if (!(await hasContext(instance))) return { perform: () => makeIncompatible(instance, CONTEXT_IS_GONE) };
  for (const path of instance.position.paths) {
    const task = path.activity.task === undefined ? undefined : taskIn(instance, path.activity.task);
    const shortage = task && (await shortageOf(task));
    if (!shortage) continue;
    const perform = (): void => {
      fail(instance, path, shortage);
      // A retry looks for its users again.
      path.phase = 'arrived';
    };
    return { perform };
  }
  return undefined;
}

const isStepFailure = (error: unknown): boolean =>
  error instanceof ContextIsGone || isCatchable(error) || isCannotRun(error);

/** Does one piece of work, and returns the instance as it is stored afterwards. */
async function attempt(runner: StepRunner, before: Instance, work: Work): Promise<Instance> {
  const { run, space } = runner.objects;
  const number = work.path?.activity.number;
  try {
    return await run.savepoint(async () => {
      if (before.position.stepsWithoutWaiting >= WORKFLOW_LIMITS.stepsWithoutWaiting)
        throw pastLimit('The workflow took too many steps without waiting', WORKFLOW_LIMITS.stepsWithoutWaiting);
      const loaded = await work.perform();
      const instance = loaded instanceof Instance ? loaded : before;
      instance.position.stepsWithoutWaiting++;
      await instance.save({ wakes: false });
      return instance;
    }, isStepFailure);
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    await run.startWriting();
    const instance = assertDefined(await Instance.load(runner.session, before.id), 'an instance');
    if (instance.state !== 'InProgress') return instance;
    if (error instanceof ModelwrightError) {
      const path = number === undefined ? undefined : instance.pathAt(number);
      fail(instance, path, run.secrets.scrub(error.message));
    } else {
      makeIncompatible(instance, CONTEXT_IS_GONE);
    }
    await instance.save({ wakes: false });
    return instance;
  } finally {
    space.invalidate();
  }
}

/**
 * Runs the instance until all its paths wait. A microflow is only ever a job's first step, so that it has a transaction
 * of its own, and a job that fails as a whole has failed at the path that is ready first.
 */
export async function advance(interpreter: Interpreter, run: Run, id: string, jobId: string): Promise<void> {
  const { logic, objects } = interpreter(run);
  const runner = new StepRunner(logic, objects);
  // This read is not repeated at the first write. So what people do on other paths does not make a microflow run again.
  let [instance] = await Instance.select(runner.session, withId(run.session, id), VolatileSql);
  if (instance?.state !== 'InProgress') return;
  enterStep(run.session);
  run.session.auditCall.action = instance.workflow?.element.name.text;
  const first = ownWork(runner, instance);
  if (first?.callsMicroflow) {
    instance = await attempt(runner, instance, first);
  } else {
    await run.startWriting();
    instance = assertDefined(await Instance.load(runner.session, id), 'an instance');
  }
  if (instance.position.timerJob?.id === jobId) {
    instance.position.timerJob = undefined;
    await instance.save({ wakes: false });
  }
  for (let steps = 0; instance.state === 'InProgress'; steps++) {
    const work = ownWork(runner, instance) ?? (await outsideWork(instance));
    if (!work) return;
    if (work.callsMicroflow || steps === WORKFLOW_LIMITS.stepsPerJob) return void (await wake(runner.session, id));
    instance = await attempt(runner, instance, work);
  }
}
