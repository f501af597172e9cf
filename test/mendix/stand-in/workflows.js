// The constructors of a workflow's elements, as methods of `Constructors`.

import { randomUUID } from 'node:crypto';
import { Reference, Refusal } from './model.js';

const element = (kind, fields) => ({ $Type: `Workflows$${kind}`, ...fields });
const template = (text = '') => ({ $Type: 'Microflows$StringTemplate', text, arguments: [] });
const isA = (step, kind) => step?.$Type === `Workflows$${kind}`;

const PARTICIPANTS = {
  AllTargetUsers: () => element('AllUserInput'),
  Percentage: (percentage) => element('PercentageAmountUserInput', { percentage }),
  AbsoluteNumber: (amount) => element('AbsoluteAmountUserInput', { amount }),
};

function criteria(task, outcomes) {
  const pointer = (value) => new Reference(outcomes.find((one) => one.value === value));
  const fallbackOutcome = task.fallbackOutcome === undefined ? null : pointer(task.fallbackOutcome);
  const fields = {
    Consensus: { fallbackOutcome },
    Majority:
      task.majorityType === 'MoreThanHalf'
        ? { completionType: 'Absolute', fallbackOutcome: null }
        : { completionType: 'Relative', fallbackOutcome },
    Threshold: {
      completionType: task.thresholdType === 'Percentage' ? 'Relative' : 'Absolute',
      threshold: task.thresholdValue,
      fallbackOutcome,
    },
    Veto: { vetoOutcome: pointer(task.vetoOutcome) },
    Microflow: { microflow: task.microflow },
  };
  return element(`${task.completionCriteria}CompletionCriteria`, fields[task.completionCriteria]);
}

/** It drops a timer's time, and puts its own ending on the path. */
function boundaryEvent({ $Type, name, caption, flow, isInsideOfParallelSplit }) {
  const steps = [...flow.activities];
  const isInterrupting = $Type.includes('$Interrupting');
  if (isInterrupting && isInsideOfParallelSplit === undefined)
    throw new Refusal('{"/isInsideOfParallelSplit":"Expected boolean, got undefined"}');
  const interrupted = isInsideOfParallelSplit ? 'JumpToActivity' : 'EndWorkflowActivity';
  const ending = isInterrupting ? interrupted : 'EndOfBoundaryEventPathActivity';
  if (isInterrupting && !isInsideOfParallelSplit && isA(steps.at(-1), 'JumpToActivity')) steps.pop();
  if (!isA(steps.at(-1), ending)) steps.push(element(ending, { name: `end_${randomUUID().slice(0, 8)}` }));
  const own = $Type.includes('Timer') ? { firstExecutionTime: '', recurrence: null } : { name };
  return { ...own, caption, flow: this.make({ ...flow, activities: steps }) };
}

const withEvents = (step) => ({ boundaryEvents: [], ...step });

export const WORKFLOW_CONSTRUCTORS = {
  Workflow({ name, context, parameter, title, workflowName, workflowDescription, flow }) {
    if (this.skeletons && typeof context !== 'string')
      throw new Refusal('{"/context":"Expected reference (string), got undefined"}');
    return {
      name,
      documentation: '',
      excluded: false,
      dueDate: '',
      parameter: this.make(
        element('Parameter', { name: 'WorkflowContext', entity: this.skeletons ? context : parameter.entity }),
      ),
      // From 11.14 it takes a name and a title, and stores the document's name in both.
      title: this.skeletons ? name : title,
      workflowName: template(this.skeletons ? name : workflowName.text),
      workflowDescription: template(this.skeletons ? '' : workflowDescription.text),
      flow: this.make(flow),
      eventSubProcesses: [],
      onWorkflowEvent: [],
    };
  },

  SingleUserTaskActivity(task) {
    return this.plain({ ...task, boundaryEvents: [] });
  },

  MultiUserTaskActivity(task) {
    const { name, caption, userTargeting, onCreatedEvent, awaitAllUsers = false, boundaryEvents = [] } = task;
    const page = this.skeletons ? task.taskPage?.page : task.pageReference;
    if (!page) throw new Refusal('{"/taskPage":"Expected an object, but the value is missing."}');
    if (!PARTICIPANTS[task.participiantInput]) throw new Refusal('{"/participiantInput":"Required."}');
    if (task.outcomes.some((one) => typeof one !== 'string')) throw new Refusal('{"/outcomes/0":"Expected string"}');
    const outcomes = task.outcomes.map((value) => element('UserTaskOutcome', { value, flow: null }));
    const taskPage = element('PageReference', { page });
    return {
      ...this.plain({ name, caption, userTargeting, onCreatedEvent, awaitAllUsers, boundaryEvents, taskPage }),
      autoAssignSingleTargetUser: task.autoAssignSingleTargetUser ?? false,
      taskName: template(),
      taskDescription: template(),
      dueDate: '',
      outcomes,
      targetUserInput: PARTICIPANTS[task.participiantInput](task.participiantValue),
      completionCriteria: criteria(task, outcomes),
    };
  },

  ...Object.fromEntries(
    ['CallMicroflow', 'AIAgentTask', 'CallWorkflow', 'WaitForNotification'].map((kind) => [
      `${kind}Activity`,
      function (step) {
        return this.plain(withEvents(step));
      },
    ]),
  ),
  ...Object.fromEntries(
    ['Consensus', 'Majority', 'Threshold', 'Veto'].map((kind) => [
      `${kind}CompletionCriteria`,
      (fields) => ({ [kind === 'Veto' ? 'vetoOutcome' : 'fallbackOutcome']: null, ...fields }),
    ]),
  ),
  InterruptingTimerBoundaryEvent: boundaryEvent,
  NonInterruptingTimerBoundaryEvent: boundaryEvent,
  InterruptingNotificationBoundaryEvent: boundaryEvent,
  NonInterruptingNotificationBoundaryEvent: boundaryEvent,
};

/** What Studio Pro's check says of an element of a workflow. `all` are the workflow's elements. */
export function workflowProblem(one, all) {
  const named = (name) => all.filter((other) => /Activity$/.test(other.$Type) && other.name === name);
  if (/Activity$/.test(one.$Type) && named(one.name).length > 1) return `Duplicate name '${one.name}'.`;
  if (one.firstExecutionTime === '') return "Missing value for parameter 'Timer'.";
  if (one.fallbackOutcome === null) return 'Fallback outcome cannot be empty.';
  if (isA(one, 'JumpToActivity') && named(one.targetActivity).length === 0) return 'The jump has no target.';
  const steps = one.activities ?? [];
  if (steps.slice(0, -1).some(({ $Type }) => /\$(End|JumpTo)/.test($Type))) return 'A step comes after the end.';
  const isOpenPath = isA(one, 'ParallelSplitOutcome') && !/\$(End|JumpTo)/.test(one.flow?.activities.at(-1)?.$Type);
  return isOpenPath ? 'A parallel path has no end.' : undefined;
}
