import type { BoundArgument, BoundExpression, BoundRetrieve } from '../microflow/bound.js';
import type { Element, Entity } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import type { Problem } from '../problems.js';
import type { Span } from '../source.js';

/**
 * Every expression of a workflow reads its variables from these slots. The engine fills in those that exist where the
 * expression stands.
 */
export const WORKFLOW_SLOTS = {
  /** The context object. */
  context: 0,
  /** The System.Workflow. */
  instance: 1,
  /** The System.WorkflowUserTask, for a task's own microflows and for the timer of its boundary event. */
  task: 2,
  /** The child's System.Workflow, for the timer of a boundary event on `call workflow`. */
  calledInstance: 3,
  /** The list of System.WorkflowUserTaskOutcome so far, for the microflow that decides a vote. */
  votes: 4,
  /** For a handler: the System.WorkflowEvent, the System.WorkflowRecord and the System.WorkflowActivityRecord. */
  event: 5,
  record: 6,
  activityRecord: 7,
} as const;

/** `written` is the expression in Mendix's spelling, in which the context is `$WorkflowContext`. */
export type WorkflowExpression = BoundExpression & { readonly written: string };

/** A String. `text` may have the places `{1}`, `{2}` and so on, which `value` has filled in from `parameters`. */
export interface WorkflowText {
  readonly text: string;
  readonly parameters: readonly WorkflowExpression[];
  readonly value: BoundExpression;
}

/** There is one argument for each of the microflow's parameters, in their order. */
export interface MicroflowCall {
  readonly microflow: Element<'microflow'>;
  readonly arguments: readonly (BoundArgument & { readonly value: WorkflowExpression })[];
}

/** An id is unique in its workflow, and outlives edits. */
interface Identified {
  readonly id: string;
}

interface Named extends Identified {
  /** Unique in the workflow, whatever the case. A made-up name, such as `Decision_2`, can change with an edit. */
  readonly name: string;
  readonly caption: string;
  readonly at: Span;
}

export interface WorkflowBlock extends Identified {
  readonly steps: readonly BoundWorkflowStep[];
}

export interface TaskOutcome extends WorkflowBlock {
  readonly value: string;
}

/**
 * `value` is a Boolean, the name of an enumeration's value, or null for an empty one. The `default` outcome is taken
 * when no other fits. If none is taken, as for an empty enumeration that has no outcome, the instance fails.
 */
export type ConditionOutcome = WorkflowBlock &
  ({ readonly kind: 'value'; readonly value: boolean | string | null } | { readonly kind: 'default' });

/** It finds System.Users, or System.WorkflowGroups. `targeting role` is bound to an XPath. */
export type Targeting =
  | { readonly kind: 'none' }
  | {
      readonly kind: 'xpath';
      readonly of: 'users' | 'groups';
      /** Its `result` has no slot. */
      readonly retrieve: BoundRetrieve;
      readonly written: string;
      /** The ids of user roles, of which each user that it finds has one. Empty if it names none. */
      readonly roles: readonly string[];
      /** For `targeting role`. */
      readonly isByRole: boolean;
    }
  | { readonly kind: 'microflow'; readonly of: 'users' | 'groups'; readonly call: MicroflowCall };

export type Participants =
  | { readonly kind: 'all' }
  /** A percentage is of the targeted users, rounded up. */
  | { readonly kind: 'number' | 'percent'; readonly amount: number };

export type DecisionRule =
  /** `majority` is more than half, and `most-chosen` more than any other. */
  | { readonly kind: 'consensus' | 'majority' | 'most-chosen'; readonly fallback: TaskOutcome }
  | {
      readonly kind: 'threshold';
      readonly unit: 'percent' | 'votes';
      readonly amount: number;
      readonly fallback: TaskOutcome;
    }
  /** The task has two outcomes. */
  | { readonly kind: 'veto'; readonly veto: TaskOutcome }
  /** It returns the value of an outcome, or empty to wait. */
  | { readonly kind: 'microflow'; readonly call: MicroflowCall };

export interface Voting {
  readonly participants: Participants;
  readonly rule: DecisionRule;
  readonly awaitsAll: boolean;
}

/** `times` counts the first firing too. */
export interface Recurrence {
  readonly every: number;
  readonly unit: 'minute' | 'hour' | 'day' | 'week' | 'month';
  readonly times: number;
}

export type Trigger =
  /** Only a timer that does not interrupt can repeat. */
  | { readonly kind: 'timer'; readonly moment: WorkflowExpression; readonly repeat?: Recurrence }
  /** `notify workflow … target` gives this name. */
  | { readonly kind: 'notification'; readonly name: string };

/** A boundary event or an event subprocess. The block of an interrupting boundary event ends in an end or a jump. */
export interface BoundWorkflowEvent extends Named, WorkflowBlock {
  readonly interrupting: boolean;
  readonly trigger: Trigger;
}

export interface UserTaskBody {
  readonly kind: 'user-task';
  /** The task's Name. It is the caption, unless `task name` says otherwise. */
  readonly title: WorkflowText;
  readonly description?: WorkflowText;
  /** It takes the System.WorkflowUserTask, the context object, or both. */
  readonly page?: Element<'page'>;
  readonly targeting: Targeting;
  /** A sole targeted user is assigned at once. */
  readonly autoAssign: boolean;
  readonly dueDate?: WorkflowExpression;
  readonly onCreated?: MicroflowCall;
  /** Set for a `multi user task`. */
  readonly voting?: Voting;
  /** There is at least one. */
  readonly outcomes: readonly TaskOutcome[];
}

export type WorkflowStepBody =
  | UserTaskBody
  /** Without outcomes, the result is ignored. */
  | { readonly kind: 'call-microflow'; readonly call: MicroflowCall; readonly outcomes: readonly ConditionOutcome[] }
  | { readonly kind: 'call-workflow'; readonly workflow: Element<'workflow'>; readonly context: WorkflowExpression }
  | { readonly kind: 'decision'; readonly value: WorkflowExpression; readonly outcomes: readonly ConditionOutcome[] }
  | { readonly kind: 'parallel-split'; readonly paths: readonly WorkflowBlock[] }
  /**
   * `target` is a step's id. It is in the same parallel path, event subprocess or non-interrupting block as the jump, or
   * both are in none.
   */
  | { readonly kind: 'jump'; readonly target: string }
  | { readonly kind: 'wait-for-timer'; readonly moment: WorkflowExpression }
  /** `notify workflow … target` gives the step's name. */
  | { readonly kind: 'wait-for-notification' }
  /** Ends the whole instance. */
  | { readonly kind: 'end' }
  /** A step with an error, which only a stored workflow can have. An instance that gets here fails. */
  | { readonly kind: 'broken'; readonly reason: string; readonly blocks: readonly WorkflowBlock[] };

export type BoundWorkflowStep = WorkflowStepBody & Named & { readonly boundaryEvents: readonly BoundWorkflowEvent[] };

export type WorkflowStepOf<Kind extends BoundWorkflowStep['kind']> = BoundWorkflowStep & { readonly kind: Kind };

export interface WorkflowHandler {
  /** Values of System.WorkflowEventType. */
  readonly events: readonly string[] | 'any';
  readonly call: MicroflowCall;
  readonly description?: string;
}

/** A workflow, checked against a model. */
export interface BoundWorkflow {
  readonly element: Element<'workflow'>;
  /** Why no instance can start: it is excluded, or has an error. Running instances go on until a `broken` step. */
  readonly cannotRun?: string;
  /** Absent only if it cannot run. */
  readonly context?: Entity;
  /** The instance's Name. It is the workflow's own name, unless `display` says otherwise. */
  readonly title: WorkflowText;
  readonly description?: WorkflowText;
  readonly dueDate?: WorkflowExpression;
  /** It takes the System.Workflow, the context object, or both. */
  readonly overviewPage?: Element<'page'>;
  readonly steps: readonly BoundWorkflowStep[];
  readonly eventSubprocesses: readonly BoundWorkflowEvent[];
  readonly handlers: readonly WorkflowHandler[];
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  readonly references: readonly ModelReference[];
}
