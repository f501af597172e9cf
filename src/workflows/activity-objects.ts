// The non-persistent objects through which microflows see an instance's history and its events.

import { assertDefined } from '../common/errors.js';
import { USER_ENTITY } from '../mdl/model/domain.js';
import { type LiveObject, type MicroflowValue, type ObjectContext, objectsOf, setTargets } from '../objects/index.js';
import { sql } from '../storage/sql.js';
import type { Variables } from './evaluator.js';
import { historyOf, type Instance, type WorkflowEvent } from './instance.js';
import { placesOf } from './outline.js';
import type { Activity, EndedActivity } from './position.js';
import { type Fields, fieldsOf, linked, memberOf, objectsWithIds, select } from './system-records.js';
import { assigneesOf, targetsOf } from './task-records.js';

type Values = Readonly<Record<string, MicroflowValue | undefined>>;

function newObject({ space }: ObjectContext, name: string, values: Values): LiveObject {
  const object = space.create(space.domain.builtIn(`System.${name}`));
  for (const [key, value = null] of Object.entries(values)) {
    const member = assertDefined(space.domain.member(object.entity, key), key);
    if (member.kind === 'attribute') space.set(object, member, value);
    else setTargets(space, object, member, objectsOf(value));
  }
  return object;
}

const dateOf = (time: unknown): Date | null => (time ? new Date(time as number | string) : null);

const usersWithIds = ({ space }: ObjectContext, ids: readonly (string | undefined)[]): Promise<LiveObject[]> =>
  space.load(
    space.domain.builtIn(USER_ENTITY),
    ids.filter((id) => id !== undefined),
  );

/** From the task's record, whether that is still open or has ended. */
async function taskValues(objects: ObjectContext, instance: Instance, task: string): Promise<Values> {
  const { session } = instance;
  const { param } = session.tx.dialect;
  const ofEnded = (name: string) => memberOf(session.schema, 'endedTask', name);
  const [ended] = await select(session, 'endedTask', {
    where: (row) => sql`${row.column(ofEnded('WorkflowEndedUserTask_Workflow'))} = ${param('long', instance.id)}
      AND ${row.column(ofEnded('UserTaskKey'))} = ${task}`,
  });
  const fields: Fields = ended?.fields ?? (await fieldsOf(session, 'task', task)) ?? {};
  const fromEnded = (name: string) =>
    linked(session, ['endedTask', `WorkflowEndedUserTask_${name}`], [ended?.id ?? '']);
  const { users, groups } = ended
    ? { users: await fromEnded('TargetUsers'), groups: await fromEnded('TargetGroups') }
    : await targetsOf(session, task);
  const assignees = await (ended ? fromEnded('Assignees') : assigneesOf(session, task));
  return {
    TaskKey: task,
    TaskName: fields.Name,
    TaskDescription: fields.Description,
    TaskDueDate: dateOf(fields.DueDate),
    TaskCompletionType: fields.CompletionType,
    WorkflowActivityRecord_UserTask: ended ? null : await objectsWithIds(objects, 'task', [task]),
    WorkflowActivityRecord_TaskTargetedUsers: await usersWithIds(objects, users),
    WorkflowActivityRecord_TaskTargetedGroups: await objectsWithIds(objects, 'group', groups),
    WorkflowActivityRecord_TaskAssignedUsers: await usersWithIds(objects, assignees),
  };
}

async function workflowRecord(objects: ObjectContext, id: string, state?: string): Promise<LiveObject | undefined> {
  const fields = await fieldsOf(objects.run.session, 'instance', id);
  if (!fields) return undefined;
  const idOf = (name: string): (string | undefined)[] => [fields[name]?.toString()];
  return newObject(objects, 'WorkflowRecord', {
    WorkflowKey: id,
    ...{ Name: fields.Name, Description: fields.Description, Reason: fields.Reason, State: state ?? fields.State },
    ...{ StartTime: dateOf(fields.StartTime), EndTime: dateOf(fields.EndTime), DueDate: dateOf(fields.DueDate) },
    WorkflowRecord_Workflow: await objectsWithIds(objects, 'instance', [id]),
    WorkflowRecord_Owner: await usersWithIds(objects, idOf('owner')),
    WorkflowRecord_WorkflowDefinition: await objectsWithIds(objects, 'definition', idOf('Workflow_WorkflowDefinition')),
  });
}

async function activityRecord(
  objects: ObjectContext,
  instance: Instance,
  activity: Activity & Partial<EndedActivity>,
  previous?: LiveObject,
): Promise<LiveObject> {
  const { number, task, child } = activity;
  const step = instance.workflow && placesOf(instance.workflow).get(activity.step)?.step;
  const keyOf = (one: number | undefined): string | null => (one === undefined ? null : `${instance.id}.${one}`);
  return newObject(objects, 'WorkflowActivityRecord', {
    ModelGUID: activity.step,
    ActivityKey: keyOf(number),
    PreviousActivityKey: keyOf(activity.previous),
    ActivityType: activity.type || null,
    Caption: activity.caption,
    State: activity.state ?? instance.taskState,
    StartTime: dateOf(activity.startedAt),
    EndTime: dateOf(activity.endedAt),
    Outcome: activity.outcome,
    Reason: activity.reason,
    MicroflowName: step?.kind === 'call-microflow' ? step.call.microflow.name.text : null,
    TaskRequiredUsers: instance.pathAt(number)?.needed,
    WorkflowActivityRecord_PreviousActivity: previous,
    WorkflowActivityRecord_Actor: await usersWithIds(objects, [activity.actor]),
    WorkflowActivityRecord_SubWorkflow: child ? await workflowRecord(objects, child) : null,
    ...(task && (await taskValues(objects, instance, task))),
  });
}

export async function activityRecords(objects: ObjectContext, instance: Instance): Promise<LiveObject[]> {
  const records = new Map<number | undefined, LiveObject>();
  for (const activity of await historyOf(instance))
    records.set(activity.number, await activityRecord(objects, instance, activity, records.get(activity.previous)));
  return [...records.values()];
}

export async function eventVariables(
  objects: ObjectContext,
  instance: Instance,
  { type, time, initiator, state, activity }: WorkflowEvent,
): Promise<Variables> {
  return {
    event: newObject(objects, 'WorkflowEvent', {
      EventTime: dateOf(time),
      EventType: type,
      WorkflowEvent_Initiator: await usersWithIds(objects, [initiator]),
    }),
    record: await workflowRecord(objects, instance.id, state),
    activityRecord: activity && (await activityRecord(objects, instance, activity)),
  };
}
