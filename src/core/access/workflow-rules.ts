import { assertDefined } from '../../common/errors.js';
import { readDefinitions } from '../../mdl/documents.js';
import type { AccessRule, Entity } from '../../mdl/model/elements.js';
import { isWorkflowEntity, WORKFLOW_ENTITIES } from '../../mdl/model/workflow-entities.js';

/** Whoever has this module role oversees all workflows. */
export const WORKFLOW_ADMINISTRATOR = 'System.Administrator';

const IS_MINE = `State = 'InProgress' and (${[
  'System.WorkflowUserTask_TargetUsers',
  'System.WorkflowUserTask_Assignees',
  'System.WorkflowUserTask_Assignee',
  'System.WorkflowUserTask_TargetGroups/System.WorkflowGroup/System.WorkflowGroup_User',
]
  .map((path) => `${path} = '[%CurrentUser%]'`)
  .join(' or ')})`;

/** A workflow's Reason is left out, because it may quote any record. */
const USERS_READ: Readonly<Record<string, string>> = {
  [WORKFLOW_ENTITIES.task]: `* on entity System.It to System.User where [${IS_MINE}]`,
  [WORKFLOW_ENTITIES.instance]: `(Name, Description, StartTime, DueDate, State) on entity System.It to System.User
    where [System.WorkflowUserTask_Workflow/System.WorkflowUserTask[${IS_MINE}]]`,
};

const parsed = new Map<string, AccessRule>();

function ruleOf(grant: string): AccessRule {
  const [entity] = parsed.has(grant) ? [] : readDefinitions(`create entity System.It; grant read ${grant};`);
  if (entity?.kind === 'entity') parsed.set(grant, { ...assertDefined(entity.rules[0], 'a rule'), check: 'none' });
  return assertDefined(parsed.get(grant), 'a rule');
}

/** What a signed-in user reads of workflows without any grant of the model. */
export function workflowRules(type: Entity, isAdministrator: boolean): AccessRule[] {
  if (!isWorkflowEntity(type)) return [];
  const grant = isAdministrator ? `* on entity System.It to ${WORKFLOW_ADMINISTRATOR}` : USERS_READ[type.name.text];
  return grant ? [ruleOf(grant)] : [];
}
