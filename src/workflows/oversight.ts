// What administrators and the owner see of instances.

import { assertDefined, ModelwrightError } from '../common/errors.js';
import { didYouMean } from '../common/near-name.js';
import { quote } from '../common/text.js';
import type { CurrentStep, InstanceDetails, InstanceSummary } from '../common/workflow-instances.js';
import { WORKFLOW_ADMINISTRATOR } from '../core/index.js';
import type { WorkflowOperation, WorkflowState } from '../mdl/model/workflow-entities.js';
import type { BoundWorkflow, BoundWorkflowStep } from '../mdl/workflows/bound.js';
import {
  type Page,
  type PageRequest,
  readId,
  readPage,
  readUsersById,
  type Session,
  tableList,
  withIds,
} from '../records/index.js';
import { and, raw, sql, TRUE } from '../storage/sql.js';
import { contextEntityOf } from './fit.js';
import { hasRecord } from './groups.js';
import { historyOf, Instance, isOpen } from './instance.js';
import { operate, operationsFor } from './operations.js';
import { placesOf, workflowWithId } from './outline.js';
import type { Path, Timer } from './position.js';
import { progressOfInstance, progressOfWorkflow, type StepProgress } from './progress.js';
import { fieldsOf, isoOf, select } from './system-records.js';
import { enabledAmong, entitledTo, votesOfTask } from './task-records.js';
import { hasVoted } from './tasks.js';

const MOST_NAMES = 10;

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

const stepAt = ({ workflow }: Instance, { activity }: Path): BoundWorkflowStep | undefined =>
  workflow && placesOf(workflow).get(activity.step)?.step;

/** A timer whose event has been removed will not fire. */
const timersAt = (instance: Instance, path: Path): Timer[] =>
  (path.timers ?? []).filter(
    ({ event }) => !event || stepAt(instance, path)?.boundaryEvents.some(({ id }) => id === event),
  );

function timersOf(instance: Instance): InstanceDetails['timers'] {
  const { position, workflow } = instance;
  const timers = [
    ...position.paths.flatMap((path) =>
      timersAt(instance, path).map(({ dueAt }) => ({ name: path.activity.caption, time: isoOf(dueAt) })),
    ),
    ...(position.timers ?? []).flatMap(({ event, dueAt }) => {
      const name = workflow?.eventSubprocesses.find(({ id }) => id === event)?.caption;
      return name === undefined ? [] : { name, time: isoOf(dueAt) };
    }),
  ];
  return timers.length > 0 ? timers : undefined;
}

async function votesAt({ session }: Instance, { activity }: Path): Promise<CurrentStep['votes']> {
  if (!activity.task || activity.type === 'UserTask') return undefined;
  const ids = await votesOfTask(session, activity.task);
  const votes = ids.length > 0 ? await select(session, 'vote', withIds(session, ids)) : [];
  const voters = votes.map(({ fields }) => fields.WorkflowUserTaskOutcome_User?.toString());
  const users = await readUsersById(
    session,
    voters.filter((id) => id !== undefined),
  );
  return votes.map(({ fields }, at) => ({ by: users.get(voters[at] ?? '')?.name, outcome: String(fields.Outcome) }));
}

async function currentStep(instance: Instance, path: Path): Promise<CurrentStep> {
  const [{ session }, { activity }, timers] = [instance, path, timersAt(instance, path)];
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
    moreUsers: users && users.length > MOST_NAMES ? users.length - MOST_NAMES : undefined,
    calledId: activity.child,
    timer: timers.length > 0 ? isoOf(Math.min(...timers.map(({ dueAt }) => dueAt))) : undefined,
  };
}

async function summaryOf(instance: Instance, withVotes = false): Promise<InstanceSummary> {
  const { session, id, state, position } = instance;
  const fields = await fieldsOf(session, 'instance', id);
  const at: CurrentStep[] = [];
  for (const path of position.paths) {
    const votes = withVotes && { votes: await votesAt(instance, path), votesNeeded: path.needed };
    at.push({ ...(await currentStep(instance, path)), ...votes });
  }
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
  return {
    ...(await summaryOf(instance, true)),
    timers: timersOf(instance),
    operations: operationsFor(instance.state),
    history,
  };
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

/** A workflow, and by step where its instances stand, or one of them. */
export async function progressOf(
  session: Session,
  name: string,
  id?: unknown,
): Promise<{ workflow: BoundWorkflow; progress: Map<string, StepProgress> }> {
  assertOversees(session);
  const workflowId = idOfWorkflow(session, name);
  const workflow = assertDefined(workflowWithId(session.schema, workflowId), 'a workflow');
  if (id === undefined) return { workflow, progress: await progressOfWorkflow(session, workflowId) };
  const instance = await findInstance(session, id);
  if (instance.workflowId === workflowId) return { workflow, progress: await progressOfInstance(instance) };
  throw new ModelwrightError('NOT_FOUND', `${name} has no instance ${quote(id)}.`);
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
