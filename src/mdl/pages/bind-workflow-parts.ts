// The actions, data sources and widget with which a page works on workflows.

import { didYouMean } from '../../common/near-name.js';
import { sameName } from '../../common/text.js';
import type { BoundExpression, ValueType } from '../microflow/bound.js';
import { describeType, entityOf, typeOf } from '../microflow/types.js';
import { WORKFLOW_ENTITIES, type WorkflowEntity } from '../model/workflow-entities.js';
import { Problem } from '../problems.js';
import type { Cursor } from '../syntax/cursor.js';
import { statedContext, taskOutcomesOf } from '../workflows/names.js';
import { implied } from './bind-arguments.js';
import { bindPath } from './bind-values.js';
import type { ActionBody, DataSource, WorkflowPageAction } from './bound.js';
import { type PageContext, Unbound } from './context.js';
import { inboxPageName } from './defaults/workflow-names.js';
import type { Properties } from './properties.js';

const ofSystem = ({ domain }: PageContext, kind: 'object' | 'list', entity: WorkflowEntity): ValueType =>
  typeOf(kind, domain.model.find('entity', WORKFLOW_ENTITIES[entity]));

/** Undefined on a page that takes only the context. It then works on the task that it was opened for. */
export const nearestTask = (context: PageContext): BoundExpression | undefined =>
  implied(context, '', ofSystem(context, 'object', 'task'));

function requireNearest(context: PageContext, cursor: Cursor, type: ValueType): BoundExpression {
  const found = implied(context, '', type);
  if (found) return found;
  throw context.cannotRun((cursor.previous ?? cursor.peek()).at, `an action that lacks ${describeType(type)}`);
}

function bindComplete(context: PageContext, cursor: Cursor): ActionBody {
  const { text: outcome, at } = cursor.take('string', 'an outcome');
  const known = context.domain.model.all('workflow').flatMap(taskOutcomesOf);
  // A workflow names its pages, so it may well come in a later script.
  if (known.length > 0 && !known.some((one) => sameName(one, outcome)))
    context.warn(at, `No workflow has the outcome ${outcome}.${didYouMean(outcome, known)}`, 'unknown-name');
  return { kind: 'workflow', does: 'complete', task: nearestTask(context), outcome, saves: true, closesPage: true };
}

function bindStart(context: PageContext, cursor: Cursor): ActionBody {
  const name = cursor.qualifiedName('workflow');
  const workflow = context.find('workflow', name, 'call');
  if (!workflow) throw context.lacks('workflow', name);
  const type = typeOf('object', context.domain.model.find('entity', statedContext(workflow).entity ?? ''));
  const subject = requireNearest(context, cursor, type);
  return { kind: 'workflow', does: 'start', workflow, subject, saves: true, closesPage: true };
}

export const WORKFLOW_ACTIONS: Readonly<Record<string, (context: PageContext, cursor: Cursor) => ActionBody>> = {
  'complete task': bindComplete,
  'take task': (context) => ({ kind: 'workflow', does: 'take', task: nearestTask(context) }),
  'release task': (context) => ({ kind: 'workflow', does: 'release', task: nearestTask(context) }),
  'open user task': (context, cursor) => ({
    kind: 'workflow',
    does: 'open-task',
    task: requireNearest(context, cursor, ofSystem(context, 'object', 'task')),
    takes: true,
    opensTaken: false,
  }),
  'open workflow': (context, cursor) => ({
    kind: 'workflow',
    does: 'open',
    instance: requireNearest(context, cursor, ofSystem(context, 'object', 'instance')),
  }),
  'call workflow': bindStart,
  'show inbox': (context) => ({ kind: 'workflow', does: 'inbox', page: inboxPageName(context.domain.model) }),
};

export function withWorkflowSettings(action: WorkflowPageAction, settings: Properties): WorkflowPageAction {
  const { context } = settings;
  switch (action.does) {
    case 'complete':
    case 'start':
      return {
        ...action,
        saves: settings.boolean('Commit') ?? true,
        closesPage: settings.boolean('ClosePage') ?? true,
        showsResult: settings.boolean('ShowResult'),
      };
    case 'open-task':
      return {
        ...action,
        takes: settings.boolean('AssignOnOpen') ?? true,
        opensTaken: settings.boolean('OpenWhenAssigned') ?? false,
      };
    case 'open': {
      const page = settings.read('DefaultPage', (cursor) =>
        context.requireDocument('page', cursor.qualifiedName('page'), 'show_page'),
      );
      return { ...action, defaultPage: page?.name.text };
    }
    default:
      return action;
  }
}

/** `workflows of $Object`, or `context of $Task as Module.Entity`. Undefined for any other source. */
export function bindWorkflowSource(
  context: PageContext,
  cursor: Cursor,
): { source: DataSource; type: ValueType } | undefined {
  const gives = cursor.acceptOneOf({ 'workflows of': 'instances', 'context of': 'context' } as const);
  if (!gives) return undefined;
  const { at } = cursor.peek();
  const subject = bindPath(context, cursor);
  const source = { kind: 'workflow', gives, subject } as const;
  const name = subject.type.kind === 'object' && entityOf(subject.type)?.name.text;
  const fits = gives === 'instances' ? name : name === WORKFLOW_ENTITIES.task || name === WORKFLOW_ENTITIES.instance;
  if (!fits) {
    const wanted =
      gives === 'instances' ? 'an object' : `a ${WORKFLOW_ENTITIES.task} or a ${WORKFLOW_ENTITIES.instance}`;
    throw new Problem('invalid-expression', at, `This must be ${wanted}, but is ${describeType(subject.type)}.`);
  }
  if (gives === 'instances') return { source, type: ofSystem(context, 'list', 'instance') };
  cursor.expect('as');
  const entity = context.strictly(() => context.require('entity', cursor.qualifiedName('entity'), 'uses'));
  if (!entity) throw new Unbound('an unknown entity');
  return { source, type: typeOf('object', entity) };
}
