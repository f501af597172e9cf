// What the workflow activities of microflows do. Their author decides who may, except that a vote is always the caller's.

import { assertDefined } from '../common/errors.js';
import { sameName } from '../common/text.js';
import type { BoundExpression, WorkflowAction } from '../mdl/microflow/bound.js';
import {
  actionFailed,
  LiveObject,
  type MicroflowValue,
  type ObjectContext,
  type ObjectRights,
  whenLoaded,
} from '../objects/index.js';
import type { Session } from '../records/index.js';
import { activityRecords } from './activity-objects.js';
import { Instance } from './instance.js';
import type { WorkflowLogic } from './logic.js';
import { notify, operate, setLocked } from './operations.js';
import { startWorkflow } from './start.js';
import { contextObjectOf } from './step-runner.js';
import { fieldsOf, objectsWithIds, writtenIn } from './system-records.js';
import { instancesFor, overviewPageOf, type PageToShow, pageOfTask } from './task-pages.js';
import { completeTask, findTask, type OpenTask, takeTask } from './tasks.js';

/** The microflow that the activity is part of. */
export interface ActivityHost {
  readonly logic: WorkflowLogic;
  readonly objects: ObjectContext;
  /** Set where entity access applies. */
  readonly rights: ObjectRights | undefined;
  value(expression: BoundExpression): Promise<MicroflowValue>;
  showPage(page: PageToShow): Promise<void>;
}

class Activity {
  readonly #host: ActivityHost;
  readonly #objects: ObjectContext;
  readonly #session: Session;

  constructor(host: ActivityHost) {
    const { run } = host.objects;
    this.#host = host;
    this.#objects = host.objects;
    this.#session = { ...run.session, now: run.now() };
  }

  async #object(expression: BoundExpression, what: string): Promise<LiveObject & { id: string }> {
    const object = await this.#host.value(expression);
    if (object instanceof LiveObject && object.hasRow) return object as LiveObject & { id: string };
    throw actionFailed(`The ${what} is empty, or is not stored.`);
  }

  async #instance(expression: BoundExpression): Promise<Instance> {
    const instance = await Instance.load(this.#session, (await this.#object(expression, 'workflow')).id);
    if (instance) return instance;
    throw actionFailed('The System.Workflow object is no instance of a workflow.');
  }

  /** The microflow may have just assigned it. */
  async #task(expression: BoundExpression): Promise<OpenTask> {
    const object = await this.#object(expression, 'user task');
    if (object.original?.size) await this.#objects.lifecycle.commit([object], false);
    return findTask(this.#session, object.id);
  }

  async #visible(objects: LiveObject[]): Promise<LiveObject[]> {
    const { rights } = this.#host;
    await rights?.load(objects);
    return whenLoaded(() => objects.filter((object) => rights?.sees(object) ?? true));
  }

  /** Opening a task takes it, and then only its assignee may open it. */
  async #openTask(task: OpenTask): Promise<void> {
    if (!this.#session.permissions.isUnrestricted) await takeTask(task);
    this.#objects.space.invalidate();
    await this.#host.showPage(await pageOfTask(this.#objects, task));
  }

  async #workflowsMeant({ workflow, definition }: WorkflowAction & { name: 'lock' | 'unlock' }) {
    const all = this.#session.schema.domain.model.all('workflow');
    if (!definition) return workflow ? [workflow] : all;
    const fields = await fieldsOf(this.#session, 'definition', (await this.#object(definition, 'definition')).id);
    return fields?.IsObsolete ? [] : all.filter(({ name }) => sameName(name.text, String(fields?.Name)));
  }

  async #instancesFor(expression: BoundExpression): Promise<LiveObject[]> {
    const subject = await this.#host.value(expression);
    return subject instanceof LiveObject ? this.#visible(await instancesFor(this.#objects, subject)) : [];
  }

  async perform(action: WorkflowAction): Promise<MicroflowValue | undefined> {
    const [host, objects] = [this.#host, this.#objects];
    switch (action.name) {
      case 'start': {
        const id = await startWorkflow(host.logic, objects, action.workflow, await host.value(action.context));
        return assertDefined((await objectsWithIds(objects, 'instance', [id]))[0], 'a new instance');
      }
      case 'set-outcome':
        return void (await completeTask(await this.#task(action.task), action.outcome));
      case 'open-task':
        return void (await this.#openTask(await this.#task(action.task)));
      case 'open':
        return void (await host.showPage(await overviewPageOf(objects, await this.#instance(action.instance))));
      case 'notify':
        return notify(await this.#instance(action.instance), action.target);
      case 'get-context': {
        const instance = await this.#instance(action.instance);
        if (instance.workflowId !== action.workflow.id)
          throw actionFailed(`The instance is not one of ${action.workflow.name.text}.`);
        const context = await contextObjectOf(objects, instance);
        return (context && (await this.#visible([context]))[0]) ?? null;
      }
      case 'get-instances':
        return this.#instancesFor(action.context);
      case 'get-records':
        // They name the tasks of other users.
        if (host.rights && !this.#session.permissions.overseesWorkflows) return [];
        return activityRecords(objects, await this.#instance(action.instance));
      case 'lock':
      case 'unlock':
        for (const workflow of await this.#workflowsMeant(action))
          await setLocked(this.#session, workflow, action.name === 'lock', action.withInstances);
        return undefined;
      default: {
        const reason = action.name === 'abort' && action.reason ? await host.value(action.reason) : null;
        return void (await operate(await this.#instance(action.instance), action.name, reason?.toString()));
      }
    }
  }
}

/** The engine writes past the live objects, so those of workflows are read again. An ended task's counts as deleted. */
export async function refreshWorkflowObjects(objects: ObjectContext): Promise<void> {
  const { space, pageHost } = objects;
  const written = writtenIn(space.session);
  const held = [...written].flatMap(([id, kind]) => (space.known(id) ? { id, kind } : []));
  written.clear();
  space.invalidate();
  for (const { id, kind } of held) {
    const [object] = await objectsWithIds(objects, kind, [id]);
    if (!object) continue;
    pageHost?.refresh([object], true);
    if (object.generation === space.generation) continue;
    space.beforeChange(object);
    object.state = 'deleted';
  }
}

const READING: readonly WorkflowAction['name'][] = ['open', 'get-context', 'get-instances', 'get-records'];

export async function performActivity(host: ActivityHost, action: WorkflowAction): Promise<MicroflowValue> {
  const result = await new Activity(host).perform(action);
  if (!READING.includes(action.name)) await refreshWorkflowObjects(host.objects);
  return result ?? null;
}
