import type { BoundWorkflow, BoundWorkflowEvent, BoundWorkflowStep } from '../../mdl/workflows/bound.js';
import type { DrawnBranch, DrawnStep } from './graph.js';

function textOf(step: BoundWorkflowStep): string {
  switch (step.kind) {
    case 'user-task':
      return `${step.voting ? 'Vote' : 'Task'}: ${step.caption}`;
    case 'call-microflow':
      return withCaption(step, `Call ${step.call.microflow.name.text}`);
    case 'call-workflow':
      return withCaption(step, `Run ${step.workflow.name.text}`);
    case 'decision':
      return `${step.caption}: ${step.value.written}`;
    case 'wait-for-timer':
      return `${step.caption}: until ${step.moment.written}`;
    case 'wait-for-notification':
      return `Wait for ${step.caption}`;
    case 'broken':
      return `${step.caption}: ${step.reason}`;
    default:
      return step.caption;
  }
}

const withCaption = ({ caption }: BoundWorkflowStep, text: string): string =>
  text.endsWith(caption) ? text : `${caption}: ${text}`;

function eventOf({ id, trigger, interrupting, steps }: BoundWorkflowEvent): DrawnBranch {
  const text = trigger.kind === 'timer' ? `Timer: ${trigger.moment.written}` : `Notification: ${trigger.name}`;
  return { label: interrupting ? 'interrupts' : 'meanwhile', steps: [{ kind: 'action', id, text }, ...stepsOf(steps)] };
}

function branchesOf(step: BoundWorkflowStep): DrawnBranch[] {
  if (step.kind === 'parallel-split' || step.kind === 'broken')
    return ('paths' in step ? step.paths : step.blocks).map(({ steps }) => ({ label: '', steps: stepsOf(steps) }));
  return ('outcomes' in step ? step.outcomes : []).map((outcome) => ({
    label: 'value' in outcome ? String(outcome.value ?? 'empty') : 'default',
    steps: stepsOf(outcome.steps),
  }));
}

function stepsOf(steps: readonly BoundWorkflowStep[]): DrawnStep[] {
  return steps.flatMap((step): DrawnStep[] => {
    const [own, branches] = [
      { id: step.id, text: textOf(step), events: step.boundaryEvents.map(eventOf) },
      branchesOf(step),
    ];
    if (branches.length > 0) return [{ ...own, kind: 'choice', branches }];
    const drawn: DrawnStep = { ...own, kind: step.kind === 'end' ? 'end' : 'action' };
    return step.kind === 'jump' ? [drawn, { kind: 'join', text: '', label: step.target }] : [drawn];
  });
}

export const workflowSteps = ({ steps, eventSubprocesses }: BoundWorkflow): DrawnBranch[] => [
  { label: 'Start', steps: stepsOf(steps) },
  ...eventSubprocesses.map(eventOf).map((event) => ({ ...event, label: `At any time (${event.label})` })),
];
