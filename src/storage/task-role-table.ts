import { type Connection, runAll } from './database.js';
import { table } from './table-definition.js';

/**
 * The user roles through which an open user task has its targets. `role` is the id of an element. `admits` is 1 if a user
 * who gets the role later gets the task too.
 */
export function createTaskRoleTable(tx: Connection): Promise<void> {
  const roles = table('sys_workflow_task_roles', ['task', 'role'], { task: 'long', role: 'text', admits: 'integer' });
  return runAll(tx, tx.dialect.createTables([roles]));
}
