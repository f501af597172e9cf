import type { Definition } from './model/elements.js';
import { associations, entity, enumeration } from './system-definitions.js';
import { QUEUE_TASK } from './system-module.js';

const USERS = `
/** Someone who can be given keys. */
create entity System.User (
  Name: String(100) not null unique error message 'A user with this name already exists',
  Password: HashedString,
  /** The keys of an inactive user fail. */
  Active: Boolean default true,
  /** The keys of a blocked user fail. */
  Blocked: Boolean default false,
  LastLogin: DateTime, BlockedSince: DateTime, FailedLogins: Integer default 0,
  WebServiceUser: Boolean default false, IsAnonymous: Boolean default false,
  owner: AutoOwner, changedBy: AutoChangedBy, createdDate: AutoCreatedDate, changedDate: AutoChangedDate
);
create entity System.Language (Code: String, Description: String);
create entity System.TimeZone (Code: String, Description: String, RawOffset: Integer);
create association System.User_Language from System.User to System.Language;
create association System.User_TimeZone from System.User to System.TimeZone;

/** One record for each user role of the model, which alone can change them. */
create entity System.UserRole (Name: String(100), ModelGUID: String(100) unique, Description: String);
create association System.grantableRoles from System.UserRole to System.UserRole type ReferenceSet;`;

const SERVER_STATE: readonly Definition[] = [
  entity(
    'Session',
    { SessionId: 'String', LastActive: 'DateTime', CSRFToken: 'String' },
    { systemMembers: ['createdDate'] },
  ),
  entity('TokenInformation', { Token: 'HashedString', ExpiryDate: 'DateTime', UserAgent: 'String' }),
  entity('UserReportInfo', { UserType: 'System.UserType', Hash: 'String' }),
  ...associations('TokenInformation', { User: 'User' }),
  ...associations('UserReportInfo', { User: 'User' }),
  entity(
    'XASInstance',
    {
      XASId: 'String',
      LastUpdate: 'DateTime',
      AllowedNumberOfConcurrentUsers: 'Integer',
      PartnerName: 'String',
      CustomerName: 'String',
    },
    { systemMembers: ['createdDate'] },
  ),
  ...associations('ScheduledEventInformation', { XASInstance: 'XASInstance' }),
  entity('QueuedTask', { ...QUEUE_TASK, Retry: 'String' }, { systemMembers: ['owner'] }),
  entity(
    'ProcessedQueueTask',
    { ...QUEUE_TASK, Finished: 'DateTime', Duration: 'Long', ErrorMessage: 'String' },
    { systemMembers: ['owner'] },
  ),
  entity('TaskQueueToken', { QueueName: 'String', XASId: 'String', ValidUntil: 'DateTime' }),
  entity(
    'SynchronizationError',
    { Reason: 'String', ObjectId: 'String', ObjectType: 'String', ObjectContent: 'String' },
    { systemMembers: ['owner', 'createdDate'] },
  ),
  entity('SynchronizationErrorFile', {}, { extending: 'FileDocument' }),
  ...associations('SynchronizationErrorFile', { SynchronizationError: 'SynchronizationError' }),
  enumeration('ProxyConfiguration', 'UseAppSettings Override NoProxy'),
  entity('ConsumedODataConfiguration', {
    ServiceUrl: 'String',
    ProxyHost: 'String',
    ProxyPort: 'Integer',
    ProxyUsername: 'String',
    ProxyPassword: 'String',
    ProxyConfiguration: 'System.ProxyConfiguration',
  }),
  ...associations('HttpHeader', { ConsumedODataConfiguration: 'ConsumedODataConfiguration' }),
];

/** Mendix 9 has `WorkflowUserTask_Assignee`, where later versions have a set. */
const WORKFLOWS: readonly Definition[] = [
  enumeration('WorkflowActivityExecutionState', 'Created InProgress Completed Paused Aborted Failed'),
  enumeration('WorkflowSubProcessState', 'InProgress Aborted Failed Completed Paused'),
  enumeration('WorkflowCurrentActivityAction', 'DoNothing JumpTo'),
  enumeration(
    'WorkflowActivityType',
    `Start End ExclusiveSplit ParallelSplit ParallelSplitBranchStopper ParallelSplitMerge UserTask CallMicroflow
    CallWorkflow JumpTo MultiInputUserTask WaitForNotification WaitForTimer EndOfBoundaryEventPath
    NonInterruptingTimerEvent InterruptingTimerEvent`,
  ),
  enumeration(
    'WorkflowEventType',
    `WorkflowCompleted WorkflowInitiated WorkflowRestarted WorkflowFailed WorkflowAborted WorkflowPaused
    WorkflowUnpaused WorkflowRetried WorkflowUpdated WorkflowUpgraded WorkflowConflicted WorkflowResolved
    WorkflowJumpToOptionApplied StartEventExecuted EndEventExecuted DecisionExecuted JumpExecuted ParallelSplitExecuted
    ParallelMergeExecuted CallWorkflowStarted CallWorkflowEnded CallMicroflowStarted CallMicroflowEnded
    WaitForNotificationStarted WaitForNotificationEnded WaitForTimerStarted WaitForTimerEnded UserTaskStarted
    MultiUserTaskOutcomeSelected UserTaskEnded NonInterruptingTimerEventExecuted InterruptingTimerEventExecuted`,
  ),
  ...associations('WorkflowUserTask', { Assignee: 'User', WorkflowSubProcess: 'WorkflowSubProcess' }),
  ...associations('WorkflowEndedUserTask', { WorkflowSubProcess: 'WorkflowSubProcess' }),
  entity('WorkflowSubProcessDefinition', { Caption: 'String', IsObsolete: 'Boolean' }),
  ...associations('WorkflowSubProcessDefinition', { WorkflowDefinition: 'WorkflowDefinition' }),
  ...associations('WorkflowUserTaskDefinition', { WorkflowSubProcessDefinition: 'WorkflowSubProcessDefinition' }),
  entity('WorkflowSubProcess', {
    Caption: 'String',
    StartTime: 'DateTime',
    EndTime: 'DateTime',
    State: 'System.WorkflowSubProcessState',
    Reason: 'String',
  }),
  ...associations('WorkflowSubProcess', {
    Workflow: 'Workflow',
    WorkflowSubProcessDefinition: 'WorkflowSubProcessDefinition',
  }),
  entity('WorkflowEvent', { EventTime: 'DateTime', EventType: 'System.WorkflowEventType' }),
  ...associations('WorkflowEvent', { Initiator: 'User' }),
  entity('WorkflowRecord', {
    WorkflowKey: 'String',
    Name: 'String',
    Description: 'String',
    State: 'System.WorkflowState',
    StartTime: 'DateTime',
    DueDate: 'DateTime',
    EndTime: 'DateTime',
    Reason: 'String',
  }),
  ...associations('WorkflowRecord', { Workflow: 'Workflow', Owner: 'User', WorkflowDefinition: 'WorkflowDefinition' }),
  entity('WorkflowActivityRecord', {
    ModelGUID: 'String',
    ActivityKey: 'String',
    PreviousActivityKey: 'String',
    ActivityType: 'System.WorkflowActivityType',
    Caption: 'String',
    State: 'System.WorkflowActivityExecutionState',
    StartTime: 'DateTime',
    EndTime: 'DateTime',
    Outcome: 'String',
    MicroflowName: 'String',
    TaskName: 'String',
    TaskDescription: 'String',
    TaskDueDate: 'DateTime',
    TaskCompletionType: 'System.WorkflowUserTaskCompletionType',
    TaskRequiredUsers: 'Integer',
    TaskKey: 'String',
    Reason: 'String',
  }),
  ...associations('WorkflowActivityRecord', {
    PreviousActivity: 'WorkflowActivityRecord',
    Actor: 'User',
    SubWorkflow: 'WorkflowRecord',
    UserTask: 'WorkflowUserTask',
    WorkflowUserTaskDefinition: 'WorkflowUserTaskDefinition',
    TaskTargetedUsers: ['User'],
    TaskAssignedUsers: ['User'],
    TaskTargetedGroups: ['WorkflowGroup'],
    WorkflowSubProcess: 'WorkflowSubProcess',
    WorkflowSubProcessDefinition: 'WorkflowSubProcessDefinition',
  }),
  entity('WorkflowActivityDetails', {
    ActivityId: 'String',
    ActivityCaption: 'String',
    ActivityType: 'System.WorkflowActivityType',
    ExistsInCurrentVersion: 'Boolean',
  }),
  entity('WorkflowCurrentActivity', { Action: 'System.WorkflowCurrentActivityAction' }),
  ...associations('WorkflowCurrentActivity', {
    ActivityDetails: 'WorkflowActivityDetails',
    ApplicableTargets: ['WorkflowActivityDetails'],
    JumpToTarget: 'WorkflowActivityDetails',
    WorkflowSubProcess: 'WorkflowSubProcess',
  }),
  entity('WorkflowJumpToDetails', { Error: 'String' }),
  ...associations('WorkflowJumpToDetails', { Workflow: 'Workflow', CurrentActivities: ['WorkflowCurrentActivity'] }),
];

/** MDL, or one definition. */
export type BuiltInPart = string | Definition;

/**
 * What later releases have added to the built-in elements, oldest first. Each holds new elements, and whole new
 * definitions of earlier ones. A released addition never changes: append another, and a step for it to `UPGRADE_STEPS`.
 */
export const BUILT_IN_ADDITIONS: readonly (readonly BuiltInPart[])[] = [
  [USERS, ...SERVER_STATE, ...WORKFLOWS],
  // No element is new. From here on, a model that has a workflow stores the entities of workflows.
  [],
];
