import { bareName } from '../../mdl/model/elements.js';
import { pageContent } from '../encode/page.js';
import { workflowConstructor, workflowContent } from '../encode/workflow.js';
import type { Json, Part } from '../part.js';
import { differences } from './compare.js';
import {
  add,
  type ChangeOf,
  type PlanContext,
  remove,
  type StudioEdit,
  set,
  setChanged,
  setText,
  type Task,
} from './task.js';
import { creation, documentationEdits } from './values.js';

const STEPS = '/flow/activities';

export function pageTasks(change: ChangeOf<'page'>, { after, need }: PlanContext): Task[] {
  const { before, element, at } = change;
  const subject = element.name.text;
  need('pages', at, subject);
  if (!before && element.folder) need('move-documents', at, subject);
  const content = pageContent(after, element, need);
  const next = (live: Part | undefined): StudioEdit[] => {
    const [first] = differences(live?.json, content);
    return first ? [{ kind: 'page', what: `the page ${subject}`, detail: first.path, content }] : [];
  };
  return [{ change, stage: 'pages', next }];
}

/**
 * Edits a workflow's steps. Equal steps at the start and the end are kept; the start and end events cannot be removed.
 */
function stepEdits(subject: string, live: Part, wanted: readonly Json[]): StudioEdit[] {
  const held = live.part('flow').parts('activities').slice(1, -1);
  const all = differences(
    held.map(({ json }) => json),
    wanted,
  );
  if (all.every(({ isLeaf }) => isLeaf)) {
    return all.map(({ path, wanted: value }) => {
      const inList = path.replace(/\d+/, (index) => String(Number(index) + 1));
      return set(`${inList} in the steps of ${subject}`, STEPS + inList, value);
    });
  }
  const isSame = (step: Part | undefined, other: Json | undefined): boolean =>
    Boolean(step && other) && differences(step?.json, other).length === 0;
  let [start, end] = [0, 0];
  while (isSame(held[start], wanted[start])) start++;
  while (end < Math.min(held.length, wanted.length) - start && isSame(held.at(-1 - end), wanted.at(-1 - end))) end++;
  const stale = held.slice(start, held.length - end);
  if (stale.length > 0)
    return stale.map(({ name }, index) => remove(`the step ${name} of ${subject}`, STEPS, 1 + start + index));
  // Add one step at a time, because versions differ in how they order several steps added at one place.
  const step = wanted[start];
  return [
    {
      ...add(`the step ${step?.name} of ${subject}`, STEPS, step),
      operation: { type: 'add', value: step, index: 1 + start },
    },
  ];
}

export function workflowTasks(
  change: ChangeOf<'workflow'>,
  { after, need, workflowTakesContext }: PlanContext,
): Task[] {
  const { element, at } = change;
  const subject = element.name.text;
  need('workflows', at, subject);
  const content = workflowContent(after, element, need);
  const next = (live: Part | undefined): StudioEdit[] => {
    if (!live) return [creation(element, workflowConstructor(bareName(subject), content, workflowTakesContext))];
    const root = { part: live, path: '' };
    const parameter = { part: live.part('parameter'), path: '/parameter' };
    return [
      ...(live.has('parameter')
        ? setChanged(`the context of ${subject}`, parameter, 'entity', [undefined, content.entity ?? ''])
        : []),
      ...setText(`the name of ${subject}`, root, 'workflowName', [undefined, content.display]),
      ...setText(`the description of ${subject}`, root, 'workflowDescription', [undefined, content.description]),
      ...setChanged(`the due date of ${subject}`, root, 'dueDate', [undefined, content.dueDate]),
      ...documentationEdits(change, live),
      ...stepEdits(subject, live, content.activities),
    ];
  };
  return [{ change, stage: 'workflows', next }];
}
