// The work of each kind of step.

import { assertDefined } from '../common/errors.js';
import { quote } from '../common/text.js';
import type { BoundExpression } from '../mdl/microflow/bound.js';
import type { BoundWorkflowEvent, ConditionOutcome, WorkflowStepOf } from '../mdl/workflows/bound.js';
import { actionFailed, type LiveObject, type MicroflowValue, type ObjectContext } from '../objects/index.js';
import type { Session } from '../records/index.js';
import { Evaluator } from './evaluator.js';
import { contextEntityOf } from './fit.js';
import { Instance } from './instance.js';
import { pastLimit, WORKFLOW_LIMITS } from './limits.js';
import type { WorkflowLogic } from './logic.js';
import { finishStep, startPath } from './moves.js';
import { ACTIVITY_EVENTS } from './outline.js';
import type { Path, Timer } from './position.js';
import { startWorkflow } from './start.js';
import { objectsWithIds } from './system-records.js';
import { createTask, findTargets, target } from './targeting.js';
import { votesOfTask } from './task-records.js';
import { awaitedUsers, countVotes, hasAllVotes, neededWith, outcomeNamed } from './tasks.js';

export class ContextIsGone extends Error {}

export async function contextObjectOf({ space }: ObjectContext, instance: Instance): Promise<LiveObject | undefined> {
  const entity = contextEntityOf(instance);
  return entity && (await space.load(entity, [instance.context.id])).find(({ hasRow }) => hasRow);
}

function outcomeFor(outcomes: readonly ConditionOutcome[], value: MicroflowValue): ConditionOutcome | undefined {
  const outcome =
    outcomes.find((one) => one.kind === 'value' && one.value === value) ??
    outcomes.find(({ kind }) => kind === 'default');
  if (outcome || outcomes.length === 0) return outcome;
  throw actionFailed(`It has no outcome for ${value === null ? 'an empty result' : quote(value)}.`);
}

const hasTimer = ({ trigger }: BoundWorkflowEvent): boolean => trigger.kind === 'timer';

/** Whether the path's next piece of work calls a microflow, which gets a transaction of its own. */
export function callsMicroflow(instance: Instance, path: Path): boolean {
  const step = instance.stepOf(path);
  if (step.kind === 'call-microflow') return path.phase === 'armed' || !step.boundaryEvents.some(hasTimer);
  if (step.kind !== 'user-task') return false;
  return path.phase === 'deciding' || step.targeting.kind === 'microflow' || step.onCreated !== undefined;
}

/** Does the work of paths within one job. */
export class StepRunner {
  readonly objects: ObjectContext;
  readonly #logic: WorkflowLogic;

  constructor(logic: WorkflowLogic, objects: ObjectContext) {
    this.#logic = logic;
    this.objects = objects;
  }

  get session(): Session {
    const { run } = this.objects;
    return { ...run.session, now: run.now() };
  }

  async #evaluator(instance: Instance, path?: Path): Promise<Evaluator> {
    const { objects } = this;
    const context = await contextObjectOf(objects, instance);
    if (!context) throw new ContextIsGone();
    const [own, calledInstance] = await objectsWithIds(objects, 'instance', [instance.id, path?.activity.child]);
    const [task] = await objectsWithIds(objects, 'task', [path?.activity.task]);
    return new Evaluator(this.#logic, objects, { context, instance: own, calledInstance, task });
  }

  async #timer(instance: Instance, path: Path | undefined, moment: BoundExpression, event?: string): Promise<Timer> {
    const due = await (await this.#evaluator(instance, path)).moment(moment);
    if (!due) throw actionFailed('The moment of a timer is empty.');
    return { event, dueAt: due.getTime(), ...(due.getTime() <= instance.now && { isPast: true }) };
  }

  /** Sets the timers of the path's boundary events or, without a path, of event subprocesses. */
  async arm(instance: Instance, events: readonly BoundWorkflowEvent[], path?: Path): Promise<void> {
    const holder = path ?? instance.position;
    for (const { id, trigger } of events) {
      if (trigger.kind !== 'timer') continue;
      holder.timers = [...(holder.timers ?? []), await this.#timer(instance, path, trigger.moment, id)];
      holder.armed = [...(holder.armed ?? []), id];
    }
  }

  async #wait(instance: Instance, path: Path, ...own: Timer[]): Promise<void> {
    // A step that is done again keeps the timers that it has.
    if (!path.timers) {
      path.timers = own;
      await this.arm(instance, instance.stepOf(path).boundaryEvents, path);
      instance.emit(ACTIVITY_EVENTS[path.activity.type]?.started, path.activity);
    }
    path.phase = 'waiting';
  }

  /**
   * A microflow may have changed the instance, and while it only read, so may anyone. Whoever took its path away from
   * outside has also cancelled this job.
   */
  async #afterMicroflow(id: string, { activity }: Path): Promise<[Instance, Path | undefined]> {
    await this.objects.run.startWriting();
    const instance = assertDefined(await Instance.load(this.session, id), 'an instance');
    return [instance, instance.pathAt(activity.number)];
  }

  async #callMicroflow(before: Instance, at: Path, step: WorkflowStepOf<'call-microflow'>): Promise<Instance> {
    const result = await (await this.#evaluator(before)).call(step.call);
    const [instance, path] = await this.#afterMicroflow(before.id, at);
    if (!path) return instance;
    if (path.phase === 'arrived') instance.emit(ACTIVITY_EVENTS.CallMicroflow?.started, path.activity);
    await finishStep(instance, path, outcomeFor(step.outcomes, result));
    return instance;
  }

  async #openTask(before: Instance, at: Path, step: WorkflowStepOf<'user-task'>): Promise<Instance> {
    const evaluator = await this.#evaluator(before, at);
    const targets = await findTargets(evaluator, step);
    const [instance, path] = callsMicroflow(before, at) ? await this.#afterMicroflow(before.id, at) : [before, at];
    if (!path) return instance;
    path.activity.task ??= await createTask(evaluator, { instance, path, step });
    const task = { id: path.activity.task, instance, path, step };
    if (targets) await target(task, targets);
    this.objects.space.invalidate();
    await this.#wait(instance, path);
    if (!step.onCreated) {
      if (step.voting) await countVotes(task);
      return instance;
    }
    // It follows every targeting, because it may take users out, such as the one who asked.
    await instance.save({ wakes: false });
    await (await this.#evaluator(instance, path)).call(step.onCreated);
    const [after, stillAt] = await this.#afterMicroflow(instance.id, path);
    if (!stillAt || !step.voting) return after;
    const changed = { ...task, instance: after, path: stillAt };
    if (targets) stillAt.needed = neededWith(changed, await awaitedUsers(changed));
    await countVotes(changed);
    return after;
  }

  async #decide(before: Instance, at: Path, step: WorkflowStepOf<'user-task'>): Promise<Instance> {
    const [rule, id] = [step.voting?.rule, assertDefined(at.activity.task, 'a task')];
    const votes = await objectsWithIds(this.objects, 'vote', await votesOfTask(this.session, id));
    const evaluator = (await this.#evaluator(before, at)).with({ votes });
    const answer = rule?.kind === 'microflow' ? await evaluator.call(rule.call) : null;
    const [instance, path] = await this.#afterMicroflow(before.id, at);
    if (!path) return instance;
    path.phase = 'waiting';
    if (rule?.kind !== 'microflow') await countVotes({ id, instance, path, step });
    else if (answer) await finishStep(instance, path, outcomeNamed(step, String(answer)));
    else if (hasAllVotes(path)) throw actionFailed('Its microflow has given no outcome after the last vote.');
    return instance;
  }

  #split(instance: Instance, path: Path, { paths }: WorkflowStepOf<'parallel-split'>): Promise<void> {
    const split = path.activity.number;
    for (const { id, steps } of paths) if (steps[0]) startPath(instance, { block: id, split }, steps[0], split);
    if (paths.some(({ steps }) => steps.length > 0)) return this.#wait(instance, path);
    instance.emit(ACTIVITY_EVENTS.ParallelSplit?.started, path.activity);
    return finishStep(instance, path);
  }

  /** Returns the instance that is to be saved. */
  async perform(instance: Instance, path: Path): Promise<Instance> {
    const step = instance.stepOf(path);
    if (instance.position.paths.length > WORKFLOW_LIMITS.paths)
      throw pastLimit('The workflow has too many paths under way', WORKFLOW_LIMITS.paths);
    switch (step.kind) {
      case 'user-task':
        return path.phase === 'deciding' ? this.#decide(instance, path, step) : this.#openTask(instance, path, step);
      case 'call-microflow':
        if (callsMicroflow(instance, path)) return this.#callMicroflow(instance, path, step);
        await this.#wait(instance, path);
        path.phase = 'armed';
        break;
      case 'call-workflow': {
        const subject = await (await this.#evaluator(instance)).value(step.context);
        path.activity.child = await startWorkflow(this.#logic, this.objects, step.workflow, subject, instance);
        await this.#wait(instance, path);
        break;
      }
      case 'decision': {
        const value = await (await this.#evaluator(instance)).value(step.value);
        // An empty condition counts as false, as it does in a microflow.
        await finishStep(
          instance,
          path,
          outcomeFor(step.outcomes, value ?? (step.value.type.kind === 'Boolean' ? false : null)),
        );
        break;
      }
      case 'parallel-split':
        await this.#split(instance, path, step);
        break;
      case 'wait-for-timer':
        await this.#wait(instance, path, await this.#timer(instance, path, step.moment));
        break;
      case 'wait-for-notification':
        await this.#wait(instance, path);
        break;
      case 'jump':
      case 'end':
        await finishStep(instance, path);
        break;
      case 'broken':
        throw actionFailed(step.reason);
    }
    return instance;
  }
}
