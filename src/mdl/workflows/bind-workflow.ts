import { cached } from '../../common/collections.js';
import { memoizeByObject } from '../../common/memoize.js';
import { sameName } from '../../common/text.js';
import { typeOf } from '../microflow/types.js';
import type { Domain } from '../model/domain.js';
import { bareName, type Element, type Entity } from '../model/elements.js';
import { Problem, unknownName } from '../problems.js';
import type { Cursor } from '../syntax/cursor.js';
import { parseVariable } from '../syntax/parse-xpath.js';
import { bindHook, bindPage, requireElement } from './bind-calls.js';
import { StepBinder } from './bind-steps.js';
import { bindDueDate, bindText, plainText } from './bind-values.js';
import type { BoundWorkflow, WorkflowHandler } from './bound.js';
import { invalid, WorkflowBindContext } from './context.js';
import { StepNames } from './step-names.js';
import { clauseOf, HANDLER_KEYS, HEADER_KEYS, stepsIn } from './tree.js';

const MOST_STEPS = 2000;

function bindParameter(context: WorkflowBindContext, cursor: Cursor): Entity {
  const { domain } = context;
  parseVariable(cursor);
  cursor.expect(':');
  const name = cursor.qualifiedName('entity');
  const entity = requireElement(context, 'entity', name, 'parameter');
  context.contextType = typeOf('object', entity);
  if (domain.isStored(entity) || !domain.hasWholeLineage(entity)) return entity;
  throw invalid(
    name,
    `${name.text} is not stored, so it would not outlast the call. A workflow needs a persistent entity.`,
  );
}

function parseEventType(context: WorkflowBindContext, cursor: Cursor): string {
  const name = cursor.name('a type of event');
  const values = context.domain.model.find('enumeration', 'System.WorkflowEventType')?.values ?? [];
  const names = values.map((one) => one.name.text);
  const known = names.find((one) => sameName(one, name.text));
  if (known) return known;
  const { message } = unknownName('type of event', name, () => names);
  throw new Problem('unknown-name', name.at, message);
}

function bindHandler(context: WorkflowBindContext, cursor: Cursor, key: string): WorkflowHandler {
  const events = key === 'on any workflow event' ? 'any' : cursor.parenthesized(() => parseEventType(context, cursor));
  cursor.expect('microflow');
  const call = bindHook(context, cursor, ['event', 'record', 'activityRecord']);
  return { events, call, description: cursor.accept('as') ? cursor.string() : undefined };
}

type Header = Pick<BoundWorkflow, 'context' | 'title' | 'description' | 'dueDate' | 'overviewPage' | 'handlers'>;

function bindHeader(context: WorkflowBindContext, element: Element<'workflow'>): Header {
  context.next = [...HEADER_KEYS, 'begin'];
  context.checkClauses(element, 'a workflow', HEADER_KEYS, HANDLER_KEYS);
  context.clause(element, 'export level', (cursor) => cursor.expectOneOf({ api: true, hidden: true, usable: true }));
  context.clause(element, 'annotation', (cursor) => cursor.string());
  const { name } = element;
  if (!clauseOf(element, 'parameter')) {
    const message = `${name.text} does not say what it is about. Add: parameter $WorkflowContext: Module.Entity.`;
    // An empty workflow stands in for one that a later script defines.
    if (element.steps.length > 0) context.error(name.at, message);
    else context.warn(name.at, message, 'invalid-workflow');
  }
  return {
    context: context.clause(element, 'parameter', (cursor) => bindParameter(context, cursor)),
    title: context.clause(element, 'display', (cursor) => bindText(context, cursor)) ?? plainText(bareName(name.text)),
    description: context.clause(element, 'description', (cursor) => bindText(context, cursor)),
    dueDate: context.clause(element, 'due date', (cursor) => bindDueDate(context, cursor)),
    overviewPage: context.clause(element, 'overview page', (cursor) => bindPage(context, cursor, 'instance')),
    handlers: element.clauses
      .filter(({ key }) => HANDLER_KEYS.includes(key))
      .flatMap(
        ({ key, value }) => context.attempt(() => context.parse(value, (one) => bindHandler(context, one, key))) ?? [],
      ),
  };
}

function whyNotRun(
  { name, excluded }: Element<'workflow'>,
  header: Header,
  error: Problem | undefined,
): string | undefined {
  if (excluded) return `The workflow ${name.text} is excluded.`;
  if (error) return `The workflow ${name.text} has an error: ${error.text}`;
  return header.context ? undefined : `The workflow ${name.text} has no parameter.`;
}

function bind(domain: Domain, element: Element<'workflow'>): BoundWorkflow {
  const context = new WorkflowBindContext(domain, element);
  const header = bindHeader(context, element);
  const isTooLarge = stepsIn(element).length > MOST_STEPS;
  if (isTooLarge) context.error(element.name.at, `A workflow may have ${MOST_STEPS} steps.`, 'limit');
  const written = isTooLarge ? [] : element.steps;
  const binder = new StepBinder(context, new StepNames(context, { ...element, steps: written }));
  const steps = binder.block(written.filter(({ kind }) => kind !== 'event subprocess'));
  const eventSubprocesses = written.flatMap(
    (step) => (step.kind === 'event subprocess' && binder.eventSubprocess(step)) || [],
  );
  return {
    element,
    cannotRun: whyNotRun(element, header, context.errors[0]),
    ...header,
    steps,
    eventSubprocesses,
    errors: context.errors,
    warnings: context.warnings,
    references: [...context.references.values()],
  };
}

const boundIn = memoizeByObject((_: Domain) => new Map<Element, BoundWorkflow>());

/** Resolves a workflow against a model, and collects its errors. The result is kept for as long as the domain. */
export const bindWorkflow = (domain: Domain, element: Element<'workflow'>): BoundWorkflow =>
  cached(boundIn(domain), element, () => bind(domain, element));
