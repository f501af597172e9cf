import { ModelwrightError } from '../common/errors.js';
import { isAnyId } from '../core/index.js';
import { USER_ENTITY } from '../mdl/model/domain.js';
import { ASSIGNEE_MEMBERS, WORKFLOW_ENTITIES } from '../mdl/model/workflow-entities.js';
import { idsByType, inBatches, type Records, type Session } from '../records/index.js';
import { queryColumn } from '../storage/database.js';
import { raw, type Sql, sql } from '../storage/sql.js';
import { isOpen, wake } from './instance.js';
import { linked } from './system-records.js';

const { instance, group, task, vote, definition, taskDefinition } = WORKFLOW_ENTITIES;

const prevented = (message: string): ModelwrightError => new ModelwrightError('DELETE_PREVENTED', message);

async function instancesWithTasksFor(session: Session, users: string[], groups: string[]): Promise<string[]> {
  const theirGroups = [...groups, ...(await linked(session, ['group', 'WorkflowGroup_User'], users, true))];
  let tasks = await linked(session, ['task', 'WorkflowUserTask_TargetGroups'], theirGroups, true);
  for (const member of ['WorkflowUserTask_TargetUsers', ...ASSIGNEE_MEMBERS])
    tasks = tasks.concat(await linked(session, ['task', member], users, true));
  return linked(session, ['task', 'WorkflowUserTask_Workflow'], tasks);
}

/**
 * Call before records are deleted. It refuses for those of unfinished instances. An instance that loses its context or a
 * user looks afterwards at whether it can go on.
 */
export async function beforeDeleting(session: Session, doomed: Records): Promise<void> {
  const { tx, schema } = session;
  const concerned = new Set<string>();
  for await (const [type, ids] of inBatches(idsByType(doomed))) {
    const isA = (name: string): boolean => schema.domain.isA(type, name);
    const isAmong = (column: string): Sql => isAnyId(tx.dialect, raw(column), ids);
    const openWith = (column: string): Promise<string[]> =>
      queryColumn(tx, sql`SELECT id FROM sys_workflow_instances WHERE ${isAmong(column)} AND ${isOpen(session)}`);
    if ([task, vote, definition, taskDefinition].some(isA))
      throw prevented(`Only its workflow can delete a ${type.name.text}.`);
    if (isA(instance)) {
      if ((await openWith('id')).length > 0) throw prevented('A workflow cannot be deleted before it has ended.');
      await tx.execute(sql`DELETE FROM sys_workflow_instances WHERE ${isAmong('id')}`);
      await tx.execute(sql`DELETE FROM sys_workflow_activities WHERE ${isAmong('instance')}`);
    }
    const withTasks = await instancesWithTasksFor(session, isA(USER_ENTITY) ? ids : [], isA(group) ? ids : []);
    for (const id of [...(await openWith('context')), ...withTasks]) concerned.add(id);
  }
  for (const id of concerned) await wake(session, id);
}
