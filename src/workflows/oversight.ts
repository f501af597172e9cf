// What administrators and the owner see of instances.

import { ModelwrightError } from '../common/errors.js';
import { didYouMean } from '../common/near-name.js';
import { quote } from '../common/text.js';
import { WORKFLOW_ADMINISTRATOR } from '../core/index.js';
import type { WorkflowOperation, WorkflowState } from '../mdl/model/workflow-entities.js';
import {
  type Page,
  type PageRequest,
  readId,
  readPage,
  readUsersById,
  type Session,
  tableList,
} from '../records/index.js';
import { and, raw, sql, TRUE } from '../storage/sql.js';
import { contextEntityOf } from './fit.js';
import { hasRecord } from './groups.js';
import { historyOf, Instance, isOpen } from './instance.js';
import { operate, operationsFor } from './operations.js';
import type { EndedActivity, Path } from './position.js';
import { fieldsOf, isoOf } from './system-records.js';
import { enabledAmong, entitledTo } from './task-records.js';
import { hasVoted } from './tasks.js';

const MOST_NAMES = 10;

export interface CurrentStep {
  readonly step: string;
  readonly since: string | null;
  readonly taskId?: string;
  /** The first of the active users who can complete its task. */
  readonly waitingFor?: readonly string[];
  readonly calledId?: string;
  readonly timer?: string | null;
}

export interface InstanceSummary {
  readonly id: string;
  readonly workflow?: string;
  readonly name?: string;
  readonly state: WorkflowState;
  readonly reason?: string;
  readonly startTime?: string;
  readonly endTime?: string;
  readonly context: { readonly object?: string; readonly id: string };
  readonly at: readonly CurrentStep[];
}

export interface PastStep extends Pick<EndedActivity, 'state' | 'outcome' | 'reason'> {
  readonly step: string;
  readonly time: string | null;
  readonly by?: string;
}

export interface InstanceDetails extends InstanceSummary {
  readonly operations: readonly string[];
  /** Newest first. */
  readonly history: readonly PastStep[];
}

function assertOversees({ permissions }: Session): void {
  if (permissions.overseesWorkflows) return;
  throw new ModelwrightError('FORBIDDEN', `Overseeing workflows needs the module role ${WORKFLOW_ADMINISTRATOR}.`);
}

/** For an administrator or the owner. */
export async function findInstance(session: Session, given: unknown): Promise<Instance> {
  assertOversees(session);
  const id = session.schema.domain.hasWorkflows ? readId(given) : undefined;
  const instance = id && (await fieldsOf(session, 'instance', id)) && (await Instance.load(session, id));
  if (instance) return instance;
  throw new ModelwrightError('NOT_FOUND', `No workflow has an instance ${quote(given)}.`);
}

async function currentStep(session: Session, path: Path): Promise<CurrentStep> {
  const { activity, timers = [] } = path;
  const entitled = activity.task && (await entitledTo(session, activity.task, activity.type !== 'UserTask'));
  const users = entitled
    ? await enabledAmong(
        session,
        entitled.filter((user) => !hasVoted(path, user)),
      )
    : undefined;
  return {
    step: activity.caption,
    since: isoOf(activity.startedAt),
    taskId: activity.task,
    waitingFor: users?.slice(0, MOST_NAMES).map(({ name }) => name),
    calledId: activity.child,
    timer: timers.length > 0 ? isoOf(Math.min(...timers.map(({ dueAt }) => dueAt))) : undefined,
  };
}

async function summaryOf(instance: Instance): Promise<InstanceSummary> {
  const { session, id, state, position } = instance;
  const fields = await fieldsOf(session, 'instance', id);
  const at: CurrentStep[] = [];
  for (const path of position.paths) at.push(await currentStep(session, path));
  return {
    id,
    workflow: instance.workflow?.element.name.text,
    name: fields?.Name?.toString(),
    state,
    reason: position.reason,
    startTime: fields?.StartTime?.toString(),
    endTime: fields?.EndTime?.toString(),
    context: { object: contextEntityOf(instance)?.name.text, id: instance.context.id },
    at,
  };
}

export async function detailsOf(instance: Instance): Promise<InstanceDetails> {
  const ended = (await historyOf(instance)).filter((one) => 'state' in one);
  const users = await readUsersById(instance.session, [...new Set(ended.flatMap(({ actor }) => actor ?? []))]);
  const history = ended
    .sort((a, b) => b.endedAt - a.endedAt || b.number - a.number)
    .map(({ caption, state, outcome, reason, endedAt, actor }) => {
      const by = actor && (users.get(actor)?.name ?? actor);
      return { step: caption, state, outcome, reason, time: isoOf(endedAt), by };
    });
  return { ...(await summaryOf(instance)), operations: operationsFor(instance.state), history };
}

export async function operateOn(
  session: Session,
  id: unknown,
  operation: WorkflowOperation,
  reason?: string,
): Promise<InstanceSummary> {
  const instance = await findInstance(session, id);
  await operate(instance, operation, reason);
  return summaryOf(instance);
}

export interface InstanceQuery extends PageRequest {
  readonly workflow?: string;
  /** Without it, all that have not ended. */
  readonly state?: WorkflowState;
}

function idOfWorkflow({ schema: { domain } }: Session, name: string): string {
  const element = domain.model.find('workflow', name);
  if (element) return element.id;
  const names = domain.model.all('workflow').map((one) => one.name.text);
  throw new ModelwrightError('NOT_FOUND', `There is no workflow ${quote(name)}.${didYouMean(name, names)}`);
}

/** Newest first. */
export async function listInstances(session: Session, query: InstanceQuery): Promise<Page<InstanceSummary>> {
  assertOversees(session);
  const [{ schema }, { workflow, state }] = [session, query];
  const isOfWorkflow = workflow === undefined ? TRUE : sql`workflow = ${idOfWorkflow(session, workflow)}`;
  if (!schema.domain.hasWorkflows) return { items: [], total: 0, rest: async () => ({}) };
  const id = raw('id');
  return readPage(session, query, () =>
    tableList<InstanceSummary>(session, {
      name: `workflows ${workflow} ${state}`,
      from: raw('sys_workflow_instances'),
      id,
      where: and([isOfWorkflow, state ? sql`state = ${state}` : isOpen(session), hasRecord(session)]),
      order: [{ sql: id, type: 'long', descending: true, isId: true }],
      keysOf: (item) => [item.id],
      async load(where) {
        const items: InstanceSummary[] = [];
        for (const one of await Instance.select(session, sql`${where} ORDER BY id DESC`))
          items.push(await summaryOf(one));
        return items;
      },
    }),
  );
}
