import { findBuiltInAction } from '../../mdl/built-in-actions/catalog.js';
import { bindMicroflow } from '../../mdl/microflow/bind.js';
import type { ValueType } from '../../mdl/microflow/bound.js';
import { type Activity, activitiesOf } from '../../mdl/microflow/tree.js';
import type { Domain } from '../../mdl/model/domain.js';
import type { Element } from '../../mdl/model/elements.js';
import type { RequireFeature } from '../capabilities.js';
import type { Json } from '../part.js';
import { primitiveName } from './actions.js';
import { type Arrow, Canvas, type CanvasShape } from './diagram.js';

export interface TypeFields extends Json {
  readonly type: string;
  readonly entity?: string;
  readonly enumeration?: string;
}

export interface MicroflowDiagram {
  readonly parameters: readonly CanvasShape[];
  readonly returns: TypeFields;
  readonly shapes: readonly CanvasShape[];
  readonly arrows: readonly Arrow[];
  /** The microflows that it calls. */
  readonly callees: readonly string[];
  readonly notifies: boolean;
}

function typeFields(type: ValueType | undefined): TypeFields {
  if (!type) return { type: 'Void' };
  if (type.kind === 'enumeration') return { type: 'Enumeration', enumeration: type.enumeration.name.text };
  return 'entity' in type
    ? { type: type.kind === 'list' ? 'List' : 'Object', entity: type.entity.name.text }
    : { type: primitiveName(type.kind) };
}

const isNotification = (activity: Activity): boolean =>
  activity.kind === 'other' && activity.what === 'notify workflow';

export function diagramOf(domain: Domain, flow: Element<'microflow'>, need: RequireFeature): MicroflowDiagram {
  const { at } = flow.name;
  const bound = bindMicroflow(domain, { ...flow, excluded: false });
  for (const activity of activitiesOf(flow.body)) {
    if (activity.annotations.some(({ name }) => name === 'excluded'))
      need('other-activities', activity.at, 'A disabled activity');
    // Some of these bind to no step, so the diagram would lose them without a word.
    if (activity.kind === 'other' && !isNotification(activity))
      need('other-activities', activity.at, `"${activity.what}"`);
    if (activity.kind !== 'call' || activity.callee === 'microflow') continue;
    const { callee, name } = activity;
    if (findBuiltInAction(name.text)?.module === 'Modelwright') need('ours-only', activity.at, name.text);
    // A workspace has some of the Marketplace's actions built in, and a project only has what it stores.
    else if (!name.text.startsWith('System.') && !domain.model.find(callee, name.text))
      need('other-documents', activity.at, `Unknown ${callee} ${name.text}`);
  }
  const canvas = new Canvas(domain, need);
  // A body that reaches its end returns its named result, in a step that has no statement.
  const last = bound.body.at(-1);
  const isImplied = last?.kind === 'return' && !flow.body.includes(last.activity);
  const loose = canvas.block(isImplied ? bound.body.slice(0, -1) : bound.body, [
    { from: canvas.add('StartEvent', at, []) },
  ]);
  if (loose.length > 0)
    canvas.add('EndEvent', at, loose, { returnValue: isImplied ? `$${flow.resultName}` : undefined });
  const parameters = bound.parameters.map(({ name, type }, index) => ({
    kind: 'MicroflowParameterObject',
    x: 100 + index * 120,
    y: 0,
    fields: { name, ...typeFields(type) },
    at,
  }));
  const callees = bound.references.filter(({ kind }) => kind === 'microflow').map(({ name }) => name);
  const notifies = activitiesOf(flow.body).some(isNotification);
  return {
    parameters,
    returns: typeFields(bound.returns),
    shapes: canvas.shapes,
    arrows: canvas.arrows,
    callees,
    notifies,
  };
}

/** From 11.14 a constructor only places the object, and silently ignores its other fields. */
export function shapeConstructor({ kind, x, y, fields, loop }: CanvasShape, skeleton: boolean): Json {
  const $Type = `Microflows$${kind}`;
  const objects = loop?.body.map((shape) => shapeConstructor(shape, skeleton));
  if (!skeleton)
    return {
      $Type,
      relativeMiddlePoint: { x, y },
      ...fields,
      size: loop && { width: loop.width, height: loop.height },
      objects,
    };
  const loopType = loop && ('whileLoopSource' in fields ? 'While' : 'ForEach');
  return { $Type, x, y, loopType, objects, ...(kind === 'MicroflowParameterObject' && fields) };
}

export function arrowConstructor({ from, to, value }: Arrow, paths: ReadonlyMap<CanvasShape, string>): Json {
  return {
    $Type: 'Microflows$SequenceFlow',
    originId: `$id(${paths.get(from)})`,
    destinationId: `$id(${paths.get(to)})`,
    caseValue: value === undefined ? undefined : { enumerationCase: value },
  };
}

function constructorPaths(shapes: readonly CanvasShape[], holder = ''): [CanvasShape, string][] {
  return shapes.flatMap((shape, index): [CanvasShape, string][] => {
    const path = `${holder}/objects/${index}`;
    return [[shape, path], ...constructorPaths(shape.loop?.body ?? [], path)];
  });
}

export function microflowConstructor(
  name: string,
  { parameters, returns, shapes, arrows }: MicroflowDiagram,
  skeleton: boolean,
): Json {
  const placed = skeleton ? shapes : [...parameters, ...shapes];
  const paths = new Map(constructorPaths(placed));
  const objects = placed.map((shape) => shapeConstructor(shape, skeleton));
  const flows = arrows.map((arrow) => arrowConstructor(arrow, paths));
  if (!skeleton) return { name, objects, flows: flows.map(({ $Type: _, ...flow }) => flow), returnType: returns };
  return {
    name,
    parameters: parameters.map((shape) => shapeConstructor(shape, true)),
    objects,
    flows,
    returnType: returns.type,
    returnTypeEntity: returns.entity,
    returnTypeEnumeration: returns.enumeration,
  };
}

/** The microflow that we expect to read back, written as a constructor. */
export function wholeMicroflow({ parameters, returns, shapes, arrows }: MicroflowDiagram): Json {
  const paths = new Map(constructorPaths([...parameters, ...shapes]));
  const whole = (shape: CanvasShape): Json => ({
    $Type: `Microflows$${shape.kind}`,
    $ID: `$id(${paths.get(shape)})`,
    ...shape.fields,
    ...(shape.loop && { objects: shape.loop.body.map(whole) }),
  });
  const flows = arrows.map((arrow) => arrowConstructor(arrow, paths));
  return { $Type: 'Microflows$Microflow', objects: [...parameters, ...shapes].map(whole), flows, returnType: returns };
}
