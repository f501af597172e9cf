import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import { bareName, type Element } from '../model/elements.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import { notificationsOf, statedContext, taskOutcomesOf } from '../workflows/names.js';
import { bindExpression, bindTemplate } from './bind-expression.js';
import { bindWithDocuments } from './bind-mapping-use.js';
import type { BoundExpression, StepBody, ValueType, WorkflowAction } from './bound.js';
import type { BindContext } from './context.js';
import { parseWorkflowActivity, type WorkflowActivity } from './parse-workflow-activity.js';
import type { ActivityOf, Expression } from './tree.js';
import { BOOLEAN, describeType, typeOf, UNKNOWN } from './types.js';

const ofSystem = ({ domain }: BindContext, kind: 'object' | 'list', name: string): ValueType =>
  typeOf(kind, domain.model.find('entity', `System.${name}`));

const contextTypeOf = ({ domain }: BindContext, workflow: Element<'workflow'>): ValueType =>
  typeOf('object', domain.model.find('entity', statedContext(workflow).entity ?? ''));

function requireWorkflow(context: BindContext, name: LocatedText, use: string): Element<'workflow'> {
  const workflow = context.find('workflow', name, use);
  if (workflow) return workflow;
  throw context.domain.model.unknown('workflow', name);
}

function bindStart(context: BindContext, activity: Extract<WorkflowActivity, { name: 'start' }>): WorkflowAction {
  const workflow = requireWorkflow(context, activity.workflow, 'call');
  const { parameter } = activity;
  const names = ['WorkflowContext', 'Context', statedContext(workflow).variable ?? ''];
  if (parameter && !names.some((name) => sameName(name, parameter.text))) {
    const message = `${workflow.name.text} has no parameter ${parameter.text}. Give just the object, as in ${workflow.name.text}($Object).`;
    context.error(parameter.at, message, 'unknown-name');
  }
  const wanted = { type: contextTypeOf(context, workflow), what: `The context of ${workflow.name.text}` };
  return { name: 'start', workflow, context: bindExpression(context, activity.context, wanted) };
}

/** Warns of a name that no workflow has. A later script may still add it. */
function warnIfUnknown(context: BindContext, what: string, name: LocatedText, namesOf: typeof taskOutcomesOf): void {
  const names = context.domain.model.all('workflow').flatMap(namesOf);
  if (names.length === 0 || names.some((one) => sameName(one, name.text))) return;
  context.warn(name.at, `No workflow has the ${what} ${name.text}.${didYouMean(name.text, names)}`, 'unknown-name');
}

/** `Name`, or `Module.Workflow.Name`. */
function bindTarget(context: BindContext, { text, at }: LocatedText): string {
  const name = bareName(text);
  if (name === text) {
    warnIfUnknown(context, 'notification', { text, at }, notificationsOf);
    return name;
  }
  const workflow = requireWorkflow(context, { text: text.slice(0, -name.length - 1), at }, 'notify');
  const names = notificationsOf(workflow);
  if (names.some((one) => sameName(one, name))) return name;
  throw new Problem('unknown-name', at, `${workflow.name.text} has no notification ${name}.${didYouMean(name, names)}`);
}

function bindAction(context: BindContext, activity: WorkflowActivity): WorkflowAction {
  const object = (node: Expression, entity: string, what: string): BoundExpression =>
    bindExpression(context, node, { type: ofSystem(context, 'object', entity), what });
  const task = (node: Expression): BoundExpression => object(node, 'WorkflowUserTask', 'The task');
  const instance = (node: Expression): BoundExpression => object(node, 'Workflow', 'The instance');
  switch (activity.name) {
    case 'start':
      return bindStart(context, activity);
    case 'set-outcome':
      warnIfUnknown(context, 'outcome', activity.outcome, taskOutcomesOf);
      return { name: activity.name, task: task(activity.task), outcome: activity.outcome.text };
    case 'open-task':
      return { name: activity.name, task: task(activity.task) };
    case 'abort': {
      const reason = activity.reason && bindTemplate(context, activity.reason);
      return { name: activity.name, instance: instance(activity.instance), reason };
    }
    case 'notify': {
      const target = activity.target && bindTarget(context, activity.target);
      return { name: activity.name, instance: instance(activity.instance), target };
    }
    case 'get-context': {
      const workflow = requireWorkflow(context, activity.workflow, 'read');
      return { name: activity.name, instance: instance(activity.instance), workflow };
    }
    case 'get-instances': {
      const value = bindExpression(context, activity.context);
      if (value.type.kind !== 'object' && value.type.kind !== 'unknown')
        context.error(activity.context.at, `This needs an object, but it is ${describeType(value.type)}.`);
      return { name: activity.name, context: value };
    }
    case 'lock':
    case 'unlock':
      return {
        ...activity,
        definition: activity.definition && object(activity.definition, 'WorkflowDefinition', 'The definition'),
        workflow: activity.workflow && requireWorkflow(context, activity.workflow, 'lock'),
      };
    default:
      return { name: activity.name, instance: instance(activity.instance) };
  }
}

function resultOf(context: BindContext, action: WorkflowAction): ValueType | undefined {
  switch (action.name) {
    case 'start':
      return ofSystem(context, 'object', 'Workflow');
    case 'notify':
      return BOOLEAN;
    case 'get-context':
      return contextTypeOf(context, action.workflow);
    case 'get-instances':
      return ofSystem(context, 'list', 'Workflow');
    case 'get-records':
      return ofSystem(context, 'list', 'WorkflowActivityRecord');
    default:
      return undefined;
  }
}

export const bindWorkflowActivity = (context: BindContext, activity: ActivityOf<'other'>): StepBody =>
  bindWithDocuments(context, activity, () => {
    const action = bindAction(context, parseWorkflowActivity(activity));
    const type = resultOf(context, action);
    const { at, what, result } = activity;
    if (result && !type) context.error(at, `"${what}" gives no result. Leave out $${result.text} =.`);
    return { step: { kind: 'workflow', action }, type: type ?? UNKNOWN };
  });
