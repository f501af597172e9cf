import { sameName } from '../../common/text.js';
import { unknownName } from '../problems.js';
import { EACH, type JsonMember, type JsonPath, type JsonShape, ONE_OR_EACH } from './bound.js';
import { invalid } from './findings.js';
import { UNKNOWN_SHAPE } from './json-structure.js';
import type { ObjectLine, WrittenStep } from './parse-mapping.js';

export interface ResolvedPath {
  readonly path: JsonPath;
  readonly shape: JsonShape;
}

function memberNamed(shape: JsonShape, name: string): JsonMember | undefined {
  if (shape.kind === 'array') return memberNamed(shape.item, name);
  if (shape.kind !== 'object') return undefined;
  const { members } = shape;
  return members.find(({ key }) => key === name) ?? members.find(({ exposedName }) => exposedName === name);
}

function namesItem(shape: JsonShape, step: WrittenStep | undefined): boolean {
  if (step?.kind !== 'name' || shape.kind !== 'array') return step?.kind === 'item';
  return sameName(step.text, shape.itemName) && !memberNamed(shape, step.text);
}

/** A key of an array's items steps into the array by itself. */
function follow({ path, shape }: ResolvedPath, step: WrittenStep): ResolvedPath {
  if (step.kind === 'self') return { path, shape };
  if (shape.kind === 'unknown') return { path: [...path, step.kind === 'item' ? EACH : step.text], shape };
  if (shape.kind === 'array') {
    const inside: ResolvedPath = { path: [...path, EACH], shape: shape.item };
    return namesItem(shape, step) ? inside : follow(inside, step);
  }
  if (step.kind === 'item') throw invalid(step.at, 'The structure has no array here.');
  if (shape.kind !== 'object') {
    if (sameName(step.text, 'Value')) return { path, shape };
    throw invalid(step.at, `The structure has a ${shape.kind} here, which has no ${step.text}. Its own name is Value.`);
  }
  const member = memberNamed(shape, step.text);
  if (!member) throw unknownName('key', step, () => shape.members.map(({ key }) => key), ' in the JSON structure');
  return { path: [...path, member.key], shape: member.shape };
}

const resolve = (shape: JsonShape, steps: readonly WrittenStep[]): ResolvedPath =>
  steps.reduce(follow, { path: [], shape });

/** A line at an array stands for each of its items, unless its own lines name the item. It is then their container. */
export function resolveObject(outer: JsonShape, { path: steps, lines }: ObjectLine): ResolvedPath {
  let { path, shape } = resolve(outer, steps);
  const isContainer = (): boolean => lines.some((line) => line.kind === 'object' && namesItem(shape, line.path[0]));
  while (shape.kind === 'array' && !isContainer()) [path, shape] = [[...path, EACH], shape.item];
  const isOpen = shape === UNKNOWN_SHAPE && !isContainer() && path.at(-1) !== EACH;
  return { path: isOpen ? [...path, ONE_OR_EACH] : path, shape };
}

/** The keys that lead to one text, number or Boolean. */
export function resolveValue(outer: JsonShape, steps: readonly WrittenStep[]): { keys: string[]; shape: JsonShape } {
  const { path, shape } = resolve(outer, steps);
  const { text, at } = steps.at(-1) as WrittenStep;
  if (shape.kind === 'object') throw invalid(at, `${text} is an object, which no attribute can hold.`);
  if (shape.kind === 'array' || path.includes(EACH))
    throw invalid(at, `There may be several of ${text}. Give the array a line with an entity of its own.`);
  return { keys: path as string[], shape };
}
