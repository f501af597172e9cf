// The System entities that hold workflows' instances and tasks. They have tables in every model that has a workflow.

export const WORKFLOW_ENTITIES = {
  instance: 'System.Workflow',
  definition: 'System.WorkflowDefinition',
  group: 'System.WorkflowGroup',
  task: 'System.WorkflowUserTask',
  taskDefinition: 'System.WorkflowUserTaskDefinition',
  vote: 'System.WorkflowUserTaskOutcome',
  endedTask: 'System.WorkflowEndedUserTask',
  endedVote: 'System.WorkflowEndedUserTaskOutcome',
  subprocess: 'System.WorkflowSubProcess',
  subprocessDefinition: 'System.WorkflowSubProcessDefinition',
} as const;

export type WorkflowEntity = keyof typeof WORKFLOW_ENTITIES;

const NAMES: ReadonlySet<string> = new Set(Object.values(WORKFLOW_ENTITIES));

export const isWorkflowEntity = ({ name }: { readonly name: { readonly text: string } }): boolean =>
  NAMES.has(name.text);

/** The version of the built-in elements from which a workflow gives these entities their tables. */
export const WORKFLOWS_RUN_SINCE = 3;

export const ASSIGNEE_MEMBERS = ['WorkflowUserTask_Assignees', 'WorkflowUserTask_Assignee'] as const;
const TARGET_MEMBERS = ['WorkflowUserTask_TargetUsers', 'WorkflowUserTask_TargetGroups'] as const;

export const DETAIL_MEMBERS = ['Name', 'Description', 'DueDate'];
const OPEN_MEMBERS: Readonly<Record<string, readonly string[]>> = {
  [WORKFLOW_ENTITIES.instance]: DETAIL_MEMBERS,
  [WORKFLOW_ENTITIES.task]: [...DETAIL_MEMBERS, ...TARGET_MEMBERS, ...ASSIGNEE_MEMBERS],
};

/** Whether an application's own logic may change this member of a record that the engine keeps. */
export const isOpenToLogic = (entity: string, member: string): boolean =>
  OPEN_MEMBERS[entity]?.includes(member) ?? false;

export const WORKFLOW_STATES = ['InProgress', 'Paused', 'Failed', 'Incompatible', 'Completed', 'Aborted'] as const;
export type WorkflowState = (typeof WORKFLOW_STATES)[number];

export const WORKFLOW_OPERATIONS = ['pause', 'unpause', 'retry', 'continue', 'restart', 'abort', 'retarget'] as const;
export type WorkflowOperation = (typeof WORKFLOW_OPERATIONS)[number];
