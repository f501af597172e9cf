import { memoizeByObject } from '../common/memoize.js';
import type { Schema } from '../core/index.js';
import { bindWorkflow } from '../mdl/workflows/bind-workflow.js';
import type { BoundWorkflow, BoundWorkflowStep } from '../mdl/workflows/bound.js';
import { blocksOfStep } from '../mdl/workflows/bound-steps.js';

/** Where a step stands in its workflow. */
export interface Place {
  readonly step: BoundWorkflowStep;
  /** What follows it and its outcomes. Absent where its path ends. */
  readonly next?: BoundWorkflowStep;
  /** As `Path.block`. */
  readonly block?: string;
}

/** By the id of each step. */
export const placesOf = memoizeByObject((workflow: BoundWorkflow): ReadonlyMap<string, Place> => {
  const places = new Map<string, Place>();
  const visit = (steps: readonly BoundWorkflowStep[], block?: string, following?: BoundWorkflowStep): void => {
    for (const [index, step] of steps.entries()) {
      const next = steps[index + 1] ?? following;
      places.set(step.id, { step, next, block });
      for (const inner of blocksOfStep(step)) {
        if (step.kind === 'parallel-split') visit(inner.steps, inner.id);
        else visit(inner.steps, block, next);
      }
      // An interrupting event takes the step's path over.
      for (const event of step.boundaryEvents) visit(event.steps, event.interrupting ? block : event.id);
    }
  };
  visit(workflow.steps);
  for (const { steps, id } of workflow.eventSubprocesses) visit(steps, id);
  return places;
});

export function workflowWithId({ domain }: Schema, id: string): BoundWorkflow | undefined {
  const element = domain.model.byId(id);
  return element?.kind === 'workflow' ? bindWorkflow(domain, element) : undefined;
}

const ACTIVITY_TYPES: Readonly<Record<BoundWorkflowStep['kind'], string>> = {
  'user-task': 'UserTask',
  'call-microflow': 'CallMicroflow',
  'call-workflow': 'CallWorkflow',
  decision: 'ExclusiveSplit',
  'parallel-split': 'ParallelSplit',
  jump: 'JumpTo',
  'wait-for-timer': 'WaitForTimer',
  'wait-for-notification': 'WaitForNotification',
  end: 'End',
  broken: '',
};

export const activityTypeOf = (step: BoundWorkflowStep): string =>
  step.kind === 'user-task' && step.voting ? 'MultiInputUserTask' : ACTIVITY_TYPES[step.kind];

/** By the type of an activity, the System.WorkflowEventType of its start and of its end. */
export const ACTIVITY_EVENTS: Readonly<Record<string, { readonly started?: string; readonly ended?: string }>> = {
  Start: { ended: 'StartEventExecuted' },
  End: { ended: 'EndEventExecuted' },
  ExclusiveSplit: { ended: 'DecisionExecuted' },
  JumpTo: { ended: 'JumpExecuted' },
  ParallelSplit: { started: 'ParallelSplitExecuted', ended: 'ParallelMergeExecuted' },
  UserTask: { started: 'UserTaskStarted', ended: 'UserTaskEnded' },
  MultiInputUserTask: { started: 'UserTaskStarted', ended: 'UserTaskEnded' },
  CallMicroflow: { started: 'CallMicroflowStarted', ended: 'CallMicroflowEnded' },
  CallWorkflow: { started: 'CallWorkflowStarted', ended: 'CallWorkflowEnded' },
  WaitForTimer: { started: 'WaitForTimerStarted', ended: 'WaitForTimerEnded' },
  WaitForNotification: { started: 'WaitForNotificationStarted', ended: 'WaitForNotificationEnded' },
  InterruptingTimerEvent: { ended: 'InterruptingTimerEventExecuted' },
  NonInterruptingTimerEvent: { ended: 'NonInterruptingTimerEventExecuted' },
};
