import { isAnyId } from '../../core/index.js';
import { isWorkflowEntity } from '../../mdl/model/workflow-entities.js';
import { raw, sql } from '../../storage/sql.js';
import type { Records, RecordWrite } from '../logic.js';
import type { Session } from '../session.js';
import { isUser } from '../users/user-writes.js';
import { idsByType, inBatches } from './dependents.js';

/** Whether the writes may change who has a user task. */
export const concernsTasks = (session: Session, writes: readonly RecordWrite[]): boolean =>
  session.schema.domain.hasWorkflows &&
  writes.some(
    ({ type, links }) =>
      isUser(session, type) || (links?.size && session.schema.domain.lineage(type).some(isWorkflowEntity)),
  );

/** Whether a workflow may need any of the records. Only then is the engine loaded. */
export async function concernsWorkflows(session: Session, records: Records): Promise<boolean> {
  const { schema, tx } = session;
  for await (const [type, ids] of inBatches(idsByType(records))) {
    if (isUser(session, type) || schema.domain.lineage(type).some(isWorkflowEntity)) return true;
    const isContext = isAnyId(tx.dialect, raw('context'), ids);
    if ((await tx.query(sql`SELECT 1 FROM sys_workflow_instances WHERE ${isContext} LIMIT 1`)).length > 0) return true;
  }
  return false;
}
