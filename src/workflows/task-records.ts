// The records of one user task.

import { assertDefined } from '../common/errors.js';
import { userIdOf } from '../core/index.js';
import { ASSIGNEE_MEMBERS } from '../mdl/model/workflow-entities.js';
import { readUsersById, type Session, type User, withIds } from '../records/index.js';
import { sql } from '../storage/sql.js';
import { adding, erase, fieldsOf, insert, isoOf, linked, replacing, select, update } from './system-records.js';

export interface Targets {
  readonly users: readonly string[];
  readonly groups: readonly string[];
}

const ofTask = (session: Session, task: string, name: string): Promise<string[]> =>
  linked(session, ['task', `WorkflowUserTask_${name}`], [task]);

export const targetsOf = async (session: Session, task: string): Promise<Targets> => ({
  users: await ofTask(session, task, 'TargetUsers'),
  groups: await ofTask(session, task, 'TargetGroups'),
});

export async function assigneesOf(session: Session, task: string): Promise<string[]> {
  const [set, single] = ASSIGNEE_MEMBERS;
  return [
    ...new Set([
      ...(await linked(session, ['task', set], [task])),
      ...(await linked(session, ['task', single], [task])),
    ]),
  ];
}

export const setAssignees = async (session: Session, task: string, users: readonly string[]): Promise<void> =>
  update(session, 'task', task, {
    WorkflowUserTask_Assignees: replacing(await assigneesOf(session, task), users),
    WorkflowUserTask_Assignee: null,
  });

export async function setTargets(session: Session, task: string, { users, groups }: Targets): Promise<void> {
  const held = await targetsOf(session, task);
  await update(session, 'task', task, {
    WorkflowUserTask_TargetUsers: replacing(held.users, users),
    WorkflowUserTask_TargetGroups: replacing(held.groups, groups),
  });
}

/** The task's targets then follow these user roles. With `admits`, whoever gets one of them becomes a target. */
export async function setRoles({ tx }: Session, task: string, roles: readonly string[], admits = false): Promise<void> {
  const id = tx.dialect.param('long', task);
  await tx.execute(sql`DELETE FROM sys_workflow_task_roles WHERE task = ${id}`);
  for (const role of roles) {
    const values = sql`${id}, ${role}, ${Number(admits)}`;
    await tx.execute(sql`INSERT INTO sys_workflow_task_roles (task, role, admits) VALUES (${values})`, 'no rows');
  }
}

/** The users themselves, and the members of the groups. */
export async function usersAmong(session: Session, { users, groups }: Targets): Promise<string[]> {
  return [...new Set([...users, ...(await linked(session, ['group', 'WorkflowGroup_User'], groups))])];
}

/** Blocked and inactive users cannot work on a task. */
export const enabledAmong = async (session: Session, ids: readonly string[]): Promise<User[]> =>
  [...(await readUsersById(session, ids)).values()].filter(({ enabled }) => enabled);

/** Who may complete the task or vote in it. An assignee keeps the others out of a task for one. */
export async function entitledTo(session: Session, task: string, isMulti: boolean): Promise<string[]> {
  const assignees = await assigneesOf(session, task);
  if (assignees.length > 0 && !isMulti) return assignees;
  return [...new Set([...assignees, ...(await usersAmong(session, await targetsOf(session, task)))])];
}

export const votesOfTask = (session: Session, task: string): Promise<string[]> =>
  linked(session, ['vote', 'WorkflowUserTaskOutcome_WorkflowUserTask'], [task], true);

export const recordVote = (session: Session, task: string, outcome: string): Promise<string> =>
  insert(session, 'vote', {
    Outcome: outcome,
    Time: isoOf(session.now),
    WorkflowUserTaskOutcome_WorkflowUserTask: task,
    WorkflowUserTaskOutcome_User: userIdOf(session.caller),
  });

/** Turns the task and its votes into ended ones. Without an outcome it was aborted. */
export async function endTask(session: Session, task: string, outcome?: string): Promise<void> {
  const fields = assertDefined(await fieldsOf(session, 'task', task), 'an open task');
  const { Name = null, Description = null, StartTime = null, DueDate = null, CompletionType = null } = fields;
  const { users, groups } = await targetsOf(session, task);
  const ended = await insert(session, 'endedTask', {
    ...{ Name, Description, StartTime, DueDate, CompletionType },
    EndTime: isoOf(session.now),
    Outcome: outcome ?? null,
    State: outcome === undefined ? 'Aborted' : 'Completed',
    UserTaskKey: task,
    WorkflowEndedUserTask_Workflow: fields.WorkflowUserTask_Workflow ?? null,
    WorkflowEndedUserTask_WorkflowUserTaskDefinition: fields.WorkflowUserTask_WorkflowUserTaskDefinition ?? null,
    WorkflowEndedUserTask_TargetUsers: adding(users),
    WorkflowEndedUserTask_TargetGroups: adding(groups),
    WorkflowEndedUserTask_Assignees: adding(await assigneesOf(session, task)),
  });
  const votes = await votesOfTask(session, task);
  for (const { fields: vote } of votes.length > 0 ? await select(session, 'vote', withIds(session, votes)) : []) {
    await insert(session, 'endedVote', {
      Outcome: vote.Outcome ?? null,
      Time: vote.Time ?? null,
      WorkflowEndedUserTaskOutcome_WorkflowEndedUserTask: ended,
      WorkflowEndedUserTaskOutcome_User: vote.WorkflowUserTaskOutcome_User ?? null,
    });
  }
  await setRoles(session, task, []);
  await erase(session, 'vote', votes);
  await erase(session, 'task', [task]);
}
