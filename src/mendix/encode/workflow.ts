import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import { Problem } from '../../mdl/problems.js';
import { bindWorkflow } from '../../mdl/workflows/bind-workflow.js';
import type {
  BoundWorkflowStep,
  ConditionOutcome,
  Targeting,
  WorkflowBlock,
  WorkflowStepOf,
} from '../../mdl/workflows/bound.js';
import { stepsOfWorkflow } from '../../mdl/workflows/bound-steps.js';
import { clauseOf } from '../../mdl/workflows/tree.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';

const made = (type: string, fields: Json = {}): Json => ({ $Type: `Workflows$${type}`, ...fields });
const template = (text: string): Json => ({ $Type: 'Microflows$StringTemplate', text });

export interface WorkflowContent {
  readonly entity: string | undefined;
  readonly display: string;
  readonly description: string;
  readonly dueDate: string;
  /** The activities between the start and the end. */
  readonly activities: readonly Json[];
}

/** None of these can be written yet. */
function refuse(need: RequireFeature, at: BoundWorkflowStep['at'], used: Readonly<Record<string, unknown>>): void {
  for (const [what, isUsed] of Object.entries(used)) if (isUsed) need('other-widgets', at, what);
}

function targetingOf(targeting: Targeting): Json {
  if (targeting.kind === 'none') return made('NoUserTargeting');
  const who = targeting.of === 'groups' ? 'Group' : 'User';
  return targeting.kind === 'xpath'
    ? made(`XPath${who}Targeting`, { xPathConstraint: targeting.written })
    : made(`Microflow${who}Targeting`, { microflow: targeting.call.microflow.name.text });
}

class StepEncoder {
  readonly #need: RequireFeature;
  /** By id. */
  readonly #names: ReadonlyMap<string, string>;

  constructor(need: RequireFeature, all: readonly BoundWorkflowStep[]) {
    this.#need = need;
    this.#names = new Map(all.map(({ id, name }) => [id, name]));
  }

  steps(steps: readonly BoundWorkflowStep[]): Json[] {
    return steps.map((step) => {
      refuse(this.#need, step.at, { 'A boundary event': step.boundaryEvents.length });
      return this.#step(step);
    });
  }

  #flow({ steps }: WorkflowBlock): Json {
    return { flow: made('Flow', { activities: this.steps(steps) }) };
  }

  #conditions(outcomes: readonly ConditionOutcome[], enumeration: string | undefined): Json[] {
    if (outcomes.length === 0) return [made('VoidConditionOutcome')];
    return outcomes.map((outcome) => {
      const flow = this.#flow(outcome);
      if (outcome.kind === 'default') return made('VoidConditionOutcome', flow);
      const { value } = outcome;
      if (typeof value === 'boolean') return made('BooleanConditionOutcome', { value, ...flow });
      return made('EnumerationValueConditionOutcome', {
        value: value === null ? '' : `${enumeration}.${value}`,
        ...flow,
      });
    });
  }

  #userTask(step: WorkflowStepOf<'user-task'>): Json {
    const { title, description, page } = step;
    if (!page) {
      const message = `The user task ${step.name} has no page, which Mendix requires. Add "page Module.Name".`;
      throw new Problem('invalid-workflow', step.at, message);
    }
    refuse(this.#need, step.at, {
      'A multi user task': step.voting,
      '"on created" of a user task': step.onCreated,
      '"auto assign single user" of a user task': step.autoAssign,
      'A text with parameters': title.parameters.length || description?.parameters.length,
    });
    return {
      taskPage: made('PageReference', { page: page.name.text }),
      taskName: template(title.text),
      taskDescription: template(description?.text ?? ''),
      dueDate: step.dueDate?.written ?? '',
      userTargeting: targetingOf(step.targeting),
      onCreatedEvent: made('NoEvent'),
      outcomes: step.outcomes.map((one) => made('UserTaskOutcome', { value: one.value, ...this.#flow(one) })),
    };
  }

  #step(step: BoundWorkflowStep): Json {
    const activity = (type: string, fields: Json = {}): Json =>
      made(type, { name: step.name, caption: step.caption, ...fields });
    switch (step.kind) {
      case 'user-task':
        return activity('SingleUserTaskActivity', this.#userTask(step));
      case 'call-microflow': {
        const { name, returns } = step.call.microflow;
        return activity('CallMicroflowActivity', {
          microflow: name.text,
          parameterMappings: step.call.arguments.map((one) =>
            made('MicroflowCallParameterMapping', {
              parameter: `${name.text}.${one.name}`,
              expression: one.value.written,
            }),
          ),
          outcomes: this.#conditions(step.outcomes, returns && 'name' in returns ? returns.name.text : undefined),
        });
      }
      case 'call-workflow': {
        const workflow = step.workflow.name.text;
        const mapping = { parameter: `${workflow}.WorkflowContext`, expression: step.context.written };
        return activity('CallWorkflowActivity', {
          workflow,
          parameterMappings: [made('WorkflowCallParameterMapping', mapping)],
        });
      }
      case 'decision': {
        const { type, written } = step.value;
        const enumeration = type.kind === 'enumeration' ? type.enumeration.name.text : undefined;
        return activity('ExclusiveSplitActivity', {
          expression: written,
          outcomes: this.#conditions(step.outcomes, enumeration),
        });
      }
      case 'parallel-split':
        return activity('ParallelSplitActivity', {
          outcomes: step.paths.map((one) => made('ParallelSplitOutcome', this.#flow(one))),
        });
      case 'jump':
        return activity('JumpToActivity', { targetActivity: this.#names.get(step.target) });
      case 'wait-for-timer':
        return activity('WaitForTimerActivity', { delay: step.moment.written });
      case 'wait-for-notification':
        return activity('WaitForNotificationActivity');
      case 'end':
        this.#need('other-widgets', step.at, 'The step "end workflow"');
        return {};
      case 'broken':
        throw new Problem('invalid-workflow', step.at, step.reason);
    }
  }
}

export function workflowContent(domain: Domain, element: Element<'workflow'>, need: RequireFeature): WorkflowContent {
  const workflow = bindWorkflow(domain, element);
  const { title, description } = workflow;
  refuse(need, element.name.at, {
    '"overview page" of a workflow': workflow.overviewPage,
    '"export level" of a workflow': clauseOf(element, 'export level'),
    "A workflow's event handler": workflow.handlers.length,
    'An event subprocess': workflow.eventSubprocesses.length,
    'A text with parameters': title.parameters.length || description?.parameters.length,
  });
  return {
    entity: workflow.context?.name.text,
    display: title.text,
    description: description?.text ?? '',
    dueDate: workflow.dueDate?.written ?? '',
    activities: new StepEncoder(need, stepsOfWorkflow(workflow)).steps(workflow.steps),
  };
}

/**
 * From 11.14 the constructor takes the context's entity and a plain name. Whatever it cannot take is set afterwards.
 */
export function workflowConstructor(
  name: string,
  { entity, display, description, activities }: WorkflowContent,
  takesContext: boolean,
): Json {
  const [start, end] = ['Start', 'End'].map((word) => made(`${word}WorkflowActivity`, { name: word, caption: word }));
  const flow = made('Flow', { activities: [start, ...activities, end] });
  if (takesContext) return { name, caption: display, context: entity, workflowName: display, flow };
  const parameter = made('Parameter', { name: 'WorkflowContext', entity });
  return {
    name,
    title: display,
    parameter,
    workflowName: template(display),
    workflowDescription: template(description),
    flow,
  };
}
