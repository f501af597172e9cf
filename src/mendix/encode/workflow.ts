import { builtInModel } from '../../mdl/built-ins.js';
import type { Domain } from '../../mdl/model/domain.js';
import { bareName, type Element } from '../../mdl/model/elements.js';
import type { Span } from '../../mdl/source.js';
import { bindWorkflow } from '../../mdl/workflows/bind-workflow.js';
import type { WorkflowHandler } from '../../mdl/workflows/bound.js';
import { clauseOf } from '../../mdl/workflows/tree.js';
import type { WantedPart } from './wanted.js';
import { flowOf, parameterGap, STEPS, StepEncoder, unreadGap, withoutLastEnd } from './workflow-steps.js';
import { stringTemplate, workflowElement } from './workflow-values.js';

/** The forms that this Studio Pro's constructors take. */
export interface WorkflowForms {
  /** From 11.14: the context's entity and a plain name. */
  readonly takesContext: boolean;
  readonly multiTaskTakesPage: boolean;
}

/** No update can change a list of words, so a handler for other events is another handler. */
export const handlerKey = (microflow: string, events: readonly string[]): string =>
  [microflow, ...events.toSorted()].join();

function wantedHandler({ events, call, description = '' }: WorkflowHandler, at: Span): WantedPart {
  const all = builtInModel().find('enumeration', 'System.WorkflowEventType')?.values ?? [];
  const eventTypes = events === 'any' ? all.map(({ name }) => name.text) : events;
  const microflow = call.microflow.name.text;
  const microflowEventHandler = workflowElement('MicroflowEventHandler', { microflow });
  const kind = 'WorkflowEventHandler';
  return {
    kind,
    keys: [handlerKey(microflow, eventTypes)],
    what: `the handler ${microflow}`,
    at,
    made: workflowElement(kind, { description, eventTypes, microflowEventHandler }),
    fields: { description },
  };
}

export function wantedWorkflow(
  domain: Domain,
  element: Element<'workflow'>,
  forms: WorkflowForms,
  before?: Element<'workflow'>,
): WantedPart {
  const workflow = bindWorkflow(domain, element);
  const { text, at } = element.name;
  const encoder = new StepEncoder(workflow, element, forms.multiTaskTakesPage, before);
  const steps = withoutLastEnd(encoder.steps(workflow.steps));
  const [start = {}, end = {}] = ['Start', 'End'].map((word) =>
    workflowElement(`${word}WorkflowActivity`, { name: word, caption: word }),
  );
  const unbound = element.steps.filter(
    (step) => step.kind === 'event subprocess' && !workflow.eventSubprocesses.some((one) => one.at === step.at),
  );
  const [title, entity] = [workflow.title.text, workflow.context?.name.text];
  const texts = {
    workflowName: stringTemplate(title),
    workflowDescription: stringTemplate(workflow.description?.text),
  };
  const header = forms.takesContext
    ? { caption: title, context: entity, workflowName: title }
    : { title, parameter: workflowElement('Parameter', { name: 'WorkflowContext', entity }), ...texts };
  return {
    kind: 'Workflow',
    keys: [],
    what: text,
    at,
    made: { name: bareName(text), ...header, flow: flowOf([start, ...steps.map(({ made }) => made), end]) },
    fields: {
      title,
      ...texts,
      'parameter/entity': entity,
      dueDate: workflow.dueDate?.written ?? '',
      documentation: element.documentation ?? '',
      excluded: element.excluded ?? false,
    },
    lists: {
      [STEPS]: steps,
      eventSubProcesses: workflow.eventSubprocesses.map((one) => encoder.eventSubprocess(one)),
      onWorkflowEvent: workflow.handlers.map((one) => wantedHandler(one, at)),
    },
    gaps: [
      unreadGap('An event subprocess', unbound.length > 0 ? unbound : undefined),
      ['other-steps', '"overview page" of a workflow', clauseOf(element, 'overview page')?.text],
      ['other-steps', '"export level" of a workflow', clauseOf(element, 'export level')?.text],
      parameterGap("A workflow's display", workflow.title),
      parameterGap("A workflow's description", workflow.description),
    ],
  };
}
