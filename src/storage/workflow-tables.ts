import { type Connection, runAll } from './database.js';
import { raw, type Sql, sql } from './sql.js';
import { table } from './table-definition.js';

/** `id` is that of the System.Workflow record. `workflow` and `context_entity` are ids of elements. */
const INSTANCES = table('sys_workflow_instances', ['id'], {
  id: 'long',
  workflow: 'text',
  state: 'text',
  context: 'long',
  context_entity: 'text',
  position: 'text',
  // A digest of the position, by which instances are grouped.
  standing: 'text',
  // What a change of the model has done to it, until a job has seen to that.
  follow_up: 'text',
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
    raw(
      'CREATE INDEX sys_workflow_instances_by_standing ON sys_workflow_instances (workflow, state, standing, context_entity, id)',
    ),
  ]);
}

/** The stored position with these two keys replaced. One that is undefined is removed. */
export function positionWith({ dialect }: Connection, keys: { before?: object; reason?: string }): Sql {
  const patch = JSON.stringify(keys);
  return dialect.byEngine({
    sqlite: sql`json_patch(json_remove(position, '$.before', '$.reason'), ${patch})`,
    postgres: sql`((position::jsonb - 'before' - 'reason') || ${patch}::jsonb)::text`,
  });
}
