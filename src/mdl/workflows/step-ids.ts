import { groupBy } from '../../common/collections.js';
import { bareName, type Element } from '../model/elements.js';
import { printPassage } from '../print/print-passage.js';
import { tokensOf } from '../syntax/passage.js';
import { calleeOf, statedCaption, statedName } from './names.js';
import { printStep } from './print-workflow.js';
import type { WorkflowBranch, WorkflowDefinition, WorkflowStep } from './tree.js';

// A running instance knows its steps and branches by their ids. A workflow's `memberIds` has them by position: `2.0.1` is
// the second step in the first branch of the third step. A position that it lacks is its own id, as in a new workflow.

type Workflow = Pick<Element<'workflow'>, 'steps' | 'memberIds'>;

interface Node {
  readonly part: WorkflowStep | WorkflowBranch;
  readonly position: string;
  readonly parent: Node | undefined;
  readonly children: Node[];
}

function nodesOf({ steps }: Pick<WorkflowDefinition, 'steps'>): Node[] {
  const all: Node[] = [];
  const add = (parts: readonly Node['part'][], parent?: Node): void => {
    for (const [index, part] of parts.entries()) {
      const node: Node = { part, position: parent ? `${parent.position}.${index}` : `${index}`, parent, children: [] };
      all.push(node);
      parent?.children.push(node);
      add('branches' in part ? part.branches : part.steps, node);
    }
  };
  add(steps);
  return all;
}

const idAt = ({ memberIds }: Workflow, { position }: Node): string => memberIds.get(position) ?? position;

export const stepIdsOf = (workflow: Workflow): Map<WorkflowStep | WorkflowBranch, string> =>
  new Map(nodesOf(workflow).map((node) => [node.part, idAt(workflow, node)]));

/** What a part can be known by. Each but `name` is tried only among parts of one kind, and may be missing. */
interface Traits {
  readonly kind: string;
  readonly name?: string;
  /** All its text, with what it holds. */
  readonly whole: string;
  readonly head?: string;
  /** What it calls, or its caption. */
  readonly gist?: string;
}

const isTask = ({ kind }: Traits): boolean => kind.endsWith('user task');

const textOf = (steps: readonly WorkflowStep[]): string => steps.flatMap(printStep).join('\n');

function traitsOf(part: Node['part']): Traits {
  if ('branches' in part) {
    return {
      kind: part.kind,
      name: statedName(part)?.text.toLowerCase(),
      whole: textOf([part]),
      head: textOf([{ ...part, branches: [] }]),
      gist: calleeOf(part)?.toLowerCase() ?? statedCaption(part),
    };
  }
  const tokens = tokensOf(part.label);
  if (part.kind === 'path') return { kind: part.kind, whole: textOf(part.steps) };
  // An outcome with another value is another outcome, so its value is part of its kind.
  const [{ text = '' } = {}, arrow] = tokens;
  if (part.kind === 'outcome') return { kind: `outcome ${(arrow ? bareName(text) : text).toLowerCase()}`, whole: '' };
  const trigger = tokens.find(({ key }) => key === 'timer' || key === 'notification')?.key;
  const head = printPassage(part.label);
  return { kind: `${part.kind} ${trigger}`, whole: head + textOf(part.steps), head };
}

/** Each round settles at least one part, and a real edit needs a few for each level of nesting. */
const MOST_ROUNDS = 500;

/** Pairs the parts of two versions of a workflow. Where two readings are equally good, it pairs neither. */
class Matcher {
  /** Both nodes of a pair lead to the one of the former version. */
  readonly #former = new Map<Node, Node>();
  readonly #traits: Map<Node, Traits>;
  readonly #sides: readonly [before: Node[], after: Node[]];

  constructor(before: Node[], after: Node[]) {
    this.#sides = [before, after];
    this.#traits = new Map([...before, ...after].map((node) => [node, traitsOf(node.part)]));
  }

  match(): ReadonlyMap<Node, Node> {
    // `alter workflow` leaves the parts that it does not touch where they were written.
    this.#pair((_, { part }) => ('branches' in part ? part.at : part.label));
    this.#pair(({ kind, name }) => name && `${kind} ${name}`, 'only');
    for (let round = 0; round < MOST_ROUNDS && this.#pairMore(); round++);
    return this.#former;
  }

  #pairMore(): boolean {
    const places = this.#places();
    const inPlace = (trait: (traits: Traits, node: Node) => string | undefined, count?: 'only'): boolean =>
      this.#pair((traits, node) => {
        const [place, value] = [places.get(node), trait(traits, node)];
        return place === undefined || value === undefined ? undefined : `${place} ${traits.kind} ${value}`;
      }, count);
    return (
      inPlace(({ whole }) => whole) ||
      inPlace(({ head }) => head) ||
      inPlace(({ gist }) => gist) ||
      // A step that has moved.
      this.#pair(({ whole }, { part }) => ('branches' in part ? whole : undefined), 'only') ||
      // A task with another name and another caption is another task, which the old one's people must not complete.
      inPlace((traits, node) => (isTask(traits) ? undefined : this.#firstPairedIn(node)?.position)) ||
      inPlace((traits) => (isTask(traits) ? undefined : ''), 'only')
    );
  }

  #firstPairedIn({ children }: Node): Node | undefined {
    for (const child of children) {
      const found = this.#former.get(child) ?? this.#firstPairedIn(child);
      if (found) return found;
    }
    return undefined;
  }

  /** A part's place is its paired parent and, for a step, the last paired step before it. */
  #places(): Map<Node, string> {
    const places = new Map<Node, string>();
    for (const side of this.#sides) {
      const lastPaired = new Map<Node | undefined, string>();
      for (const node of side) {
        const parent = node.parent ? this.#former.get(node.parent)?.position : '';
        const own = this.#former.get(node);
        if (own && 'branches' in node.part) lastPaired.set(node.parent, own.position);
        else if (parent !== undefined) places.set(node, `${parent}>${lastPaired.get(node.parent) ?? ''}`);
      }
    }
    return places;
  }

  /** Pairs the parts with one key, in their order, if both versions have as many. Returns whether it paired any. */
  #pair(keyOf: (traits: Traits, node: Node) => unknown, count?: 'only'): boolean {
    const known = this.#former.size;
    const [before, after] = this.#sides.map((side) =>
      groupBy(
        side.filter((node) => !this.#former.has(node)),
        (node) => keyOf(this.#traits.get(node) as Traits, node),
      ),
    );
    for (const [key, olds] of before ?? []) {
      const news = after?.get(key);
      if (key === undefined || news?.length !== olds.length || (count && olds.length > 1)) continue;
      for (const [index, old] of olds.entries()) this.#former.set(old, old).set(news[index] as Node, old);
    }
    return this.#former.size > known;
  }
}

/**
 * Returns the `memberIds` of a workflow's next version. `earlier` has its former versions, the latest first: a script may
 * leave out a step in one statement and add it again in the next.
 */
export function carryStepIds(
  next: WorkflowDefinition,
  earlier: readonly Workflow[],
  newId: () => string,
): ReadonlyMap<string, string> {
  const text = textOf(next.steps);
  const same = earlier.findLast(({ steps }) => textOf(steps) === text);
  if (same || earlier.length === 0) return same?.memberIds ?? new Map();
  const nodes = nodesOf(next);
  const ids = new Map<Node, string>();
  for (const version of earlier) {
    const taken = new Set(ids.values());
    const former = new Matcher(nodesOf(version), nodes).match();
    for (const node of nodes) {
      const old = former.get(node);
      if (old && !ids.has(node) && !taken.has(idAt(version, old))) ids.set(node, idAt(version, old));
    }
  }
  return new Map(nodes.map((node) => [node.position, ids.get(node) ?? newId()]));
}
