// Carries out a page's actions on tasks and workflows. It is loaded on demand.

import { ModelwrightError } from '../../common/errors.js';
import type { BoundExpression } from '../../mdl/microflow/bound.js';
import type { WorkflowPageAction } from '../../mdl/pages/bound.js';
import { Programs } from '../../microflows/index.js';
import { objectsOf, StaleCopyError } from '../../objects/index.js';
import {
  completeTask,
  Instance,
  overviewPageOf,
  pageOfTask,
  refreshWorkflowObjects,
  releaseTask,
  startWorkflow,
  takeTask,
} from '../../workflows/index.js';
import type { EngineScope } from '../render/pass.js';
import { mayDecide, mayOpen, type SeenTask, seeTask, standingText, taskIdOf } from '../render/tasks.js';
import type { Commands } from '../tab/commands.js';
import type { OpenTab } from '../tab/open-tab.js';
import type { Opening } from '../tab/page-stack.js';
import { formOf, save } from './forms.js';

type ActionThat<Does extends WorkflowPageAction['does']> = WorkflowPageAction & { readonly does: Does };

const refusal = (reason: string): ModelwrightError => new ModelwrightError('CONFLICT', `${reason} Nothing was done.`);

const sessionOf = ({ session, run }: OpenTab): OpenTab['session'] => ({ ...session, now: run.now() });

async function requireTask(
  scope: EngineScope,
  task: BoundExpression | undefined,
  isRight: (seen: SeenTask) => boolean,
): Promise<SeenTask> {
  const seen = await seeTask(sessionOf(scope.pass.tab), await taskIdOf(scope, task));
  if (seen && isRight(seen)) return seen;
  throw refusal(standingText(seen) || 'This task is not assigned to you.');
}

async function saveIfAsked({ pass: { tab, page } }: EngineScope, saves: boolean, commands: Commands): Promise<void> {
  if (saves) await save(await formOf(tab, page), commands);
  else tab.requireNoGenericEdits();
}

function finish(action: ActionThat<'complete' | 'start'>, result: string, commands: Commands): void {
  if (action.closesPage) commands.send({ kind: 'close page' });
  if (action.showsResult) commands.send({ kind: 'message', type: 'Information', text: result, isBlocking: false });
}

async function complete(scope: EngineScope, action: ActionThat<'complete'>, commands: Commands): Promise<void> {
  const { tab, page } = scope.pass;
  const { instance } = (await requireTask(scope, action.task, mayDecide)).task;
  // A decision is about the record as the user has seen it.
  if (tab.objects.held(page.state.held).some(({ id, isOutdated }) => id === instance.context.id && isOutdated))
    throw new StaleCopyError();
  await saveIfAsked(scope, action.saves, commands);
  // A commit handler may have moved the instance on.
  const { task } = await requireTask(scope, action.task, mayDecide);
  const { outcome } = await completeTask(task, action.outcome);
  finish(action, `Your decision is recorded: ${outcome}.`, commands);
}

async function start(scope: EngineScope, action: ActionThat<'start'>, commands: Commands): Promise<void> {
  const { context, session } = scope;
  const { workflowLogic } = await import('../../microflows/workflow-logic.js');
  const subject = await scope.evaluate(action.subject);
  await saveIfAsked(scope, action.saves, commands);
  await startWorkflow(workflowLogic(Programs.of(session.schema.domain)), context, action.workflow, subject);
  finish(action, 'The workflow has started.', commands);
}

/** The workflow names the page, as a flow does. So whoever may work on the task needs no grant for it. */
async function openTask(scope: EngineScope, action: ActionThat<'open-task'>): Promise<Opening> {
  const { tab, page } = scope.pass;
  const seen = await requireTask(scope, action.task, action.opensTaken ? mayOpen : mayDecide);
  if (action.takes && seen.mayTake && tab.hasScope('data:write')) await takeTask(seen.task);
  const { page: name, ...rest } = await pageOfTask(tab.context, seen.task);
  const own = { kind: 'page', name } as const;
  return { name, grant: tab.has(own) ? own : page.state.grant, ...rest };
}

async function openOverview(scope: EngineScope, action: ActionThat<'open'>): Promise<Opening> {
  const { tab } = scope.pass;
  const [object] = objectsOf(await scope.evaluate(action.instance));
  const instance = object?.id && (await Instance.load(tab.session, object.id));
  if (!instance) throw refusal('This workflow no longer exists.');
  const { page: name, ...rest } = await overviewPageOf(tab.context, instance, action.defaultPage);
  const grant = { kind: 'page', name } as const;
  if (!tab.has(grant)) throw new ModelwrightError('FORBIDDEN', 'You may not open the page of this workflow.');
  return { name, grant, ...rest };
}

async function act(scope: EngineScope, action: WorkflowPageAction, commands: Commands): Promise<Opening | undefined> {
  switch (action.does) {
    case 'inbox':
      return action.page === undefined ? undefined : { name: action.page, grant: { kind: 'page', name: action.page } };
    case 'open':
      return openOverview(scope, action);
    case 'open-task':
      return openTask(scope, action);
    case 'take':
      return void (await takeTask((await requireTask(scope, action.task, (one) => one.mayTake)).task));
    case 'release':
      return void (await releaseTask((await requireTask(scope, action.task, (one) => one.mayRelease)).task));
    case 'complete':
      return void (await complete(scope, action, commands));
    case 'start':
      return void (await start(scope, action, commands));
  }
}

/** Returns the page to open. */
export async function performWorkflowAction(
  scope: EngineScope,
  action: WorkflowPageAction,
  commands: Commands,
): Promise<Opening | undefined> {
  const opening = await act(scope, action, commands);
  await refreshWorkflowObjects(scope.context);
  return opening;
}
