// Who a user task is for.

import type { Value } from '../common/scalar.js';
import { capitalize, plural } from '../common/text.js';
import type { UserTaskBody } from '../mdl/workflows/bound.js';
import { actionFailed, objectsOf } from '../objects/index.js';
import { definitionOf, taskDefinitionOf } from './definitions.js';
import type { Evaluator } from './evaluator.js';
import { pastLimit, WORKFLOW_LIMITS } from './limits.js';
import { insert, isoOf } from './system-records.js';
import { enabledAmong, setAssignees, setRoles, setTargets, type Targets, usersAmong } from './task-records.js';
import { awaitedUsers, type OpenTask } from './tasks.js';
import { votesNeeded } from './voting.js';

export async function findTargets(evaluator: Evaluator, { targeting }: UserTaskBody): Promise<Targets | undefined> {
  if (targeting.kind === 'none') return undefined;
  const found =
    targeting.kind === 'xpath'
      ? await evaluator.retrieve(targeting.retrieve)
      : objectsOf(await evaluator.call(targeting.call));
  const ids = [...new Set(found.flatMap(({ id, hasRow }) => (hasRow && id) || []))];
  if (ids.length > WORKFLOW_LIMITS.targets) throw pastLimit('The task has too many targets', WORKFLOW_LIMITS.targets);
  return targeting.of === 'users' ? { users: ids, groups: [] } : { users: [], groups: ids };
}

function completionType({ voting }: UserTaskBody): Value {
  return voting?.rule.kind === 'most-chosen' ? 'Majority' : capitalize(voting?.rule.kind ?? 'single');
}

export async function createTask(evaluator: Evaluator, { instance, step }: Omit<OpenTask, 'id'>): Promise<string> {
  const { session } = instance;
  const definition = await definitionOf(session, instance.definition.element);
  return insert(session, 'task', {
    Name: await evaluator.text(step.title),
    Description: await evaluator.text(step.description),
    DueDate: isoOf(await evaluator.moment(step.dueDate)),
    StartTime: isoOf(instance.now),
    State: instance.taskState,
    CompletionType: completionType(step),
    WorkflowUserTask_Workflow: instance.id,
    WorkflowUserTask_WorkflowUserTaskDefinition: await taskDefinitionOf(session, definition.id, step.name),
  });
}

/** Gives the task these targets in place of its present ones and its assignees. Votes that were cast stay. */
export async function target({ id, instance: { session }, path, step }: OpenTask, found: Targets): Promise<void> {
  const users = (await enabledAmong(session, await usersAmong(session, found))).map((user) => user.id);
  if (users.length === 0) throw actionFailed('Its targeting has found no user who is active.');
  const voters = (path.votes ?? []).flatMap(({ user }) => user ?? []);
  const participants = new Set([...users, ...voters]).size;
  path.needed = step.voting && votesNeeded(step.voting.participants, participants);
  if (participants < (path.needed ?? 0))
    throw actionFailed(`It needs ${path.needed} participants, and its targeting has found ${participants}.`);
  await setTargets(session, id, found.groups.length > 0 ? found : { users, groups: [] });
  await setAssignees(session, id, step.autoAssign && users.length === 1 ? users : []);
  const { roles = [], isByRole = false } = step.targeting.kind === 'xpath' ? step.targeting : {};
  // A vote keeps the participants that it began with, and `on created` may have meant to leave a newcomer out.
  await setRoles(session, id, roles, isByRole && !step.voting && !step.onCreated);
}

/** Why nobody can end the task. One without targeting waits until it is given users. */
export async function shortageOf(task: OpenTask): Promise<string | undefined> {
  const { path, step } = task;
  const wanted = (path.needed ?? 1) - (path.votes?.length ?? 0);
  if (step.targeting.kind === 'none' || wanted <= 0 || (await awaitedUsers(task)).length > 0) return undefined;
  return step.voting ? `It needs ${plural(wanted, 'more outcome')}, and has no user left.` : 'It has no user left.';
}
