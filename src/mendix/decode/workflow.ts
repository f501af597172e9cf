import { builtInModel } from '../../mdl/built-ins.js';
import { bareName } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, identifier, optionalClause, quoted } from './element-text.js';
import { template } from './expressions.js';

const STEPS = 'its steps';
/** What only marks where a path starts or stops. */
const MARKER = /^(Start|EndOf)|StartActivity$/;

const named = (words: string, name: string): string => name && ` ${words} ${identifier(name)}`;
const flag = (words: string, isSet: boolean): string => (isSet ? ` ${words}` : '');

function textClause(words: string, holder: Part, key: string): string {
  const hasParameters = holder.part(key).parts('arguments').length > 0;
  return hasParameters
    ? ` ${words} ${template(holder.part(key), 'en_US')}`
    : optionalClause(words, holder.translated(key));
}

const caption = (step: Part): string =>
  step.text('caption') === step.name ? '' : optionalClause('caption', step.text('caption'));
const ownName = (step: Part): string => step.name && ` ${identifier(step.name)}`;
const outcomeValue = (outcome: Part): string => outcome.text('value') || outcome.text('caption');

function outcomeLabel(outcome: Part): string {
  if (outcome.kind === 'VoidConditionOutcome') return 'default ->';
  if (outcome.kind === 'BooleanConditionOutcome') return `${outcome.flag('value')} ->`;
  return outcome.kind === 'UserTaskOutcome' ? quoted(outcomeValue(outcome)) : `${quoted(outcome.text('value'))} ->`;
}

function outcomes(step: Part): string {
  const all = step.parts('outcomes').filter(({ type }) => type !== '');
  const isIdle = all.every((one) => one.kind === 'VoidConditionOutcome' && steps(one) === '');
  const labels = [
    ...step.texts('outcomes').map((value) => `${quoted(value)} { }`),
    ...(isIdle ? [] : all.map((one) => `${outcomeLabel(one)} { ${steps(one)} }`)),
  ];
  return labels.length > 0 ? ` outcomes ${labels.join(' ')}` : '';
}

function targeting(step: Part): string {
  const source = step.part(step.has('userTargeting') ? 'userTargeting' : 'userSource');
  const words = source.kind.includes('Group') ? 'targeting groups' : 'targeting';
  if (source.kind.startsWith('XPath')) return ` ${words} xpath ${quoted(source.text('xPathConstraint'))}`;
  return named(`${words} microflow`, source.text('microflow'));
}

function decisionRule(step: Part, rule: Part): string {
  const outcome = (key: string): string => {
    const pointer = rule.text(`${key}Pointer`) || rule.text(key);
    const found = step.parts('outcomes').find(({ id }) => id === pointer);
    return quoted(found ? outcomeValue(found) : bareName(pointer));
  };
  const fallback = `fallback ${outcome('fallbackOutcome')}`;
  const isAbsolute = rule.text('completionType') === 'Absolute';
  switch (rule.kind) {
    case 'MajorityCompletionCriteria':
      return `majority ${isAbsolute ? 'more than half' : 'most chosen'} ${fallback}`;
    case 'ThresholdCompletionCriteria':
      return `threshold ${rule.text('threshold')} ${isAbsolute ? 'votes' : 'percent'} ${fallback}`;
    case 'VetoCompletionCriteria':
      return `veto ${outcome('vetoOutcome')}`;
    case 'MicroflowCompletionCriteria':
      return `microflow ${identifier(rule.text('microflow'))}`;
    default:
      return `consensus ${fallback}`;
  }
}

function voting(step: Part, holder: Part): string {
  const input = holder.part('targetUserInput');
  const participants = input.has('percentage') ? `${input.text('percentage')} percent` : input.text('amount');
  return [
    participants && ` participants ${participants}`,
    holder.has('completionCriteria') ? ` decide by ${decisionRule(step, holder.part('completionCriteria'))}` : '',
    flag('await all users', holder.flag('awaitAllUsers')),
  ].join('');
}

function userTask(step: Part): string {
  // Before Mendix 10.12 there was one kind of task, with its way of completion in a part of its own.
  const completion = step.has('userTaskCompletion') ? step.part('userTaskCompletion') : step;
  const isMulti = completion.kind.startsWith('Multi');
  const title = textClause('task name', step, 'taskName');
  return [
    `${isMulti ? 'multi ' : ''}user task ${identifier(step.name)} ${quoted(step.text('caption'))}`,
    title === optionalClause('task name', step.text('caption')) ? '' : title,
    named('page', step.part('taskPage').text('page') || step.text('page') || step.text('pageReference')),
    targeting(step),
    flag('auto assign single user', step.flag('autoAssignSingleTargetUser')),
    named('on created microflow', step.part('onCreatedEvent').text('microflow')),
    optionalClause('due date', step.text('dueDate')),
    textClause('description', step, 'taskDescription'),
    isMulti ? voting(step, completion) : '',
    outcomes(step),
  ].join('');
}

function call(step: Part, words: string, callee: string): string {
  const all = step
    .parts('parameterMappings')
    .map((one) => `${identifier(bareName(one.text('parameter')))} = ${quoted(one.text('expression'))}`);
  const older = step.text('parameterExpression');
  const given = older ? [`WorkflowContext = ${quoted(older)}`] : all;
  // Without its name, the step would get another one when a second call of the same callee is put before it.
  const name = named('as', step.name);
  return `${words} ${identifier(callee)}${name}${caption(step)}${flag(`with (${given.join(', ')})`, given.length > 0)}`;
}

function stepText(step: Part): string {
  switch (step.kind) {
    case 'UserTask':
    case 'SingleUserTaskActivity':
    case 'MultiUserTaskActivity':
      return userTask(step);
    case 'CallMicroflowActivity':
      return call(step, 'call microflow', step.text('microflow')) + outcomes(step);
    case 'AIAgentTaskActivity':
      return call(step, 'call agent microflow', step.text('microflow')) + outcomes(step);
    case 'CallWorkflowActivity':
      return call(step, 'call workflow', step.text('workflow'));
    case 'ExclusiveSplitActivity':
      return `decision${ownName(step)} ${quoted(step.text('expression'))}${caption(step)}${outcomes(step)}`;
    case 'ParallelSplitActivity': {
      const paths = step.parts('outcomes').map((path, index) => ` path ${index + 1} { ${steps(path)} }`);
      return `parallel split${ownName(step)}${caption(step)}${paths.join('')}`;
    }
    case 'JumpToActivity':
      return `jump to ${identifier(bareName(step.text('targetActivity')))}${caption(step)}`;
    case 'WaitForTimerActivity':
      return `wait for timer${ownName(step)} ${quoted(step.text('delay'))}${caption(step)}`;
    case 'WaitForNotificationActivity':
      return `wait for notification${ownName(step)}${caption(step)}`;
    case 'NotificationActivity':
      return `notification${ownName(step)}${caption(step)}`;
    case 'EndWorkflowActivity':
      return `end workflow${caption(step)}`;
    case 'Annotation':
      return `annotation ${quoted(step.text('description'))}`;
    default:
      return `unsupported ${quoted(`the step ${step.type}`)}`;
  }
}

/** For a boundary event, or the start of an event subprocess. */
function trigger(event: Part): string {
  const effect =
    event.kind.startsWith('Interrupting') || event.flag('isInterrupting') ? 'interrupting' : 'non interrupting';
  if (event.kind.includes('Notification'))
    return `${effect} notification${ownName(event)} ${quoted(event.text('caption'))}`;
  const repeat = event.part('recurrence');
  const every = `${repeat.text('interval')} ${repeat.text('intervalType').toLowerCase()}s`;
  return [
    `${effect} timer ${quoted(event.text('firstExecutionTime') || event.text('delay'))}`,
    flag(`repeat every ${every} at most ${repeat.text('maxExecutions')} times`, event.has('recurrence')),
    optionalClause('caption', event.text('caption')),
  ].join('');
}

const boundaryEvents = (step: Part): string =>
  step
    .parts('boundaryEvents')
    .map((event) => ` boundary event ${trigger(event)} { ${steps(event)} }`)
    .join('');

/** The last end of the main path, or of an event subprocess, is not written. */
function steps(holder: Part, endsByItself = false): string {
  const all = holder
    .part('flow')
    .parts('activities')
    .filter(({ kind }) => !MARKER.test(kind));
  const written = endsByItself && all.at(-1)?.kind === 'EndWorkflowActivity' ? all.slice(0, -1) : all;
  return written.map((step) => `${stepText(step)}${boundaryEvents(step)};\n`).join('');
}

function eventSubprocess(process: Part): string {
  const [start = process] = process.part('flow').parts('activities');
  const head = `event subprocess ${identifier(process.name)} ${quoted(process.text('caption'))}`;
  return `${head} on ${trigger(start)} { ${steps(process, true)} };\n`;
}

/** Later versions of Mendix have types of event that never happen here. */
export function knownEvents(handler: Part): string[] {
  const known = builtInModel().find('enumeration', 'System.WorkflowEventType')?.memberIds;
  return handler.texts('eventTypes').filter((type) => known?.has(type.toLowerCase()));
}

function handler(part: Part): string {
  const events = knownEvents(part);
  const microflow = named('microflow', part.part('microflowEventHandler').text('microflow'));
  return (
    microflow &&
    ` on workflow events (${events.join(', ')})${microflow}${optionalClause('as', part.text('description'))}`
  );
}

export function workflowText({ name, folder, root }: Unit): ElementText {
  const head = [
    `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify workflow ${identifier(name)}`,
    named('parameter $WorkflowContext:', root.part('parameter').text('entity') || root.text('context')),
    textClause('display', root, 'workflowName'),
    textClause('description', root, 'workflowDescription'),
    optionalClause('due date', root.text('dueDate')),
    named('overview page', root.part('adminPage').text('page') || root.text('overviewPage')),
    ...root.parts('onWorkflowEvent').map(handler),
    optionalClause('folder', folder),
  ].join('');
  const body = steps(root, true) + root.parts('eventSubProcesses').map(eventSubprocess).join('');
  const write: ElementText['write'] = (refused, note) => {
    for (const key of ['workflowOnStateChangeEvent', 'usertaskOnStateChangeEvent']) {
      const microflow = root.part(key).text('microflow');
      if (microflow)
        note(`${microflow} is not called when a state changes. Use "on any workflow event microflow" instead.`);
    }
    // Without its steps a workflow would complete at once, so it gets one that fails.
    const text = refused.has(STEPS) ? "unsupported 'the steps that the import left out';\n" : body;
    return [{ text: `${head} begin` }, { text: `${text}end workflow;`, pieces: [STEPS] }];
  };
  return { kind: 'workflow', name, write, declare: write };
}
