// What pages need to know of tasks and instances.

import { userIdOf } from '../core/index.js';
import { lookUpType } from '../mdl/microflow/context.js';
import { WORKFLOW_ENTITIES } from '../mdl/model/workflow-entities.js';
import { taskPageName } from '../mdl/pages/defaults/workflow-names.js';
import { parametersOf } from '../mdl/pages/parameters.js';
import { actionFailed, type LiveObject, type ObjectContext } from '../objects/index.js';
import { queryColumn } from '../storage/database.js';
import { sql } from '../storage/sql.js';
import { Instance } from './instance.js';
import { contextObjectOf } from './step-runner.js';
import { entityOf, fieldsOf, objectsWithIds } from './system-records.js';
import { assigneesOf, targetsOf, usersAmong } from './task-records.js';
import { hasAllVotes, hasVoted, type OpenTask } from './tasks.js';

export interface PageToShow {
  readonly page: string;
  readonly arguments: ReadonlyMap<string, LiveObject>;
  /** The id of the task that it is opened for. */
  readonly task?: string;
}

/** Each parameter gets the first of the objects that fits it. A default page takes the task and the context. */
async function withArguments(
  objects: ObjectContext,
  page: string,
  instance: Instance,
  subject: LiveObject | undefined,
): Promise<PageToShow> {
  const { domain } = instance.session.schema;
  const [stated, context] = [domain.model.find('page', page), await contextObjectOf(objects, instance)];
  const given = stated
    ? parametersOf(stated).map(({ name, type: written }) => {
        const type = lookUpType(domain, written);
        const fits = (one?: LiveObject): boolean =>
          one !== undefined && type.kind === 'object' && domain.lineage(one.entity).includes(type.entity);
        return [name.text, [subject, context].find(fits)] as const;
      })
    : Object.entries({ Task: subject, Context: context });
  return { page, arguments: new Map(given.flatMap(([name, object]) => (object ? [[name, object] as const] : []))) };
}

export async function pageOfTask(objects: ObjectContext, { id, instance, step }: OpenTask): Promise<PageToShow> {
  const { model } = instance.session.schema.domain;
  const page = step.page?.name.text ?? taskPageName(model, instance.definition.element, step.name);
  const [task] = await objectsWithIds(objects, 'task', [id]);
  return { ...(await withArguments(objects, page, instance, task)), task: id };
}

export async function overviewPageOf(
  objects: ObjectContext,
  instance: Instance,
  otherwise?: string,
): Promise<PageToShow> {
  const page = instance.workflow?.overviewPage?.name.text ?? otherwise;
  if (!page) throw actionFailed('The workflow names no overview page.');
  return withArguments(objects, page, instance, (await objectsWithIds(objects, 'instance', [instance.id]))[0]);
}

/** Of a task or an instance. No right has been checked for it. */
export async function contextOf(
  objects: ObjectContext,
  { entity, id = '' }: LiveObject,
): Promise<LiveObject | undefined> {
  const { session } = objects.run;
  const isTask = entity.name.text === WORKFLOW_ENTITIES.task;
  const owner = isTask ? (await fieldsOf(session, 'task', id))?.WorkflowUserTask_Workflow : id;
  const instance = owner && (await Instance.load(session, String(owner)));
  return instance ? contextObjectOf(objects, instance) : undefined;
}

/** Oldest first. No right has been checked for them. */
export async function instancesFor(objects: ObjectContext, { id }: LiveObject): Promise<LiveObject[]> {
  const { tx, schema } = objects.run.session;
  if (!schema.domain.hasWorkflows || id === undefined) return [];
  // A page follows the tables that its queries name.
  const ids = await queryColumn(
    tx,
    sql`SELECT i.id FROM sys_workflow_instances i JOIN ${schema.table(entityOf(schema, 'instance'))} w ON w.id = i.id
      WHERE i.context = ${tx.dialect.param('long', id)} ORDER BY i.id`,
  );
  return objectsWithIds(objects, 'instance', ids);
}

/** What a task that the caller can read is to them. */
export interface TaskStanding {
  /** `mine` and `taken` are only for a task for one. `others` is one that the caller may only look at. */
  readonly is: 'open' | 'mine' | 'taken' | 'voted' | 'others';
  readonly mayTake: boolean;
  /** Not if nobody could take it then. */
  readonly mayRelease: boolean;
}

export async function standingOf({ id, instance: { session }, path, step }: OpenTask): Promise<TaskStanding> {
  const user = userIdOf(session.caller);
  const only = (is: TaskStanding['is']): TaskStanding => ({ is, mayTake: false, mayRelease: false });
  if (user === null) return only(session.permissions.isUnrestricted && !step.voting ? 'open' : 'others');
  if (hasVoted(path, user)) return only('voted');
  const [assignees, targeted] = [
    await assigneesOf(session, id),
    await usersAmong(session, await targetsOf(session, id)),
  ];
  if (step.voting) return only([...assignees, ...targeted].includes(user) && !hasAllVotes(path) ? 'open' : 'others');
  if (assignees.includes(user)) return { ...only('mine'), mayRelease: targeted.length > 0 };
  if (!targeted.includes(user)) return only('others');
  return assignees.length > 0 ? only('taken') : { ...only('open'), mayTake: true };
}
