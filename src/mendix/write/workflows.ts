import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../common/text.js';
import { bareName } from '../../mdl/model/elements.js';
import { bindWorkflow } from '../../mdl/workflows/bind-workflow.js';
import { stepsOfWorkflow } from '../../mdl/workflows/bound-steps.js';
import { knownEvents } from '../decode/workflow.js';
import type { PartIdentity } from '../encode/wanted.js';
import { handlerKey, wantedWorkflow } from '../encode/workflow.js';
import { END, JUMP, STEP_TYPES, STEPS, stepKeys, UNKNOWN_STEP } from '../encode/workflow-steps.js';
import { type Json, Part, valueAt } from '../part.js';
import { type Identify, PartEditor, requireForPart } from './part-editor.js';
import type { ChangeOf, PlanContext, StudioEdit, Task, Update } from './task.js';
import { creation } from './values.js';

/** What MDL does not write as a step, or does not bind. */
const FIXED = /^(Start|EndOf|Annotation$)|StartActivity$/;
/** MDL gives these no name, and Mendix wants a unique one. */
const UNNAMED = /^(End|JumpTo)/;

const allIn = (part: Part): Part[] => [part, ...part.children().flatMap(allIn)];

function stepIdentity(step: Part): PartIdentity | undefined {
  const { kind, name } = step;
  if (FIXED.test(kind)) return undefined;
  if (!Object.values(STEP_TYPES).includes(kind)) return { kind: UNKNOWN_STEP, keys: [UNKNOWN_STEP] };
  return { kind, keys: [kind === JUMP ? bareName(step.text('targetActivity')) : kind === END ? END : name] };
}

function identityOf(part: Part): PartIdentity | undefined {
  const { kind, name } = part;
  const steps = part.part('flow').parts('activities');
  const inside = stepKeys(steps.flatMap((step) => stepIdentity(step) ?? []));
  if (kind === 'ParallelSplitOutcome') return { kind, keys: inside };
  if (kind.endsWith('BoundaryEvent')) return { kind, keys: [part.text('firstExecutionTime') || name, ...inside] };
  if (kind === 'EventSubProcess') return { kind: steps[0]?.kind.replace(/EventSub.*/, '') ?? '', keys: [name] };
  if (kind !== 'WorkflowEventHandler') return { kind, keys: [part.text('parameter') || part.text('value')] };
  const microflow = part.part('microflowEventHandler').text('microflow');
  return microflow ? { kind, keys: [handlerKey(microflow, knownEvents(part))] } : undefined;
}

const identify: Identify = (parts, list, holder) => {
  if (list !== STEPS) return parts.map(identityOf);
  const hasOwnEnd = ['Workflow', 'EventSubProcess'].includes(holder.kind) && parts.at(-1)?.kind === END;
  return parts.map((step) => (hasOwnEnd && step === parts.at(-1) ? undefined : stepIdentity(step)));
};

function withFreeNames(made: Json, live: Part | undefined): Json {
  const others = allIn(new Part(made)).filter(({ kind }) => !UNNAMED.test(kind));
  const taken = new Set([...others, ...(live ? allIn(live) : [])].map(({ name }) => name.toLowerCase()));
  return JSON.parse(JSON.stringify(made), (_, value: unknown) => {
    const { kind, name: stem } = new Part(value);
    if (!isObject(value) || !UNNAMED.test(kind)) return value;
    let name = stem;
    for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${stem}_${count}`;
    taken.add(name.toLowerCase());
    return { ...value, name };
  });
}

const madeBy = ({ operation }: Update): Part => new Part('value' in operation && operation.value);

/**
 * Studio Pro refuses an update that leaves an interrupting event without an ending. So the removal of the old one is
 * sent with the addition of the new one, which has no index because that would count the old one.
 */
function joinEndings({ removals, additions }: PartEditor, live: Part): void {
  for (const [place, addition] of additions.entries()) {
    const { path } = addition;
    const made = madeBy(addition);
    if (!UNNAMED.test(made.kind) || !/boundaryEvents\/\d+\/flow\/activities$/.test(path)) continue;
    const last = new Part({ steps: valueAt(live.json, path) }).parts('steps').length - 1;
    const old = removals.findIndex(
      (one) => one.path === path && isDeepStrictEqual(one.operation, { type: 'remove', index: last }),
    );
    if (old < 0) continue;
    removals.splice(old, 1);
    const value = made.kind === JUMP ? { isInsideOfParallelSplit: isInSplit(live, path), ...made.json } : made.json;
    additions[place] = { ...addition, operation: { type: 'add', value }, replaces: last };
  }
}

const isInSplit = (live: Part, path: string): boolean =>
  Array.from(path.matchAll(/\/outcomes\//g)).some(
    ({ index }) => new Part(valueAt(live.json, path.slice(0, index))).kind === STEP_TYPES['parallel split'],
  );

/** A jump's target is resolved when it is written, so it must be added first. */
function nextAddition(additions: readonly Update[], live: Part): Update | undefined {
  const isReady = (one: Update): boolean => {
    const own = allIn(madeBy(one));
    const names = new Set([...allIn(live), ...own].map(({ name }) => name));
    return own.every((step) => step.kind !== JUMP || names.has(step.text('targetActivity')));
  };
  const next = additions.find(isReady) ?? additions[0];
  if (!next || next.operation.type === 'remove') return undefined;
  return { ...next, operation: { ...next.operation, value: withFreeNames(madeBy(next).json, live) } };
}

function workflowTask(change: ChangeOf<'workflow'>, planning: PlanContext): Task {
  const { element, at } = change;
  const { need, workflowForms } = planning;
  need('workflows', at, element.name.text);
  const wanted = wantedWorkflow(planning.after, element, workflowForms, change.before);
  const before = change.before && wantedWorkflow(planning.before, change.before, workflowForms);
  requireForPart(wanted, before, need, at);
  const isWhole = change.statements.some(({ kind }) => kind === 'create');
  const next = (live: Part | undefined): StudioEdit[] => {
    if (!live) return [creation(element, withFreeNames(wanted.made, live))];
    const editor = new PartEditor(identify, isWhole).compare({ part: live, path: '' }, wanted, before);
    // Before 11.14, one call cannot both add to a list and remove from it.
    if (planning.replacesElements) joinEndings(editor, live);
    return editor.next((additions) => nextAddition(additions, live));
  };
  return { change, stage: 'workflows', next };
}

/** Studio Pro resolves a name when it is written, so the workflows that another calls come first. */
export function workflowTasks(changes: readonly ChangeOf<'workflow'>[], planning: PlanContext): Task[] {
  const waiting = new Map(changes.map((change) => [change.element.name.text, change]));
  const visit = (name: string): Task[] => {
    const change = waiting.get(name);
    if (!change) return [];
    waiting.delete(name);
    const steps = stepsOfWorkflow(bindWorkflow(planning.after, change.element));
    const callees = steps.flatMap((step) => (step.kind === 'call-workflow' ? visit(step.workflow.name.text) : []));
    return [...callees, workflowTask(change, planning)];
  };
  return [...waiting.keys()].flatMap(visit);
}
