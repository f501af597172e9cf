// Open user tasks follow their users' roles, groups and accounts, in the write that changes those. A user can have any
// number of tasks, so these are plain statements. They leave no audit entry, because that write's own covers them.

import { groupBy } from '../../common/collections.js';
import { FROM_COLUMN, isAnyId, TO_COLUMN } from '../../core/index.js';
import { type AssociationMember, USER_ENTITY, USER_ROLE_ENTITY } from '../../mdl/model/domain.js';
import type { Model } from '../../mdl/model/model.js';
import { WORKFLOW_ENTITIES } from '../../mdl/model/workflow-entities.js';
import { and, FALSE, raw, type Sql, sql } from '../../storage/sql.js';
import type { RecordWrite } from '../logic.js';
import type { Session } from '../session.js';
import { readUsers, readUsersById, type User } from './read-users.js';
import { changedRoles, isUser } from './user-writes.js';

const [FROM, TO] = [raw(FROM_COLUMN), raw(TO_COLUMN)];

/** The tables and columns that tie users to tasks. */
export function taskTables({ schema }: Session) {
  const { task, group } = WORKFLOW_ENTITIES;
  const ofTask = (name: string) => schema.builtInMember(task, name);
  return {
    tasks: schema.table(schema.domain.builtIn(task)),
    isForOne: sql`${schema.column(ofTask('CompletionType'))} = 'Single'`,
    assignee: schema.column(ofTask('WorkflowUserTask_Assignee')),
    assignees: schema.links(ofTask('WorkflowUserTask_Assignees')),
    users: schema.links(ofTask('WorkflowUserTask_TargetUsers')),
    groups: schema.links(ofTask('WorkflowUserTask_TargetGroups')),
    members: schema.links(schema.builtInMember(group, 'WorkflowGroup_User')),
  };
}

/** `applies` gets the columns that hold the task and its assignee. */
async function unassign(session: Session, applies: (task: Sql, user: Sql) => Sql): Promise<void> {
  const { tasks, assignee, assignees } = taskTables(session);
  const { tx } = session;
  await tx.execute(sql`DELETE FROM ${assignees} WHERE ${applies(sql`${assignees}.${FROM}`, sql`${assignees}.${TO}`)}`);
  await tx.execute(
    sql`UPDATE ${tasks} SET ${assignee} = NULL WHERE ${applies(sql`${tasks}.id`, sql`${tasks}.${assignee}`)}`,
  );
}

/** Call while they are still members. They lose the tasks that they have taken as such. Without users, all leave. */
export function leaveGroups(session: Session, groupIds: readonly string[], userIds?: readonly string[]): Promise<void> {
  const { dialect } = session.tx;
  const { users, groups, members } = taskTables(session);
  const isLeft = isAnyId(dialect, sql`g.${TO}`, groupIds);
  return unassign(session, (task, user) => {
    const through = (which: Sql): Sql => sql`EXISTS (SELECT 1 FROM ${groups} g JOIN ${members} m ON m.${FROM} = g.${TO}
      WHERE g.${FROM} = ${task} AND m.${TO} = ${user} AND ${which})`;
    return and([
      ...(userIds ? [isAnyId(dialect, user, userIds)] : []),
      through(isLeft),
      sql`NOT ${through(sql`NOT (${isLeft})`)}`,
      sql`NOT EXISTS (SELECT 1 FROM ${users} u WHERE u.${FROM} = ${task} AND u.${TO} = ${user})`,
    ]);
  });
}

/** A user keeps the link to a role that has been dropped, for the revert. */
const withRolesOf = (model: Model, user: User): User => ({
  ...user,
  roleIds: user.roleIds.filter((role) => model.byId(role)),
});

/** Takes away the tasks that the user can no longer work on. Returns whether there may have been any. */
async function withdraw(session: Session, before: User | undefined, after: User): Promise<boolean> {
  const { tx } = session;
  const { tasks, isForOne, users, groups } = taskTables(session);
  const me = tx.dialect.param('long', after.id);
  const isAny = (roles: readonly string[]): Sql =>
    roles.length > 0 ? tx.dialect.isIn(raw('r.role'), 'text', roles) : FALSE;
  const hasRole = (task: Sql, roles: readonly string[]): Sql =>
    sql`EXISTS (SELECT 1 FROM sys_workflow_task_roles r WHERE r.task = ${task} AND ${isAny(roles)})`;

  const lost = before?.roleIds.filter((role) => !after.roleIds.includes(role)) ?? [];
  if (lost.length > 0) {
    const isLost = (task: Sql, user: Sql): Sql =>
      sql`${user} = ${me} AND ${hasRole(task, lost)} AND NOT ${hasRole(task, after.roleIds)}`;
    await tx.execute(sql`DELETE FROM ${users} WHERE ${isLost(sql`${users}.${FROM}`, TO)}`);
    await unassign(session, isLost);
  }

  const isBarred = before?.enabled === true && !after.enabled;
  if (isBarred) {
    // The task's other targets can then take it.
    await unassign(
      session,
      (task, user) => sql`${user} = ${me} AND EXISTS (SELECT 1 FROM ${tasks} t WHERE t.id = ${task} AND ${isForOne})
        AND (EXISTS (SELECT 1 FROM ${users} u WHERE u.${FROM} = ${task})
          OR EXISTS (SELECT 1 FROM ${groups} g WHERE g.${FROM} = ${task}))`,
    );
  }
  return isBarred || lost.length > 0;
}

const usableRoles = (user: User | undefined): readonly string[] => (user?.enabled ? user.roleIds : []);

/** Gives the users the tasks of their new roles. A load brings many users, so each role has one statement for them all. */
async function admit(session: Session, before: ReadonlyMap<string, User>, after: readonly User[]): Promise<void> {
  const { schema, tx } = session;
  const { tasks, users } = taskTables(session);
  const gains = after.flatMap((user) => {
    const held = usableRoles(before.get(user.id));
    return usableRoles(user).flatMap((role) => (held.includes(role) ? [] : { role, id: user.id }));
  });
  for (const [role, own] of groupBy(gains, (gain) => gain.role)) {
    const ids = own.map(({ id }) => id);
    // SQLite keeps the order of a cross join, and so reads the tasks once, not once for each user.
    await tx.execute(sql`INSERT INTO ${users} (${FROM}, ${TO})
      SELECT r.task, u.id FROM sys_workflow_task_roles r CROSS JOIN ${tasks} t
        CROSS JOIN ${schema.table(schema.domain.builtIn(USER_ENTITY))} u
      WHERE r.admits = 1 AND r.role = ${role} AND t.id = r.task AND ${isAnyId(tx.dialect, raw('u.id'), ids)}
      ON CONFLICT DO NOTHING`);
  }
}

/** `before` lacks new users. Returns whether a task may have lost a user. */
async function followUsers(
  session: Session,
  before: ReadonlyMap<string, User>,
  stored: readonly User[],
): Promise<boolean> {
  const after = stored.map((user) => withRolesOf(session.schema.domain.model, user));
  let hasLeft = false;
  for (const user of after) if (await withdraw(session, before.get(user.id), user)) hasLeft = true;
  await admit(session, before, after);
  return hasLeft;
}

/** For user roles that a change of the model has dropped or brought back. Returns whether a task may have lost a user. */
export async function followRoles(session: Session, previous: Model, roles: readonly string[]): Promise<boolean> {
  const { schema, tx } = session;
  const isTargeted = sql`SELECT role FROM sys_workflow_task_roles WHERE ${tx.dialect.isIn(raw('role'), 'text', roles)}`;
  const holds = sql`u.id IN (SELECT l.${FROM} FROM ${schema.links(schema.userMember('UserRoles'))} l
    JOIN ${schema.table(schema.domain.builtIn(USER_ROLE_ENTITY))} r ON r.id = l.${TO}
    WHERE r.${schema.column(schema.roleMember('ModelGUID'))} IN (${isTargeted}))`;
  const holders = await readUsers(tx, schema, holds);
  return followUsers(session, new Map(holders.map((user) => [user.id, withRolesOf(previous, user)])), holders);
}

const changesAccess = (session: Session, { type, values, links }: RecordWrite): boolean =>
  isUser(session, type) &&
  (changedRoles(session, links).length > 0 ||
    (['Active', 'Blocked'] as const).some((name) => values.has(session.schema.userMember(name))));

/** Call before the writes are made, and call the result after them. */
export async function followWrites(session: Session, writes: readonly RecordWrite[]): Promise<() => Promise<void>> {
  const { schema, logic } = session;
  const membership = schema.builtInMember(WORKFLOW_ENTITIES.group, 'WorkflowGroup_User') as AssociationMember;
  let hasLeft = false;
  for (const { id, links } of writes) {
    const { add = [], remove = [] } = links?.get(membership) ?? {};
    const leaving = new Set(remove);
    for (const user of add) leaving.delete(user);
    if (leaving.size > 0) await leaveGroups(session, [id], [...leaving]);
    hasLeft ||= leaving.size > 0;
  }
  const userIds = writes.filter((write) => changesAccess(session, write)).map(({ id }) => id);
  const before = await readUsersById(session, userIds);
  const tasks = writes.filter(({ type, links }) => type.name.text === WORKFLOW_ENTITIES.task && links?.size);
  return async () => {
    if (await followUsers(session, before, [...(await readUsersById(session, userIds)).values()])) hasLeft = true;
    const taskIds = tasks.filter(({ byMicroflow }) => byMicroflow).map(({ id }) => id);
    if (hasLeft) await logic?.checkTasks();
    else if (taskIds.length > 0) await logic?.checkTasks(taskIds);
  };
}
