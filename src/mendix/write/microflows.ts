import type { Domain } from '../../mdl/model/domain.js';
import { bareName, type Element } from '../../mdl/model/elements.js';
import { flowType } from '../decode/element-text.js';
import { primitiveName } from '../encode/actions.js';
import { asElements, dataTypeElement } from '../encode/element-form.js';
import { diagramOf, type MicroflowDiagram, microflowConstructor, wholeMicroflow } from '../encode/microflow.js';
import { Part } from '../part.js';
import { behaviourOf, GraphEditor, matchShapes } from './microflow-edits.js';
import { type ChangeOf, firstOf, type PlanContext, type StudioEdit, set, setChanged, type Task } from './task.js';
import { creation, documentationEdits } from './values.js';

/** Describes the return type by id, so that renaming an entity does not change it. */
function returnedBy({ model }: Domain, { returns }: Element<'microflow'>): string {
  if (!returns || !('name' in returns)) return primitiveName(returns?.kind ?? 'Void');
  return `${returns.kind === 'list'} ${model.find('entity', returns.name.text)?.id ?? returns.name.text}`;
}

function headerEdits(change: ChangeOf<'microflow'>, live: Part, { returns }: MicroflowDiagram): StudioEdit[] {
  const { before, element } = change;
  const [subject, root] = [element.name.text, { part: live, path: '' }];
  const type = dataTypeElement(returns.type, returns);
  const returnsAsWanted = flowType(live.part('microflowReturnType')) === flowType(new Part(type));
  return [
    ...(returnsAsWanted ? [] : [set(`the return type of ${subject}`, '/microflowReturnType', type)]),
    ...(element.resultName
      ? setChanged(`the result's name of ${subject}`, root, 'returnVariableName', [
          before?.resultName,
          element.resultName,
        ])
      : []),
    ...setChanged(`the entity access of ${subject}`, root, 'applyEntityAccess', [
      before?.applyEntityAccess ?? false,
      element.applyEntityAccess,
    ]),
    ...setChanged(`the exclusion of ${subject}`, root, 'excluded', [before?.excluded ?? false, element.excluded]),
    ...documentationEdits(change, live),
  ];
}

function microflowTask(
  change: ChangeOf<'microflow'>,
  diagram: MicroflowDiagram,
  { replacesElements }: PlanContext,
): Pick<Task, 'next' | 'locate' | 'erases'> {
  const subject = change.element.name.text;
  const editor = new GraphEditor(subject, diagram, replacesElements);
  const meaning = behaviourOf(new Part(asElements(wholeMicroflow(diagram))));
  const next = (live: Part | undefined): StudioEdit[] => {
    if (!live) return [creation(change.element, microflowConstructor(bareName(subject), diagram, replacesElements))];
    return firstOf(
      () => editor.parameterEdits(live),
      () => [...(behaviourOf(live) === meaning ? [] : editor.bodyEdits(live)), ...headerEdits(change, live, diagram)],
    );
  };
  const locate: Task['locate'] = (live, path) =>
    matchShapes(live, diagram.shapes)?.findLast(([, found]) => `${path}/`.startsWith(`${found.path}/`))?.[0].at;
  const erases = (live: Part): string[] =>
    behaviourOf(live) !== meaning && editor.erasesCaptions(live) ? [`the captions in ${subject}`] : [];
  return { next, locate, erases };
}

/** Creates a microflow with only its signature, for callers that must be written before it. */
function signatureTask(
  change: ChangeOf<'microflow'>,
  diagram: MicroflowDiagram,
  { replacesElements }: PlanContext,
): Task {
  const { element, at } = change;
  const start = { kind: 'StartEvent', x: 100, y: 100, fields: {}, at };
  const end = { ...start, kind: 'EndEvent', x: 300 };
  const shell = { ...diagram, shapes: [start, end], arrows: [{ from: start, to: end }] };
  const content = microflowConstructor(
    bareName(element.name.text),
    replacesElements ? diagram : shell,
    replacesElements,
  );
  return { change, stage: 'signatures', next: (live) => (live ? [] : [creation(element, content)]) };
}

/** Studio Pro resolves a name when it is written, so callees come first. */
export function microflowTasks(changes: readonly ChangeOf<'microflow'>[], planning: PlanContext): Task[] {
  const { need } = planning;
  const waiting = new Map(changes.map((change) => [change.element.name.text, change]));
  const begun = new Map<string, Task>();
  const tasks: Task[] = [];
  const visit = (name: string): void => {
    const [change, signature] = [waiting.get(name), begun.get(name)];
    if (signature) tasks.push(signature);
    if (!change) return;
    waiting.delete(name);
    const { before, element, at } = change;
    need('microflows', at, name);
    if (element.options) need('other-activities', at, `"${element.options}"`);
    const diagram = diagramOf(planning.after, element, need);
    if (before && returnedBy(planning.before, before) !== returnedBy(planning.after, element))
      need('return-types', at, name);
    begun.set(name, signatureTask(change, diagram, planning));
    diagram.callees.forEach(visit);
    begun.delete(name);
    // It names a step of a workflow, which may in turn call it.
    if (diagram.notifies) tasks.push(signatureTask(change, diagram, planning));
    const stage = diagram.notifies ? 'notifying microflows' : 'microflows';
    tasks.push({ change, stage, rank: tasks.length, ...microflowTask(change, diagram, planning) });
  };
  for (const name of [...waiting.keys()]) visit(name);
  return [...new Set(tasks)];
}
