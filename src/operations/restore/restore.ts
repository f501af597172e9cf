import { USER_ENTITY } from '../../mdl/model/domain.js';
import { WORKFLOW_ENTITIES } from '../../mdl/model/workflow-entities.js';
import type { Session } from '../../records/index.js';
import { type RestoreCounts, UndoneCall, undoCall } from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { Handlers } from './handlers.js';

/**
 * Undoes all that one call wrote, or nothing. The restore is a call like any other. Event handlers run in `offline`,
 * which must keep them from acting outside.
 */
export async function restoreCall(session: Session, call: string, offline: InPart): Promise<RestoreCounts> {
  const undone = new UndoneCall(session, call);
  const handlers = new Handlers(session, offline, undone);
  const types = await undoCall(session, call, async (doomed) => {
    await handlers.requireDeletable(doomed);
    if (session.schema.domain.hasWorkflows)
      await (await import('../../workflows/deletions.js')).beforeDeleting(session, doomed);
  });
  await handlers.requireCommittable(types);
  const { domain } = session.schema;
  // An undo writes without the session's logic, which would have told the workflows.
  if (
    domain.hasWorkflows &&
    types.some((type) => domain.isA(type, USER_ENTITY) || domain.isA(type, WORKFLOW_ENTITIES.group))
  )
    await (await import('../../workflows/stranded-tasks.js')).checkTasks(session);
  return undone.counts();
}
