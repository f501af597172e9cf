import { bareName } from '../../mdl/model/elements.js';
import type { Part } from '../part.js';
import type { Unit } from '../project.js';
import { docComment, type ElementText, identifier, optionalClause, quoted } from './element-text.js';

const STEPS = 'its steps';

const named = (words: string, name: string): string => name && ` ${words} ${identifier(name)}`;

function outcomeLabel(outcome: Part): string {
  if (outcome.kind === 'VoidConditionOutcome') return 'default ->';
  const value = outcome.text('value') || outcome.text('caption');
  if (outcome.kind === 'BooleanConditionOutcome') return `${outcome.flag('value')} ->`;
  return outcome.kind === 'UserTaskOutcome' ? quoted(value) : `${quoted(value)} ->`;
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

function userTask(step: Part): string {
  const source = step.part(step.has('userTargeting') ? 'userTargeting' : 'userSource');
  return [
    `${step.kind.startsWith('Multi') ? 'multi ' : ''}user task ${identifier(step.name)} ${quoted(step.text('caption'))}`,
    named('page', step.part('taskPage').text('page') || step.text('page') || step.text('pageReference')),
    named('targeting microflow', source.text('microflow')),
    optionalClause('targeting xpath', source.text('xPathConstraint')),
    optionalClause('due date', step.text('dueDate')),
    optionalClause('description', step.translated('taskDescription')),
    outcomes(step),
  ].join('');
}

function mappings(step: Part): string {
  const all = step
    .parts('parameterMappings')
    .map((one) => `${identifier(bareName(one.text('parameter')))} = ${quoted(one.text('expression'))}`);
  return all.length > 0 ? ` with (${all.join(', ')})` : '';
}

function stepText(step: Part): string {
  switch (step.kind) {
    case 'UserTask':
    case 'SingleUserTaskActivity':
    case 'MultiUserTaskActivity':
      return userTask(step);
    case 'CallMicroflowActivity':
      return `call microflow ${identifier(step.text('microflow'))}${mappings(step)}${outcomes(step)}`;
    case 'CallWorkflowActivity':
      return `call workflow ${identifier(step.text('workflow'))}${mappings(step)}`;
    case 'ExclusiveSplitActivity':
      return `decision ${quoted(step.text('expression'))}${outcomes(step)}`;
    case 'ParallelSplitActivity':
      return `parallel split ${step
        .parts('outcomes')
        .map((path, index) => `path ${index + 1} { ${steps(path)} }`)
        .join(' ')}`;
    case 'JumpToActivity':
      return `jump to ${identifier(bareName(step.text('targetActivity')))}`;
    case 'WaitForTimerActivity':
      return `wait for timer ${quoted(step.text('delay'))}`;
    case 'WaitForNotificationActivity':
      return 'wait for notification';
    default:
      return `annotation ${quoted(`${step.type} ${step.name}`)}`;
  }
}

function boundaryEvents(step: Part): string {
  const event = (one: Part): string => {
    const timer = one.kind.startsWith('NonInterrupting') ? 'non interrupting timer' : 'interrupting timer';
    return ` boundary event ${timer} ${quoted(one.text('firstExecutionTime') || one.text('delay'))} { ${steps(one)} }`;
  };
  return step.parts('boundaryEvents').map(event).join('');
}

const steps = (holder: Part): string =>
  holder
    .part('flow')
    .parts('activities')
    .filter(({ kind }) => !/^(Start|End)/.test(kind))
    .map((step) => `${stepText(step)}${boundaryEvents(step)};\n`)
    .join('');

export function workflowText({ name, folder, root }: Unit): ElementText {
  const head = [
    `${docComment(root)}${root.flag('excluded') ? '@excluded\n' : ''}create or modify workflow ${identifier(name)}`,
    named('parameter $WorkflowContext:', root.part('parameter').text('entity') || root.text('context')),
    optionalClause('display', root.translated('workflowName')),
    optionalClause('description', root.translated('workflowDescription')),
    optionalClause('due date', root.text('dueDate')),
    optionalClause('folder', folder),
  ].join('');
  const write: ElementText['write'] = (refused) => [
    { text: `${head} begin` },
    { text: `${refused.has(STEPS) ? '' : steps(root)}end workflow;`, pieces: [STEPS] },
  ];
  return { kind: 'workflow', name, write };
}
