import { assertDefined } from '../common/errors.js';
import { shorten } from '../common/text.js';
import { userIdOf } from '../core/index.js';
import { cancelJobs, enqueue } from '../jobs/index.js';
import type { WorkflowState } from '../mdl/model/workflow-entities.js';
import type { BoundWorkflow, BoundWorkflowEvent, BoundWorkflowStep } from '../mdl/workflows/bound.js';
import type { Session } from '../records/index.js';
import { and, raw, Sql, sql } from '../storage/sql.js';
import { WORKFLOW_LIMITS } from './limits.js';
import { ACTIVITY_EVENTS, placesOf, workflowWithId } from './outline.js';
import { type Activity, type EndedActivity, OPEN_STATES, type Path, type Position } from './position.js';
import { standingOf } from './standing.js';
import { entityOf, isoOf, update } from './system-records.js';

export interface StoredInstance {
  readonly id: string;
  readonly workflowId: string;
  readonly state: WorkflowState;
  readonly context: { readonly id: string; readonly entityId: string };
  readonly position: Position;
}

/** What a handler's job knows. */
export interface WorkflowEvent {
  readonly instance: string;
  readonly microflow: string;
  readonly type: string;
  readonly time: number;
  readonly state: WorkflowState;
  readonly initiator?: string;
  readonly activity?: Activity | EndedActivity;
}

/** The kinds of job, as `app/open.ts` names them. */
export const STEP_JOB = 'workflow';
const EVENT_JOB = 'workflow handler';
const subjectOf = (id: string): string => `workflow:${id}`;

/** Has the engine look at the instance. That does no harm if there is nothing to do. */
export const wake = (session: Session, id: string, dueAt?: Date): Promise<string | undefined> =>
  enqueue(session, {
    kind: STEP_JOB,
    title: `${dueAt ? 'Timer' : 'Steps'} of workflow ${id}`,
    subject: subjectOf(id),
    payload: id,
    dueAt,
  });

const stepCalls = new WeakSet<object>();
/** Marks the session's call as one of the engine's own jobs. */
export const enterStep = ({ auditCall }: Session): void => void stepCalls.add(auditCall);
const isInStep = ({ auditCall }: Session): boolean => stepCalls.has(auditCall);

export const withId = ({ tx }: Session, id: string): Sql => sql`id = ${tx.dialect.param('long', id)}`;
export const isOpen = ({ tx }: Session): Sql => tx.dialect.isIn(raw('state'), 'text', OPEN_STATES);

/** One instance in one transaction. Changes count once it is saved. Load it anew after a microflow has run. */
export class Instance {
  readonly session: Session;
  readonly id: string;
  readonly workflowId: string;
  readonly context: StoredInstance['context'];
  readonly position: Position;
  /** Undefined if it has left the model. */
  readonly workflow: BoundWorkflow | undefined;
  #state: WorkflowState;
  #saved: { readonly state: WorkflowState; readonly reason?: string };
  #ended: EndedActivity[] = [];
  #events: WorkflowEvent[] = [];
  #cancelsWork = false;

  constructor(session: Session, { id, workflowId, state, context, position }: StoredInstance) {
    this.session = session;
    this.id = id;
    this.workflowId = workflowId;
    this.context = context;
    this.position = position;
    this.workflow = workflowWithId(session.schema, workflowId);
    this.#state = state;
    this.#saved = { state, reason: position.reason };
  }

  /** `rest` follows WHERE. */
  static async select(session: Session, rest: Sql, Statement = Sql): Promise<Instance[]> {
    const { text, params } = sql`SELECT id, workflow, state, context, context_entity, position
      FROM sys_workflow_instances WHERE ${rest}`;
    return (await session.tx.query(new Statement(text, params))).map(
      ([id, workflow, state, context, entity, position]) =>
        new Instance(session, {
          id: String(id),
          workflowId: String(workflow),
          state: state as WorkflowState,
          context: { id: String(context), entityId: String(entity) },
          position: JSON.parse(String(position)) as Position,
        }),
    );
  }

  static async load(session: Session, id: string): Promise<Instance | undefined> {
    return (await Instance.select(session, withId(session, id)))[0];
  }

  /** The workflow's instances in one state. They are read a page at a time, so the caller may change them. */
  static async *inState(session: Session, workflowId: string, state: WorkflowState): AsyncGenerator<Instance> {
    for (let after: string | undefined = '0'; after !== undefined; ) {
      const isNext = sql`id > ${session.tx.dialect.param('long', after)}`;
      const where = and([sql`workflow = ${workflowId} AND state = ${state}`, isNext]);
      const page = await Instance.select(session, sql`${where} ORDER BY id LIMIT 500`);
      yield* page;
      after = page.at(-1)?.id;
    }
  }

  get state(): WorkflowState {
    return this.#state;
  }

  get isOpen(): boolean {
    return OPEN_STATES.includes(this.#state);
  }

  get now(): number {
    return this.session.now.getTime();
  }

  /** Only for an instance that fits its workflow. */
  get definition(): BoundWorkflow {
    return assertDefined(this.workflow, 'the workflow of an instance');
  }

  stepWithId(id: string): BoundWorkflowStep {
    return assertDefined(placesOf(this.definition).get(id), 'a step').step;
  }

  stepOf({ activity }: Path): BoundWorkflowStep {
    return this.stepWithId(activity.step);
  }

  /** The path that has come to this activity and not yet left it. */
  pathAt(number: number): Path | undefined {
    return this.position.paths.find(({ activity }) => activity.number === number);
  }

  /** Timers that have yet to be set: of event subprocesses, or of events that a waiting step has been given since. */
  get unarmed(): { readonly path?: Path; readonly events: readonly BoundWorkflowEvent[] } | undefined {
    const { position, workflow } = this;
    for (const path of workflow ? [undefined, ...position.paths.filter(({ timers }) => timers)] : []) {
      const all = path
        ? placesOf(this.definition).get(path.activity.step)?.step.boundaryEvents
        : workflow?.eventSubprocesses;
      const events = all?.filter(
        ({ id, trigger }) => trigger.kind === 'timer' && !(path ?? position).armed?.includes(id),
      );
      if (events?.length) return { path, events };
    }
    return undefined;
  }

  get #hasWork(): boolean {
    if (this.#state !== 'InProgress') return false;
    return this.position.paths.some(({ phase }) => phase !== 'waiting') || this.unarmed !== undefined;
  }

  /** `event` is a System.WorkflowEventType. */
  setState(state: WorkflowState, event: string, reason?: string): void {
    this.#state = state;
    // A reason may quote any text, and PostgreSQL cannot store NUL.
    this.position.reason =
      reason && shorten(reason, WORKFLOW_LIMITS.reasonCharacters).replaceAll('\0', '').toWellFormed();
    this.emit(event);
  }

  /** Call when a person, a notification or the clock has moved it on. */
  noteWait(): void {
    Object.assign(this.position, { stepsWithoutWaiting: 0, hasWaited: true });
  }

  /** The same for a task, a notification or an operation, unless a workflow's own step is behind it. */
  noteOutsideEvent(): void {
    if (!isInStep(this.session)) this.noteWait();
  }

  /** A step that is running in a job at this moment then commits nothing. */
  cancelWork(): void {
    this.#cancelsWork = true;
  }

  newActivity(what: Pick<Activity, 'step' | 'type' | 'caption' | 'previous'>): Activity {
    return { ...what, number: ++this.position.activities, startedAt: this.now };
  }

  /** Adds the activity to the history. */
  record(activity: Activity, end: Pick<EndedActivity, 'state' | 'outcome' | 'reason'>): void {
    const ended = { ...activity, ...end, endedAt: this.now, actor: userIdOf(this.session.caller) ?? undefined };
    this.#ended.push(ended);
    this.emit(ACTIVITY_EVENTS[activity.type]?.ended, ended);
  }

  emit(type: string | undefined, activity?: Activity | EndedActivity): void {
    if (type === undefined) return;
    const initiator = userIdOf(this.session.caller) ?? undefined;
    const event = { instance: this.id, type, time: this.now, state: this.#state, initiator, activity };
    for (const { events, call } of this.workflow?.handlers ?? [])
      if (events === 'any' || events.includes(type)) this.#events.push({ ...event, microflow: call.microflow.id });
  }

  /** `wakes` is false inside the engine's own job, which goes on by itself. */
  async save({ wakes = true } = {}): Promise<void> {
    const { session, id, position } = this;
    await this.#mirrorState();
    await this.#storeHistory();
    // A cancelled job may have been the one that was to notice something.
    const needsJob = this.#hasWork || (this.#cancelsWork && this.#state === 'InProgress');
    await this.#setTimerJob();
    const { param } = session.tx.dialect;
    await session.tx.execute(
      sql`INSERT INTO sys_workflow_instances (id, workflow, state, context, context_entity, position, standing)
        VALUES (${param('long', id)}, ${this.workflowId}, ${this.#state}, ${param('long', this.context.id)},
          ${this.context.entityId}, ${JSON.stringify(position)}, ${standingOf(position)})
        ON CONFLICT (id) DO UPDATE SET state = excluded.state, position = excluded.position, standing = excluded.standing`,
      'no rows',
    );
    if (wakes && needsJob) await wake(session, id);
    for (const payload of this.#events.splice(0)) {
      const title = `${payload.type} of workflow ${id}`;
      await enqueue(session, { kind: EVENT_JOB, title, subject: `${subjectOf(id)}:handlers`, payload });
    }
  }

  async #mirrorState(): Promise<void> {
    const { session, position } = this;
    const [state, { reason }, saved] = [this.#state, position, this.#saved];
    if (state === saved.state && reason === saved.reason) return;
    this.#saved = { state, reason };
    // The tables go with the model's last workflow.
    if (!session.schema.domain.isStored(entityOf(session.schema, 'instance'))) return;
    await update(session, 'instance', this.id, {
      State: state,
      Reason: reason ?? null,
      EndTime: this.isOpen ? null : isoOf(this.now),
      CanBeRestarted: this.isOpen,
      CanBeContinued: state === 'Incompatible',
    });
    for (const { activity } of position.paths)
      if (activity.task) await update(session, 'task', activity.task, { State: this.taskState });
    if (position.parent && state !== 'InProgress') await wake(session, position.parent.id);
  }

  get taskState(): string {
    return this.#state === 'InProgress' ? 'InProgress' : 'Paused';
  }

  async #storeHistory(): Promise<void> {
    const { tx } = this.session;
    const id = tx.dialect.param('long', this.id);
    const ended = this.#ended.splice(0);
    for (const activity of ended) {
      const values = sql`${id}, ${activity.number}, ${JSON.stringify(activity)}`;
      await tx.execute(
        sql`INSERT INTO sys_workflow_activities (instance, number, activity) VALUES (${values})`,
        'no rows',
      );
    }
    const tooOld = this.position.activities - WORKFLOW_LIMITS.history;
    if (ended.length > 0 && tooOld > 0)
      await tx.execute(sql`DELETE FROM sys_workflow_activities WHERE instance = ${id} AND number <= ${tooOld}`);
  }

  async #setTimerJob(): Promise<void> {
    const { session, id, position } = this;
    if (this.#cancelsWork) {
      await cancelJobs(session, subjectOf(id));
      [this.#cancelsWork, position.timerJob] = [false, undefined];
    }
    const timers = this.#state === 'InProgress' ? [position, ...position.paths].flatMap((one) => one.timers ?? []) : [];
    const dueAt = Math.min(...timers.map((timer) => timer.dueAt));
    if (dueAt === (position.timerJob?.dueAt ?? Infinity)) return;
    if (position.timerJob) await cancelJobs(session, subjectOf(id), { id: position.timerJob.id });
    const job = timers.length > 0 ? await wake(session, id, new Date(dueAt)) : undefined;
    position.timerJob = job === undefined ? undefined : { id: job, dueAt };
  }
}

/** The activities that have ended, as far as they are kept, and those that are under way, in the order of their starts. */
export async function historyOf({ session: { tx }, id, position }: Instance): Promise<(Activity | EndedActivity)[]> {
  const rows = await tx.query(
    sql`SELECT activity FROM sys_workflow_activities WHERE instance = ${tx.dialect.param('long', id)}`,
  );
  const ended = rows.map(([json]) => JSON.parse(String(json)) as EndedActivity);
  return [...ended, ...position.paths.map(({ activity }) => activity)].sort((a, b) => a.number - b.number);
}
