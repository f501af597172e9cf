import { type Connection, runAll } from './database.js';
import { raw } from './sql.js';
import { table } from './table-definition.js';

/** `id` is that of the System.Workflow record. `workflow` and `context_entity` are ids of elements. */
const INSTANCES = table('sys_workflow_instances', ['id'], {
  id: 'long',
  workflow: 'text',
  state: 'text',
  context: 'long',
  context_entity: 'text',
  position: 'text',
});

const ACTIVITIES = table('sys_workflow_activities', ['instance', 'number'], {
  instance: 'long',
  number: 'long',
  activity: 'text',
});

/** Where each instance of a workflow stands, and what it has done. */
export function createWorkflowTables(tx: Connection): Promise<void> {
  return runAll(tx, [
    ...tx.dialect.createTables([INSTANCES, ACTIVITIES]),
    raw('CREATE INDEX sys_workflow_instances_by_context ON sys_workflow_instances (context)'),
    raw('CREATE INDEX sys_workflow_instances_by_state ON sys_workflow_instances (workflow, state, id)'),
  ]);
}
