import { expect, test } from 'vitest';
import { openRuntime } from '../../src/app/open.ts';
import { localOwner } from '../../src/core/caller.ts';
import { importProject } from '../../src/mendix/import.ts';
import { newApp } from '../actions/support.js';
import { sqlite } from '../support/engines.js';
import { activity, attribute, entity, line, microflow, node, parameter, stored, writeProject } from './project-file.js';

const part = (kind, fields) => stored(`Workflows$${kind}`, fields);
const flow = (...Activities) => part('Flow', { Activities });
const named = (kind, Name, fields) => part(kind, { Name, Caption: Name, ...fields });
const template = (Text, ...values) =>
  node('StringTemplate', { Text, Parameters: values.map((Expression) => node('TemplateParameter', { Expression })) });
const workflow = (Name, steps, fields) =>
  part('Workflow', {
    Name,
    Parameter: part('Parameter', { Entity: 'M.Order' }),
    Flow: flow(named('StartWorkflowActivity', 'start1'), ...steps, named('EndWorkflowActivity', 'end1')),
    ...fields,
  });
const SOON = 'addDays([%CurrentDateTime%], 1)';

const no = part('UserTaskOutcome', { Value: 'No', Flow: flow(named('EndWorkflowActivity', 'end2')) });
const again = flow(named('JumpToActivity', 'jump1', { TargetActivity: 'M.Buy.wait1' }));
const BUY = workflow(
  'Buy',
  [
    named('WaitForNotificationActivity', 'wait1'),
    named('MultiUserTaskActivity', 'vote1', {
      TaskName: template('Order of {1}', '$WorkflowContext/Total'),
      UserTargeting: part('XPathGroupTargeting', { XPathConstraint: "[Name = 'Board']" }),
      TargetUserInput: part('PercentageAmountUserInput', { Percentage: 50 }),
      CompletionCriteria: part('ThresholdCompletionCriteria', {
        CompletionType: 'Absolute',
        Threshold: 2,
        FallbackOutcomePointer: no.$ID,
      }),
      AwaitAllUsers: true,
      Outcomes: [part('UserTaskOutcome', { Value: 'Yes', Flow: flow() }), no],
      BoundaryEvents: [
        part('InterruptingTimerBoundaryEvent', { FirstExecutionTime: SOON, Flow: again }),
        part('NonInterruptingTimerBoundaryEvent', {
          FirstExecutionTime: SOON,
          Recurrence: part('LinearRecurrence', { Interval: 2, IntervalType: 'Day', MaxExecutions: 3 }),
          Flow: flow(named('EndOfBoundaryEventPathActivity', 'end3')),
        }),
      ],
    }),
  ],
  {
    EventSubProcesses: [
      named('EventSubProcess', 'process1', {
        Flow: flow(
          named('InterruptingNotificationEventSubProcessStartActivity', 'cancel'),
          named('EndWorkflowActivity', 'end4'),
        ),
      }),
    ],
  },
);

const onInstance = { WorkflowVariable: 'W' };
const USE = microflow(
  'Use',
  line([
    activity('WorkflowCallAction', {
      Workflow: 'M.Buy',
      WorkflowContextVariable: 'O',
      OutputVariableName: 'W',
      UseReturnVariable: true,
    }),
    activity('NotifyWorkflowAction', {
      ...onInstance,
      NotifyTarget: part('NotifyWaitForNotificationActivityTarget', { Activity: 'M.Buy.wait1' }),
    }),
    activity('WorkflowOperationAction', {
      Operation: node('AbortOperation', { ...onInstance, Reason: template('For {1}', '$O/Total') }),
    }),
    activity('LockWorkflowAction', {
      PauseAllWorkflows: true,
      WorkflowSelection: part('WorkflowDefinitionNameSelection', { Workflow: 'M.Buy' }),
    }),
  ]),
  { others: [parameter('O', 'Object', { Entity: 'M.Order' })] },
);

test('workflows and their activities come whole from an .mpr, and one with an unknown step says that it cannot run', async () => {
  const app = await newApp(sqlite, '');
  const documents = [BUY, USE, workflow('Odd', [named('FutureActivity', 'odd1')])];
  const project = writeProject({
    modules: { M: { entities: [entity('Order', [attribute('Total', 'Decimal')])], documents } },
  });
  const runtime = await openRuntime(app.target);
  await importProject(runtime, localOwner(), project, {}).finally(() => runtime.close());

  const described = (await app.apply('describe M.Buy; describe M.Use;')).results.map(({ mdl }) => mdl).join();
  for (const text of [
    'wait for notification wait1; multi user task vote1',
    "task name 'Order of {1}' with ({1} = $WorkflowContext/Total) targeting groups xpath '[Name = ''Board'']'",
    "participants 50 percent decide by threshold 2 votes fallback 'No' await all users",
    "'No' { end workflow; }",
    `boundary event interrupting timer '${SOON}' { jump to wait1; }`,
    'repeat every 2 days at most 3 times { }',
    "event subprocess process1 'process1' on interrupting notification cancel 'cancel' { };",
    '$W = call workflow M.Buy(WorkflowContext = $O);',
    'lock workflow M.Buy (pauseAllWorkflows: true);',
  ]) {
    expect(described.replaceAll('"', '').replace(/\s+/g, ' ')).toContain(text);
  }
  const { steps } = await app.call('list_unsupported', {});
  expect(steps.map(({ what }) => what)).toEqual([expect.stringMatching(/M\.Odd.*FutureActivity/)]);
});
