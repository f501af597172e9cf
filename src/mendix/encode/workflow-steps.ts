import type { Element } from '../../mdl/model/elements.js';
import type { Span } from '../../mdl/source.js';
import type {
  BoundWorkflow,
  BoundWorkflowEvent,
  BoundWorkflowStep,
  ConditionOutcome,
  WorkflowBlock,
  WorkflowStepOf,
  WorkflowText,
} from '../../mdl/workflows/bound.js';
import { stepsOfWorkflow } from '../../mdl/workflows/bound-steps.js';
import { stepsIn, type WorkflowStep } from '../../mdl/workflows/tree.js';
import type { Json } from '../part.js';
import type { Gap, PartIdentity, WantedPart } from './wanted.js';
import { stringTemplate, targetingOf, votingOf, workflowElement } from './workflow-values.js';

export const STEPS = 'flow/activities';
export const END = 'EndWorkflowActivity';
export const JUMP = 'JumpToActivity';
/** The kind and the key of a step that MDL has no words for. */
export const UNKNOWN_STEP = 'unknown';
const MOST_EVENTS = 5;

/** The server's type for each kind of step. */
export const STEP_TYPES: Readonly<Record<string, string>> = {
  'user task': 'SingleUserTaskActivity',
  'multi user task': 'MultiUserTaskActivity',
  'call microflow': 'CallMicroflowActivity',
  'call agent microflow': 'AIAgentTaskActivity',
  'call workflow': 'CallWorkflowActivity',
  decision: 'ExclusiveSplitActivity',
  'parallel split': 'ParallelSplitActivity',
  'jump to': JUMP,
  'wait for timer': 'WaitForTimerActivity',
  'wait for notification': 'WaitForNotificationActivity',
  notification: 'NotificationActivity',
  'end workflow': END,
};

type Body = Partial<Pick<WantedPart, 'made' | 'fields' | 'pointers' | 'lists' | 'gaps' | 'constructorGaps'>>;

const constructors = (parts: readonly WantedPart[]): Json[] => parts.map(({ made }) => made);
const marker = (kind: string, name: string): Json => workflowElement(kind, { name, caption: 'End' });
export const flowOf = (activities: readonly Json[]): Json => workflowElement('Flow', { activities });
export const stepKeys = (steps: readonly PartIdentity[]): string[] =>
  steps.flatMap(({ kind, keys }) => (kind === END || kind === JUMP ? [] : keys));

/** The main path and an event subprocess have an end of their own. */
export const withoutLastEnd = (steps: readonly WantedPart[]): readonly WantedPart[] =>
  steps.at(-1)?.kind === END ? steps.slice(0, -1) : steps;

export const parameterGap = (subject: string, text: WorkflowText | undefined): Gap => [
  'other-steps',
  `${subject} with parameters`,
  text?.parameters.map(({ written }) => written).join(),
];

/** What we could not bind may only stay as it is, with all that is inside it. */
export const unreadGap = (subject: string, written: unknown): Gap => [
  'unread-parts',
  subject,
  JSON.stringify(written, (key, value) => (key === 'at' ? undefined : value)),
];

export const eventKind = ({ interrupting, trigger }: BoundWorkflowEvent): string =>
  `${interrupting ? '' : 'Non'}Interrupting${trigger.kind === 'timer' ? 'Timer' : 'Notification'}`;

const triggerFields = ({ trigger }: BoundWorkflowEvent): Json =>
  trigger.kind === 'timer' ? { firstExecutionTime: trigger.moment.written } : { name: trigger.name };

const repeatGap = ({ trigger }: BoundWorkflowEvent): Gap => [
  'other-steps',
  'A timer that repeats',
  trigger.kind === 'timer' && trigger.repeat,
];

/** Says how the event's block must end, if the server's constructor would put another end in place of its own. */
function requiredEnding({ interrupting, trigger, steps }: BoundWorkflowEvent, isInSplit: boolean): string | false {
  const last = steps.at(-1)?.kind;
  if (!interrupting) return (last === 'jump' || last === 'end') && 'neither a jump nor "end workflow"';
  if (isInSplit) return last !== 'jump' && 'a jump';
  if (trigger.kind === 'notification') return last !== 'end' && '"end workflow"';
  return last !== 'jump' && last !== 'end' && 'a jump or "end workflow"';
}

function mappings(kind: string, at: Span, given: readonly (readonly [string, string])[]): WantedPart[] {
  return given.map(([parameter, expression]) => ({
    kind,
    keys: [parameter],
    what: `the argument ${parameter}`,
    at,
    made: workflowElement(kind, { parameter, expression }),
    fields: { expression },
  }));
}

/** Its constructor takes the same fields and lists as the element has. */
const plain = (fields: Json, lists: WantedPart['lists'] = {}): Body => ({
  made: { ...fields, ...Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, constructors(list)])) },
  fields,
  lists,
});

export class StepEncoder {
  /** By id. */
  readonly #names: ReadonlyMap<string, string>;
  /** The bound tree does not tell an agent's task from a call, nor a notification from a wait for one. */
  readonly #written: ReadonlyMap<Span, WorkflowStep>;
  readonly #staying: ReadonlySet<Span>;
  readonly #multiTaskTakesPage: boolean;
  #isInSplit = false;

  constructor(
    workflow: BoundWorkflow,
    element: Element<'workflow'>,
    multiTaskTakesPage: boolean,
    before?: Element<'workflow'>,
  ) {
    // `alter workflow` leaves the steps that it does not insert where they were written.
    this.#staying = new Set(before ? stepsIn(before).map(({ at }) => at) : []);
    this.#names = new Map(stepsOfWorkflow(workflow).map(({ id, name }) => [id, name]));
    this.#written = new Map(stepsIn(element).map((step) => [step.at, step]));
    this.#multiTaskTakesPage = multiTaskTakesPage;
  }

  steps(steps: readonly BoundWorkflowStep[]): WantedPart[] {
    return steps.map((step) => this.#step(step));
  }

  eventSubprocess(event: BoundWorkflowEvent): WantedPart {
    const { name, caption, at } = event;
    const steps = withoutLastEnd(this.steps(event.steps));
    const trigger = triggerFields(event);
    const start = workflowElement(`${eventKind(event)}EventSubProcessStartActivity`, {
      name: `${name}_Start`,
      caption,
      ...trigger,
    });
    const end = steps.at(-1)?.kind === JUMP ? [] : [marker(END, 'End')];
    const atStart = Object.entries(trigger).map(([key, value]) => [`${STEPS}/0/${key}`, value]);
    return {
      kind: eventKind(event),
      keys: [name],
      what: `the event subprocess ${name}`,
      at,
      made: workflowElement('EventSubProcess', {
        name,
        caption,
        flow: flowOf([start, ...constructors(steps), ...end]),
      }),
      fields: { caption, ...Object.fromEntries(atStart) },
      lists: { [STEPS]: steps },
      gaps: [repeatGap(event)],
    };
  }

  #step(step: BoundWorkflowStep): WantedPart {
    const { name, caption, at } = step;
    const kind = STEP_TYPES[this.#written.get(at)?.kind ?? ''] ?? UNKNOWN_STEP;
    const body = this.#body(step);
    const events = step.boundaryEvents.map((event) => this.#boundaryEvent(event));
    const hasOwnName = kind !== END && kind !== UNKNOWN_STEP;
    return {
      ...body,
      kind,
      keys: [step.kind === 'jump' ? (this.#names.get(step.target) ?? '') : hasOwnName ? name : kind],
      stays: this.#staying.has(at),
      what: `the step ${name}`,
      at,
      // A single user task's constructor drops its events, so all events are added afterwards.
      made: workflowElement(kind, { name, caption, ...body.made }),
      fields: { ...(step.kind !== 'jump' && step.kind !== 'end' && { caption }), ...body.fields },
      lists: { ...body.lists, boundaryEvents: events },
      gaps: [...(body.gaps ?? []), ['other-steps', `More than ${MOST_EVENTS} events`, events.length > MOST_EVENTS]],
    };
  }

  #boundaryEvent(event: BoundWorkflowEvent): WantedPart {
    const { caption, interrupting, at } = event;
    const kind = `${eventKind(event)}BoundaryEvent`;
    const steps = this.steps(event.steps);
    const trigger = triggerFields(event);
    const ending = requiredEnding(event, this.#isInSplit);
    const end = interrupting ? [] : [marker('EndOfBoundaryEventPathActivity', 'EndOfPath')];
    return {
      kind,
      keys: [...Object.values(trigger).map(String), ...stepKeys(steps)],
      what: `the boundary event ${event.name}`,
      at,
      made: workflowElement(kind, {
        name: trigger.name,
        caption,
        isInsideOfParallelSplit: interrupting ? this.#isInSplit : undefined,
        flow: flowOf([...constructors(steps), ...end]),
      }),
      fields: { caption, ...trigger },
      lists: { [STEPS]: steps },
      gaps: [repeatGap(event)],
      constructorGaps: [['event-endings', `This event must end in ${ending}`, ending]],
    };
  }

  #outcome(kind: string, at: Span, { steps: own }: WorkflowBlock, value?: string | boolean): WantedPart {
    const steps = this.steps(own);
    const made = workflowElement(kind, { value, flow: flowOf(constructors(steps)) });
    const key = String(value ?? '');
    return { kind, keys: [key], what: `the outcome '${key}'`, at, made, lists: { [STEPS]: steps } };
  }

  #conditions(outcomes: readonly ConditionOutcome[], enumeration: string | undefined, at: Span): WantedPart[] {
    if (outcomes.length === 0) return [this.#outcome('VoidConditionOutcome', at, { id: '', steps: [] })];
    return outcomes.map((one) => {
      if (one.kind === 'default') return this.#outcome('VoidConditionOutcome', at, one);
      const { value } = one;
      return typeof value === 'boolean'
        ? this.#outcome('BooleanConditionOutcome', at, one, value)
        : this.#outcome('EnumerationValueConditionOutcome', at, one, value === null ? '' : `${enumeration}.${value}`);
    });
  }

  #paths({ paths, at }: WorkflowStepOf<'parallel-split'>): WantedPart[] {
    const outer = this.#isInSplit;
    this.#isInSplit = true;
    const all = paths.map(({ steps }) => this.steps(steps));
    this.#isInSplit = outer;
    return all.map((steps, index) => {
      // Mendix skips a path that lacks this marker.
      const isClosed = [END, JUMP].includes(steps.at(-1)?.kind ?? '');
      const end = isClosed ? [] : [marker('EndOfParallelSplitPathActivity', 'EndOfPath')];
      const kind = 'ParallelSplitOutcome';
      const made = workflowElement(kind, { flow: flowOf([...constructors(steps), ...end]) });
      return { kind, keys: stepKeys(steps), what: `path ${index + 1}`, at, made, lists: { [STEPS]: steps } };
    });
  }

  #userTask(step: WorkflowStepOf<'user-task'>): Body {
    const { title, description, page, onCreated, at } = step;
    const outcomes = step.outcomes.map((one) => this.#outcome('UserTaskOutcome', at, one, one.value));
    const shared = {
      userTargeting: targetingOf(step.targeting),
      onCreatedEvent: onCreated
        ? workflowElement('MicroflowBasedEvent', { microflow: onCreated.microflow.name.text })
        : workflowElement('NoEvent'),
      autoAssignSingleTargetUser: step.autoAssign,
    };
    const fields = {
      ...shared,
      taskPage: workflowElement('PageReference', { page: page?.name.text }),
      taskName: stringTemplate(title.text),
      taskDescription: stringTemplate(description?.text),
      dueDate: step.dueDate?.written ?? '',
    };
    const gaps: Gap[] = [
      ['pageless-tasks', `The user task ${step.name}`, !page],
      parameterGap("A task's name", title),
      parameterGap("A task's description", description),
    ];
    if (!step.voting) return { ...plain(fields, { outcomes }), gaps };
    const voting = votingOf(step.voting);
    const opens = this.#multiTaskTakesPage ? { taskPage: fields.taskPage } : { pageReference: page?.name.text };
    const hasSteps = step.outcomes.some(({ steps }) => steps.length > 0);
    return {
      made: { ...shared, ...opens, ...voting.made, outcomes: step.outcomes.map(({ value }) => value) },
      fields: { ...fields, ...voting.fields },
      pointers: voting.pointers,
      lists: { outcomes },
      gaps,
      constructorGaps: [['other-steps', 'A new multi user task with steps in its outcomes', hasSteps]],
    };
  }

  #body(step: BoundWorkflowStep): Body {
    const { at } = step;
    switch (step.kind) {
      case 'user-task':
        return this.#userTask(step);
      case 'call-microflow': {
        const { name, returns } = step.call.microflow;
        const given = step.call.arguments.map((one) => [`${name.text}.${one.name}`, one.value.written] as const);
        const enumeration = returns && 'name' in returns ? returns.name.text : undefined;
        return plain(
          { microflow: name.text },
          {
            parameterMappings: mappings('MicroflowCallParameterMapping', at, given),
            outcomes: this.#conditions(step.outcomes, enumeration, at),
          },
        );
      }
      case 'call-workflow': {
        const workflow = step.workflow.name.text;
        const given = [[`${workflow}.WorkflowContext`, step.context.written]] as const;
        return plain({ workflow }, { parameterMappings: mappings('WorkflowCallParameterMapping', at, given) });
      }
      case 'decision': {
        const { type, written } = step.value;
        const enumeration = type.kind === 'enumeration' ? type.enumeration.name.text : undefined;
        return plain({ expression: written }, { outcomes: this.#conditions(step.outcomes, enumeration, at) });
      }
      case 'parallel-split':
        return plain({}, { outcomes: this.#paths(step) });
      case 'jump':
        return { made: { targetActivity: this.#names.get(step.target) } };
      case 'wait-for-timer':
        return plain({ delay: step.moment.written });
      case 'wait-for-notification':
      case 'end':
        return {};
      case 'broken':
        return { gaps: [unreadGap(`The step ${step.name} (${step.reason})`, this.#written.get(at))] };
    }
  }
}
