import { cached } from '../../common/collections.js';
import { shareLoop } from '../../common/turns.js';
import type { Schema } from '../../core/index.js';
import { findBuiltInAction } from '../../mdl/built-in-actions/catalog.js';
import { whySkipped } from '../../mdl/built-in-actions/request-handlers.js';
import { bindMicroflow } from '../../mdl/microflow/bind.js';
import type { BoundMicroflow, StepOf } from '../../mdl/microflow/bound.js';
import { stepsIn } from '../../mdl/microflow/bound-steps.js';
import { CannotRun } from '../../mdl/microflow/context.js';
import { portingScript } from '../../mdl/microflow/porting-script.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element, Entity } from '../../mdl/model/elements.js';
import { isOfPages, isOnlyStored, type PageKind } from '../../mdl/model/kinds.js';
import { examinePage } from '../../mdl/pages/bind.js';
import { bindService } from '../../mdl/published/bind-service.js';
import { printPath } from '../../mdl/published/paths.js';
import { referencesOf } from '../../mdl/references/references-of.js';
import { bindSchedule } from '../../mdl/schedules/bind.js';
import { describedLine } from '../../mdl/source.js';
import { bindWorkflow } from '../../mdl/workflows/bind-workflow.js';
import type { Reference } from '../../workspace/language.js';
import { otherLanguagesOf } from '../changes/languages.js';
import type { Parts } from '../parts.js';
import { type Event, handlersOf, microflowsRunBy } from './indirect-calls.js';

/** The ways into an application's logic. `handlers` includes calculated attributes. */
export type EntryKind = 'startup' | 'handlers' | 'actions' | 'pages' | 'others';

interface Entry {
  readonly kind: EntryKind;
  readonly name: string;
  readonly node: string;
}

export interface UnsupportedUse {
  readonly what: string;
  readonly node: string;
  readonly place: string;
  readonly port?: (isForStartup: boolean) => string | undefined;
}

type Named = { readonly kind: string; readonly name: string };

/** A flow is called like a microflow, so the two share their names. */
const nodeOf = ({ kind, name }: Named): string => `${kind === 'flow' ? 'microflow' : kind} ${name.toLowerCase()}`;
const microflowNode = (name: string): string => nodeOf({ kind: 'microflow', name });

const RECORD_BLOCKS: Readonly<Record<string, readonly Event[]>> = {
  create: ['create', 'commit'],
  update: ['commit'],
  delete: ['delete'],
};

/** What runs what, on any path. It may hold a path that no call takes. */
export class CallGraph {
  readonly entries: Entry[] = [];
  readonly unsupported: UnsupportedUse[] = [];
  readonly #callers = new Map<string, string[]>();

  link(from: string, to: readonly string[]): void {
    for (const node of to) cached(this.#callers, node, () => []).push(from);
  }

  entriesReaching(nodes: readonly string[]): Entry[] {
    const reached = new Set(nodes);
    for (const node of reached) for (const caller of this.#callers.get(node) ?? []) reached.add(caller);
    return this.entries.filter(({ node }) => reached.has(node));
  }
}

/** Reading an attribute runs its calculation, if it has one. */
const attributesRead = (references: readonly Reference[]): string[] =>
  references.filter(({ kind }) => kind === 'attribute').map(nodeOf);

function addFaults(
  graph: CallGraph,
  { kind, name }: Named,
  { errors, warnings }: Pick<BoundMicroflow, 'errors' | 'warnings'>,
): void {
  const node = nodeOf({ kind, name });
  const [fault] = errors;
  if (fault)
    graph.unsupported.push({ what: `the ${kind} ${name}, which has an error: ${fault.text}`, node, place: name });
  for (const { what, at } of warnings.filter((one) => one instanceof CannotRun))
    graph.unsupported.push({ what, node, place: `${name} line ${describedLine(at)}` });
}

function addMicroflow(
  graph: CallGraph,
  domain: Domain,
  element: Element<'microflow' | 'nanoflow'>,
  hasFunction: (action: string) => boolean,
): void {
  const {
    kind,
    name: { text: name },
  } = element;
  const node = nodeOf({ kind, name });
  const bound = bindMicroflow(domain, element, { flows: () => true });
  const { body, references } = bound;
  const steps = body.flatMap(stepsIn);
  const calls = steps.filter((step): step is StepOf<'call'> => step.kind === 'call');
  graph.link(node, [
    ...calls.map(({ callee, name }) => nodeOf({ kind: callee, name })),
    ...steps.flatMap((step) => microflowsRunBy(domain, step)).map(microflowNode),
    ...references.filter((one) => one.kind === 'workflow' && one.use === 'call').map(nodeOf),
    ...attributesRead(references),
  ]);
  addFaults(graph, { kind, name }, bound);

  for (const call of calls) {
    const use = { node, place: `${name} line ${describedLine(call.activity.at)}` };
    const what = `the ${call.callee.replace('javascript', 'JavaScript').replace('java', 'Java')} ${call.name}`;
    if (!call.callee.endsWith('action')) {
      if (domain.model.find(call.callee, call.name)?.excluded)
        graph.unsupported.push({ ...use, what: `${what}, which is excluded` });
    } else if (!findBuiltInAction(call.name) && !hasFunction(call.name)) {
      const skipped = whySkipped(call.name);
      graph.unsupported.push({
        ...use,
        what: skipped ? `${what}, which is skipped: ${skipped}` : what,
        port: (isForStartup) => portingScript(domain, call, name, isForStartup),
      });
    }
  }
}

function addEntity(graph: CallGraph, { name: { text: entity }, handlers, attributes }: Entity): void {
  const add = (name: string, microflow: string): void =>
    void graph.entries.push({ kind: 'handlers', name, node: microflowNode(microflow) });
  for (const { moment, event, microflow } of handlers) add(`${entity} ${moment} ${event}`, microflow.text);
  for (const { name, calculated } of attributes) {
    if (!calculated?.by) continue;
    const attribute = `${entity}.${name.text}`;
    add(`${attribute} calculation`, calculated.by.text);
    graph.link(nodeOf({ kind: 'attribute', name: attribute }), [microflowNode(calculated.by.text)]);
  }
}

const CALLED_KINDS = ['microflow', 'nanoflow', 'snippet', 'layout'];

/** A page counts what it, its snippets and its layout call, but not the pages that it opens. */
function addPage(graph: CallGraph, domain: Domain, element: Element<PageKind>): void {
  const { kind } = element;
  const name = element.name.text;
  const node = nodeOf({ kind, name });
  const { references, unsupported } = examinePage(domain, element);
  graph.link(node, [
    ...references.filter((one) => CALLED_KINDS.includes(one.kind)).map(nodeOf),
    ...attributesRead(references),
  ]);
  for (const { what, at } of unsupported)
    graph.unsupported.push({ what, node, place: `${name} line ${describedLine(at)}` });
  if (kind === 'page') graph.entries.push({ kind: 'pages', name, node });
  else if (kind === 'navigation' || kind === 'menu')
    graph.entries.push({ kind: 'others', name: `${kind} ${name}`, node });
}

function addWorkflow(graph: CallGraph, domain: Domain, element: Element<'workflow'>): void {
  const name = element.name.text;
  const node = nodeOf({ kind: element.kind, name });
  const bound = bindWorkflow(domain, element);
  const { references } = bound;
  graph.link(node, [...references.filter(({ use }) => use === 'call').map(nodeOf), ...attributesRead(references)]);
  addFaults(graph, { kind: element.kind, name }, bound);
  graph.entries.push({ kind: 'others', name: `workflow ${name}`, node });
}

function addDocument(graph: CallGraph, domain: Domain, element: Element): void {
  const name = `${element.kind} ${element.name.text}`;
  const node = nodeOf({ kind: element.kind, name: element.name.text });
  const called = referencesOf(element, domain).filter((one) => CALLED_KINDS.includes(one.kind));
  graph.link(node, called.map(nodeOf));
  graph.entries.push({ kind: 'others', name, node });
  const schedule = element.kind === 'scheduled event' ? bindSchedule(domain, element).schedule : undefined;
  if (schedule?.kind === 'broken')
    graph.unsupported.push({
      what: `the ${name}, which has an error: ${schedule.reason}`,
      node,
      place: element.name.text,
    });
}

function addService(graph: CallGraph, domain: Domain, element: Element<'published rest service'>): void {
  const { whyNotServed, operations } = bindService(domain, element);
  const [name, node] = [element.name.text, nodeOf({ kind: element.kind, name: element.name.text })];
  if (whyNotServed) graph.unsupported.push({ what: `the ${element.kind} ${name}. ${whyNotServed}`, node, place: name });
  for (const one of whyNotServed ? [] : operations.filter((one) => one.kind === 'broken')) {
    const what = `the operation ${one.method} ${printPath(one.segments)}. ${one.reason}`;
    graph.unsupported.push({ what, node, place: `${name} line ${describedLine(one.at)}` });
  }
}

async function addFlows(graph: CallGraph, parts: Parts, schema: Schema): Promise<void> {
  const { domain } = schema;
  const documents = schema.documents.all('flow');
  const language = (await otherLanguagesOf(parts, documents)).get('flow');
  for (const document of documents) {
    const node = nodeOf(document);
    const references = language?.references(document, schema) ?? [];
    const events = references.flatMap(({ kind, name, use }) =>
      kind === 'entity' ? handlersOf(domain, domain.model.find(kind, name), RECORD_BLOCKS[use] ?? []) : [],
    );
    const called = references.filter(({ use }) => use === 'call').map(nodeOf);
    graph.link(node, [...called, ...events.map(microflowNode), ...attributesRead(references)]);
    for (const { what, line } of language?.unsupportedIn?.(document, schema) ?? [])
      graph.unsupported.push({ what, node, place: `${document.name} line ${line}` });
  }
}

/** The actions are those that some role may run. A model that grants none has only the owner's, which are all. */
function addActions(graph: CallGraph, { domain: { model }, documents }: Schema): void {
  const microflows = model.all('microflow').filter(({ excluded }) => !excluded);
  const granted = [...microflows, ...model.all('flow access')].filter(({ roles }) => roles.length > 0);
  const names = (granted.length > 0 ? granted : microflows).map(({ name }) => name.text);
  const flows = granted.length > 0 ? [] : documents.all('flow', 'flow').map(({ name }) => name);
  for (const name of [...names, ...flows]) graph.entries.push({ kind: 'actions', name, node: microflowNode(name) });
}

/** A handler, a calculation or the start-up may name a microflow that is excluded. */
function addExcludedEntries(graph: CallGraph, { model }: Domain): void {
  const excluded = model.all('microflow').filter((one) => one.excluded);
  const names = new Map(excluded.map(({ name }) => [microflowNode(name.text), name.text]));
  for (const { name: place, node } of graph.entries) {
    const name = names.get(node);
    if (name) graph.unsupported.push({ what: `the microflow ${name}, which is excluded`, node, place });
  }
}

export async function callGraph(
  parts: Parts,
  schema: Schema,
  hasFunction: (action: string) => boolean,
): Promise<CallGraph> {
  const { domain } = schema;
  const graph = new CallGraph();
  for (const element of domain.model.elements()) {
    if ('excluded' in element && element.excluded) continue;
    if (element.kind === 'microflow' || element.kind === 'nanoflow') addMicroflow(graph, domain, element, hasFunction);
    else if (element.kind === 'entity') addEntity(graph, element);
    else if (element.kind === 'workflow') addWorkflow(graph, domain, element);
    else if (isOfPages(element)) addPage(graph, domain, element);
    else if (isOnlyStored(element.kind)) addDocument(graph, domain, element);
    if (element.kind === 'published rest service') addService(graph, domain, element);
    await shareLoop();
  }
  await addFlows(graph, parts, schema);
  addActions(graph, schema);
  const startup = domain.model.find('settings', 'app')?.afterStartup?.text;
  if (startup) graph.entries.push({ kind: 'startup', name: startup, node: microflowNode(startup) });
  addExcludedEntries(graph, domain);
  return graph;
}
