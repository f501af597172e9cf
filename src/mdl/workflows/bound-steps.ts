import type { BoundWorkflow, BoundWorkflowStep, WorkflowBlock } from './bound.js';

/** The step's outcomes or paths. */
export function blocksOfStep(step: BoundWorkflowStep): readonly WorkflowBlock[] {
  if ('outcomes' in step) return step.outcomes;
  return step.kind === 'parallel-split' ? step.paths : step.kind === 'broken' ? step.blocks : [];
}

const stepsOf = ({ steps }: Pick<WorkflowBlock, 'steps'>): BoundWorkflowStep[] =>
  steps.flatMap((step) => [step, ...[...blocksOfStep(step), ...step.boundaryEvents].flatMap(stepsOf)]);

/** Lists all steps in the order of the text, with those of events. */
export const stepsOfWorkflow = (workflow: BoundWorkflow): BoundWorkflowStep[] =>
  [workflow, ...workflow.eventSubprocesses].flatMap(stepsOf);
