// What a page shows and offers of workflows. It is loaded on demand.

import { cached } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { memoizeByObject } from '../../common/memoize.js';
import { sameName } from '../../common/text.js';
import type { BoundExpression } from '../../mdl/microflow/bound.js';
import type { DataSource, Items, WorkflowPageAction } from '../../mdl/pages/bound.js';
import { type LiveObject, mayRun, objectsOf } from '../../objects/index.js';
import type { Session } from '../../records/index.js';
import {
  contextOf,
  findTask,
  instancesFor,
  type OpenTask,
  standingOf,
  type TaskStanding,
} from '../../workflows/index.js';
import type { Availability, EngineScope, RenderPass } from './pass.js';

export interface SeenTask extends TaskStanding {
  readonly task: OpenTask;
}

const TASK_IS_GONE =
  'This task is no longer open. Someone else may have completed it, or its workflow may have stopped.';

const STANDINGS: Readonly<Record<TaskStanding['is'], string>> = {
  open: '',
  mine: 'You have taken this task.',
  taken: 'Someone else has taken this task.',
  voted: 'You have given your decision.',
  others: 'This task is not waiting for you.',
};

export const standingText = (seen: SeenTask | undefined): string => (seen ? STANDINGS[seen.is] : TASK_IS_GONE);

export const mayDecide = ({ is }: TaskStanding): boolean => is === 'open' || is === 'mine';

/** To read a task by a grant is not enough to get its page. */
export const mayOpen = ({ is, task }: SeenTask): boolean =>
  is !== 'others' || task.instance.session.permissions.overseesWorkflows;

/** Without an expression, it is the task that the page was opened for. */
export async function taskIdOf(scope: EngineScope, task: BoundExpression | undefined): Promise<string | undefined> {
  return task ? objectsOf(await scope.evaluate(task))[0]?.id : scope.pass.page.state.task;
}

/** Undefined for one that has ended, or that the user may not read. */
export async function seeTask(session: Session, id: string | undefined): Promise<SeenTask | undefined> {
  try {
    const task = await findTask(session, id ?? '0');
    return { task, ...(await standingOf(task)) };
  } catch (error) {
    if (error instanceof ModelwrightError && error.code === 'NOT_FOUND') return undefined;
    throw error;
  }
}

const seenIn = memoizeByObject((_: RenderPass) => new Map<string | undefined, Promise<SeenTask | undefined>>());

async function shownTask(scope: EngineScope, task: BoundExpression | undefined): Promise<SeenTask | undefined> {
  const id = await taskIdOf(scope, task);
  return cached(seenIn(scope.pass), id, () => seeTask(scope.session, id));
}

export async function taskStatusText(scope: EngineScope, task: BoundExpression | undefined): Promise<string> {
  const seen = await shownTask(scope, task);
  const { votes = [], needed } = seen?.task.path ?? {};
  const count = seen?.task.step.voting ? `Decisions so far: ${votes.length}${needed ? ` of ${needed}` : ''}.` : '';
  return `${standingText(seen)} ${count}`.trim();
}

async function taskAvailability(
  scope: EngineScope,
  action: Extract<WorkflowPageAction, { does: 'complete' | 'take' | 'release' }>,
): Promise<boolean> {
  if (!scope.pass.tab.hasScope('data:write')) return false;
  // The action checks a click itself, and can then say what has become of the task.
  if (scope.sought !== undefined) return true;
  const seen = await shownTask(scope, action.task);
  if (!seen) return false;
  if (action.does !== 'complete') return action.does === 'take' ? seen.mayTake : seen.mayRelease;
  return mayDecide(seen) && seen.task.step.outcomes.some(({ value }) => sameName(value, action.outcome));
}

export async function workflowAvailability(scope: EngineScope, action: WorkflowPageAction): Promise<Availability> {
  const { session, pass } = scope;
  const given = async (object: BoundExpression): Promise<Availability> =>
    (await scope.evaluate(object)) ? 'offered' : 'disabled';
  switch (action.does) {
    case 'inbox':
      return action.page && session.caller.kind !== 'guest' && pass.tab.has({ kind: 'page', name: action.page })
        ? 'offered'
        : 'hidden';
    case 'open':
      return given(action.instance);
    case 'open-task':
      if (scope.sought !== undefined) return 'offered';
      return shownTask(scope, action.task).then((seen) => (!seen ? 'disabled' : mayOpen(seen) ? 'offered' : 'hidden'));
    case 'start': {
      const isGranted = action.workflow.roles.length === 0 || mayRun(session, action.workflow);
      const hasScopes = pass.tab.hasScope('actions:execute') && pass.tab.hasScope('data:write');
      return isGranted && hasScopes ? given(action.subject) : 'hidden';
    }
    default:
      return (await taskAvailability(scope, action)) ? 'offered' : 'hidden';
  }
}

/** Instances come newest first. */
export async function workflowObjects(
  scope: EngineScope,
  source: DataSource & { kind: 'workflow' },
  { entity }: Items,
): Promise<LiveObject[]> {
  const { context, session } = scope;
  const [subject] = objectsOf(await scope.evaluate(source.subject));
  if (!subject?.hasRow || !session.schema.domain.hasWorkflows) return [];
  if (source.gives === 'instances') return (await instancesFor(context, subject)).reverse();
  const found = await contextOf(context, subject);
  return found && session.schema.domain.isA(found.entity, entity.name.text) ? [found] : [];
}
