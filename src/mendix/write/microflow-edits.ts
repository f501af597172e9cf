import { actionStatements } from '../decode/actions.js';
import { type DecodeContext, flowType } from '../decode/element-text.js';
import { microflowText } from '../decode/microflow.js';
import { NotExpressible } from '../decode/microflow-graph.js';
import type { CanvasShape } from '../encode/diagram.js';
import { asElements } from '../encode/element-form.js';
import { arrowConstructor, type MicroflowDiagram, shapeConstructor } from '../encode/microflow.js';
import { Part } from '../part.js';
import { differences } from './compare.js';
import { add, type LocatedPart, remove, type StudioEdit, set } from './task.js';

const OBJECTS = '/objectCollection/objects';
const ALONE: DecodeContext = { language: 'en_US', documents: new Map() };
const PARAMETER = 'MicroflowParameterObject';

/** Drops captions, notes and `blocking`. We do not write those, so they are not compared. */
const withoutDrawing = (text: string): string =>
  /^@(caption|annotation)/.test(text) ? '' : text.replace(/ blocking(?=;?$)/, '');

/** Returns a text that is equal for two graphs with the same behaviour, however they are drawn. */
export function behaviourOf(flow: Part): string {
  const root = new Part({ objectCollection: flow.json.objectCollection, flows: flow.json.flows });
  const lines = microflowText({ type: flow.type, name: '', folder: '', root }, ALONE).write(new Map(), () => {});
  return lines
    .slice(1)
    .map(({ text }) => withoutDrawing(text))
    .filter(Boolean)
    .join('\n');
}

function actionText(action: Part): string | undefined {
  try {
    return actionStatements(action, ALONE, () => {})
      .map(withoutDrawing)
      .join();
  } catch (error) {
    if (error instanceof NotExpressible) return undefined;
    throw error;
  }
}

function objectsIn(holder: Part, path: string): LocatedPart[] {
  return holder
    .part('objectCollection')
    .parts('objects')
    .map((part, index) => ({ part, index, path: `${path}${OBJECTS}/${index}` }));
}

const isStep = ({ part }: LocatedPart): boolean => part.kind !== PARAMETER && part.kind !== 'Annotation';

const hasCaptions = (holder: Part): boolean =>
  objectsIn(holder, '').some(({ part }) => !part.flag('autoGenerateCaption', true) || hasCaptions(part));

/** Pairs each shape with its object, if Studio Pro has objects of the same kinds in the same order. */
export function matchShapes(
  holder: Part,
  shapes: readonly CanvasShape[],
  path = '',
): [CanvasShape, LocatedPart][] | undefined {
  const objects = objectsIn(holder, path).filter(isStep);
  if (objects.length !== shapes.length) return undefined;
  const pairs: [CanvasShape, LocatedPart][] = [];
  for (const [index, shape] of shapes.entries()) {
    const found = objects[index];
    const inside =
      found?.part.kind === shape.kind ? matchShapes(found.part, shape.loop?.body ?? [], found.path) : undefined;
    if (!found || !inside) return undefined;
    pairs.push([shape, found], ...inside);
  }
  return pairs;
}

/** Edits a microflow to match its diagram: value by value if the graph is the same, and otherwise by redrawing it. */
export class GraphEditor {
  readonly #subject: string;
  readonly #diagram: MicroflowDiagram;
  readonly #replacesElements: boolean;

  constructor(subject: string, diagram: MicroflowDiagram, replacesElements: boolean) {
    this.#subject = subject;
    this.#diagram = diagram;
    this.#replacesElements = replacesElements;
  }

  parameterEdits(live: Part): StudioEdit[] {
    const signature = (part: Part): string => `$${part.name}: ${flowType(part.part('variableType'))}`;
    const held = objectsIn(live, '').filter(({ part }) => part.kind === PARAMETER);
    const wanted = new Map(
      this.#diagram.parameters.map((shape) => [signature(new Part(asElements(shapeConstructor(shape, false)))), shape]),
    );
    const stale = held.filter(({ part }) => !wanted.has(signature(part)));
    const missing = [...wanted].filter(([text]) => !held.some(({ part }) => signature(part) === text));
    return [
      ...stale.map(({ part, index }) => remove(`${signature(part)} of ${this.#subject}`, OBJECTS, index)),
      ...missing.map(([text, shape]) =>
        add(`the parameter ${text} of ${this.#subject}`, OBJECTS, shapeConstructor(shape, this.#replacesElements)),
      ),
    ];
  }

  bodyEdits(live: Part): StudioEdit[] {
    return this.#editsInPlace(live) ?? this.#redraw(live);
  }

  erasesCaptions(live: Part): boolean {
    return hasCaptions(live) && !this.#editsInPlace(live);
  }

  /** Undefined where the graph differs. */
  #editsInPlace(live: Part): StudioEdit[] | undefined {
    const { shapes, arrows } = this.#diagram;
    const pairs = matchShapes(live, shapes);
    const held = live.parts('flows').filter(({ kind }) => kind === 'SequenceFlow');
    const paths = new Map(pairs?.map(([shape, { path }]) => [shape, path]));
    const flows = pairs ? arrows.map((arrow) => arrowConstructor(arrow, paths)) : [];
    const key = (flow: Part): string =>
      [
        flow.text('origin'),
        flow.text('destination'),
        (flow.parts('caseValues')[0] ?? flow.part('caseValue')).text('value'),
      ].join();
    const keysOf = (some: readonly Part[]): string => some.map(key).sort().join('\n');
    if (pairs && held.length === 0)
      return flows.map((flow, index) => add(`flow ${index + 1} of ${this.#subject}`, '/flows', flow));
    if (pairs && keysOf(held) === keysOf(flows.map((flow) => new Part(asElements(flow))))) {
      const edits = pairs.map(([shape, found], index) =>
        this.#fieldEdits(`object ${index + 1} of ${this.#subject}`, shape, found),
      );
      if (edits.every((some) => some !== undefined) && edits.flat().length > 0) return edits.flat();
    }
    return undefined;
  }

  /** Undefined where this server cannot change the object in place. */
  #fieldEdits(what: string, { fields, at }: CanvasShape, { part, path }: LocatedPart): StudioEdit[] | undefined {
    const edits: StudioEdit[] = [];
    const wanted = part.kind === 'EndEvent' ? { returnValue: fields.returnValue ?? '' } : asElements(fields);
    for (const [key, value] of Object.entries(wanted)) {
      const all = differences(part.json[key], value, `${path}/${key}`);
      const whole = set(`the ${key} of ${what}`, `${path}/${key}`, key === 'action' ? fields.action : value, at);
      if (key === 'action' ? actionText(part.part(key)) === actionText(new Part(value)) : all.length === 0) continue;
      if (all.length > 0 && all.every(({ isLeaf }) => isLeaf)) {
        edits.push(...all.map((one) => set(`${one.path.slice(path.length + 1)} of ${what}`, one.path, one.wanted, at)));
      } else if (this.#replacesElements || !part.has(key)) edits.push(whole);
      else return undefined;
    }
    return edits;
  }

  /** Redraws the body. The document, its parameters, its start event and its notes are kept. */
  #redraw(live: Part): StudioEdit[] {
    const stale = objectsIn(live, '').filter((found) => isStep(found) && found.part.kind !== 'StartEvent');
    const flows = live.parts('flows');
    if (flows.length > 0) return flows.map((_, index) => remove(`the flows of ${this.#subject}`, '/flows', index));
    if (stale.length > 0) return stale.map(({ index }) => remove(`the objects of ${this.#subject}`, OBJECTS, index));
    const hasStart = objectsIn(live, '').some(isStep);
    return this.#diagram.shapes
      .slice(hasStart ? 1 : 0)
      .map((shape, index) =>
        add(
          `object ${index + 1} of ${this.#subject}`,
          OBJECTS,
          shapeConstructor(shape, this.#replacesElements),
          shape.at,
        ),
      );
  }
}
