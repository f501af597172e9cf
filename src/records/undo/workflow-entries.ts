// A workflow only goes forwards, so an undo must not bring a task, a vote, a target or a state back.

import { ModelwrightError } from '../../common/errors.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { DETAIL_MEMBERS, WORKFLOW_ENTITIES } from '../../mdl/model/workflow-entities.js';
import type { Entry } from '../audit/entries.js';
import { isIdList } from '../audit/images.js';
import type { Session } from '../session.js';

const OF_OPEN_TASKS: readonly string[] = [WORKFLOW_ENTITIES.task, WORKFLOW_ENTITIES.vote];

type Written = Pick<Entry, 'op' | 'after'>;

/** What deleting a user or a group does to the records that point at it. */
export const onlyClears = ({ schema }: Session, type: Entity, { op, after = {} }: Written): boolean =>
  op === 'update' &&
  schema.domain.members(type).every(({ id, kind }) => {
    const value = after[id];
    return value === undefined || (kind !== 'attribute' && (value === null || (isIdList(value) && !value.length)));
  });

export const changesDetails = ({ schema }: Session, type: Entity, { op, after = {} }: Written): boolean =>
  op === 'update' &&
  schema.domain.members(type).every(({ id, name }) => !(id in after) || DETAIL_MEMBERS.includes(name));

/** A restored user gets its place in the history back, but no open task: that may have been given to others since. */
export const isLeftAsItIs = (session: Session, type: Entity, entry: Written): boolean =>
  OF_OPEN_TASKS.includes(type.name.text) &&
  session.schema.domain.hasWorkflows &&
  entry.after !== undefined &&
  onlyClears(session, type, entry);

/** A new user becomes a target of tasks unasked, which must not keep its creation from being taken back. */
export const holdsTargets = ({ declaredIn, name }: Member): boolean =>
  declaredIn.name.text === WORKFLOW_ENTITIES.task && name === 'WorkflowUserTask_TargetUsers';

export const movedWorkflow = (): ModelwrightError =>
  new ModelwrightError('CONFLICT', 'This call started a workflow, or moved one on, which cannot be taken back.', {
    hint: 'Nothing was changed. An administrator can abort or restart the workflow.',
  });
