import { ModelwrightError } from '../../common/errors.js';
import { settleJobs } from '../../jobs/index.js';
import { findRecord, getRecord, type PageRequest, refuseIfStale, type Session } from '../../records/index.js';
import {
  completeTask,
  contextEntityOf,
  findTask,
  type ListedTask,
  listTasks,
  type OpenTask,
  STEP_JOB,
} from '../../workflows/index.js';
import { leadingThatFit } from '../reply-size.js';
import type { ToolContext } from '../tool.js';
import { fitRecord } from './shared.js';

/** A context that the caller cannot read is left out. */
async function withContext(session: Session, { context, ...task }: ListedTask): Promise<object> {
  if (!context || !(await findRecord(session, context.entity, context.id, []))) return task;
  const record = fitRecord(await getRecord(session, context.entity, context.id, {}));
  return { ...task, object: context.entity.name.text, record };
}

const STEPS_DUE = 'Steps of workflows are still to run, so more tasks may follow.';

/** Steps run just after the call that caused them, so it first waits for the tasks that they make. */
export async function tasksFor(request: PageRequest, { runtime, caller }: ToolContext): Promise<object> {
  const isSettled = await settleJobs(runtime, { kinds: [STEP_JOB] });
  return runtime.read(caller, async (session) => {
    const { items, total, rest } = await listTasks(session, request);
    const found: object[] = [];
    for (const task of items) found.push(await withContext(session, task));
    const tasks = leadingThatFit(found);
    const { nextCursor } = await rest(tasks.length);
    return { tasks, total, hasMore: nextCursor !== undefined, nextCursor, ...(!isSettled && { note: STEPS_DUE }) };
  });
}

/** A decision is about the context as the caller has seen it. */
async function refuseIfChanged(session: Session, { instance }: OpenTask, version: number): Promise<void> {
  const entity = contextEntityOf(instance);
  const found = entity && (await findRecord(session, entity, instance.context.id, []));
  if (!found) throw new ModelwrightError('CONFLICT', "You cannot read this task's record now. Nothing was done.");
  await refuseIfStale(session, entity, found, version);
}

export const decideTask = (
  { taskId, outcome, version }: { taskId: string; outcome: string; version?: number },
  { runtime, caller }: ToolContext,
): Promise<object> =>
  runtime.write(caller, async (session) => {
    const task = await findTask(session, taskId);
    if (version !== undefined) await refuseIfChanged(session, task, version);
    const given = await completeTask(task, outcome);
    return { id: task.id, workflowId: task.instance.id, ...given, completed: given.result !== undefined };
  });
