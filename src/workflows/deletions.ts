import { ModelwrightError } from '../common/errors.js';
import { isAnyId } from '../core/index.js';
import { USER_ENTITY } from '../mdl/model/domain.js';
import { WORKFLOW_ENTITIES } from '../mdl/model/workflow-entities.js';
import { idsByType, inBatches, leaveGroups, type Records, type Session } from '../records/index.js';
import { queryColumn } from '../storage/database.js';
import { raw, type Sql, sql } from '../storage/sql.js';
import { Instance, isOpen, wake } from './instance.js';
import { checkTasks } from './stranded-tasks.js';

const { instance, group, task, vote, definition, taskDefinition } = WORKFLOW_ENTITIES;

const prevented = (message: string): ModelwrightError => new ModelwrightError('DELETE_PREVENTED', message);

/** A caller goes on only once it has seen how the instance that it called has ended. */
async function isAwaited(session: Session, isAmong: Sql): Promise<boolean> {
  for (const { id, state, position } of await Instance.select(session, isAmong)) {
    if (state !== 'Completed' || !position.parent) continue;
    const parent = await Instance.load(session, position.parent.id);
    if (parent?.position.paths.some(({ activity }) => activity.child === id)) return true;
  }
  return false;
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
      if (await isAwaited(session, isAmong('id')))
        throw prevented('A workflow cannot be deleted before the one that called it has gone on.');
      await tx.execute(sql`DELETE FROM sys_workflow_instances WHERE ${isAmong('id')}`);
      await tx.execute(sql`DELETE FROM sys_workflow_activities WHERE ${isAmong('instance')}`);
    }
    if (isA(group)) await leaveGroups(session, ids);
    if (isA(group) || isA(USER_ENTITY)) await checkTasks(session);
    for (const id of await openWith('context')) concerned.add(id);
  }
  for (const id of concerned) await wake(session, id);
}
