import { bareName, type Element } from '../../mdl/model/elements.js';
import type { Passage } from '../../mdl/source.js';
import { itemsOf, stringOf, tokensOf } from '../../mdl/syntax/passage.js';
import { clauseOf, type WorkflowBranch, type WorkflowStep } from '../../mdl/workflows/tree.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';
import { valueText } from './page-values.js';

const made = (type: string, fields: Json = {}): Json => ({ $Type: `Workflows$${type}`, ...fields });
const template = (text: string): Json => ({ $Type: 'Microflows$StringTemplate', text });
const firstString = (passage: Passage | undefined): string | undefined =>
  passage && tokensOf(passage).find(({ kind }) => kind === 'string')?.text;
const lastWord = (passage: Passage | undefined): string | undefined =>
  passage && /[\w.]+$/.exec(valueText(passage))?.[0];

const CLAUSES: Readonly<Record<string, readonly string[]>> = {
  'user task': ['page', 'targeting', 'due date', 'description'],
  'call microflow': ['with'],
  'call workflow': ['with'],
};

export interface WorkflowContent {
  readonly entity: string | undefined;
  readonly display: string;
  readonly description: string;
  readonly dueDate: string;
  /** The activities between the start and the end. */
  readonly activities: readonly Json[];
}

class StepEncoder {
  readonly #need: RequireFeature;
  readonly #names = new Set(['Start', 'End']);

  constructor(need: RequireFeature) {
    this.#need = need;
  }

  steps(steps: readonly WorkflowStep[]): Json[] {
    return steps.map((step) => {
      const known = ['comment', 'caption', ...(CLAUSES[step.kind] ?? [])];
      for (const { key, value } of step.clauses.filter((one) => !known.includes(one.key))) {
        this.#need('other-widgets', value.at, `"${key || value.text}" of a ${step.kind}`);
      }
      if (step.branches.some(({ kind }) => kind === 'boundary event'))
        this.#need('other-widgets', step.at, 'A boundary event');
      return this.#step(step);
    });
  }

  /** Every step needs a name that no other has. */
  #named(type: string, step: WorkflowStep, wanted: string, caption = wanted): Json {
    let name = wanted;
    for (let count = 2; this.#names.has(name); count++) name = `${wanted}_${count}`;
    this.#names.add(name);
    return made(type, { name, caption: stringOf(clauseOf(step, 'caption') ?? clauseOf(step, 'comment')) ?? caption });
  }

  #flow({ steps }: WorkflowBranch): Json {
    return { flow: made('Flow', { activities: this.steps(steps) }) };
  }

  #conditions({ branches }: WorkflowStep): Json[] {
    const outcomes = branches.map((branch) => {
      const word = tokensOf(branch.label)[0]?.key;
      if (word === 'true' || word === 'false')
        return made('BooleanConditionOutcome', { value: word === 'true', ...this.#flow(branch) });
      const value = firstString(branch.label);
      return made(value === undefined ? 'VoidConditionOutcome' : 'EnumerationValueConditionOutcome', {
        value,
        ...this.#flow(branch),
      });
    });
    return outcomes.length > 0 ? outcomes : [made('VoidConditionOutcome')];
  }

  #userTask(step: WorkflowStep): Json {
    const name = tokensOf(step.subject)[0]?.text ?? 'Task';
    const caption = firstString(step.subject) ?? name;
    const targeting = clauseOf(step, 'targeting');
    const xPathConstraint = firstString(targeting);
    const who = targeting && /^groups?\b/i.test(targeting.text) ? 'Group' : 'User';
    const source =
      xPathConstraint === undefined
        ? made(`Microflow${who}Targeting`, { microflow: lastWord(targeting) })
        : made(`XPath${who}Targeting`, { xPathConstraint });
    return {
      ...this.#named('SingleUserTaskActivity', step, name, caption),
      taskPage: made('PageReference', { page: lastWord(clauseOf(step, 'page')) }),
      taskName: template(caption),
      taskDescription: template(stringOf(clauseOf(step, 'description')) ?? ''),
      dueDate: stringOf(clauseOf(step, 'due date')) ?? '',
      userTargeting: targeting ? source : made('NoUserTargeting'),
      onCreatedEvent: made('NoEvent'),
      outcomes: step.branches.map((branch) =>
        made('UserTaskOutcome', { value: firstString(branch.label), ...this.#flow(branch) }),
      ),
    };
  }

  #call(step: WorkflowStep, callee: 'Microflow' | 'Workflow'): Json {
    const name = valueText(step.subject);
    const parameterMappings = itemsOf(clauseOf(step, 'with')).map((item) => {
      const parameter = `${name}.${bareName(/^\$?([\w.]+)/.exec(valueText(item))?.[1] ?? '')}`;
      return made(`${callee}CallParameterMapping`, { parameter, expression: firstString(item) });
    });
    return {
      ...this.#named(`Call${callee}Activity`, step, bareName(name)),
      [callee.toLowerCase()]: name,
      parameterMappings,
    };
  }

  #step(step: WorkflowStep): Json {
    switch (step.kind) {
      case 'user task':
        return this.#userTask(step);
      case 'call microflow':
        return { ...this.#call(step, 'Microflow'), outcomes: this.#conditions(step) };
      case 'call workflow':
        return this.#call(step, 'Workflow');
      case 'decision':
        return {
          ...this.#named('ExclusiveSplitActivity', step, 'Decision'),
          expression: firstString(step.subject),
          outcomes: this.#conditions(step),
        };
      case 'parallel split':
        return {
          ...this.#named('ParallelSplitActivity', step, 'Split'),
          outcomes: step.branches.map((one) => made('ParallelSplitOutcome', this.#flow(one))),
        };
      case 'jump to':
        return { ...this.#named('JumpToActivity', step, 'Jump'), targetActivity: valueText(step.subject) };
      case 'wait for timer':
        return { ...this.#named('WaitForTimerActivity', step, 'Timer'), delay: firstString(step.subject) };
      case 'wait for notification':
        return this.#named('WaitForNotificationActivity', step, 'Notification');
      default:
        this.#need('other-widgets', step.at, `The step "${step.kind || step.subject.text}"`);
        return {};
    }
  }
}

export function workflowContent(workflow: Element<'workflow'>, need: RequireFeature): WorkflowContent {
  for (const { key, value } of workflow.clauses.filter(
    (one) => !['parameter', 'display', 'description', 'due date'].includes(one.key),
  )) {
    need('other-widgets', value.at, `"${key || value.text}" of a workflow`);
  }
  const text = (key: string): string => stringOf(clauseOf(workflow, key)) ?? '';
  return {
    entity: lastWord(clauseOf(workflow, 'parameter')),
    display: text('display') || bareName(workflow.name.text),
    description: text('description'),
    dueDate: text('due date'),
    activities: new StepEncoder(need).steps(workflow.steps),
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
