import { shorten } from '../../common/text.js';
import type { GraphNode } from './shapes.js';

/** A step of a microflow, a flow or a workflow, reduced to what a drawing shows. */
export type DrawnStep = {
  readonly text: string;
  readonly onError?: readonly DrawnStep[];
  /** Of a workflow's step. A join can lead to it. */
  readonly id?: string;
  /** They start at the step, and never rejoin its path. */
  readonly events?: readonly DrawnBranch[];
} & (
  | { readonly kind: 'action' | 'end' | 'break' | 'continue' }
  | { readonly kind: 'merge' | 'join'; readonly label: string }
  | { readonly kind: 'choice'; readonly branches: readonly DrawnBranch[] }
  | { readonly kind: 'loop'; readonly steps: readonly DrawnStep[] }
);

export interface DrawnBranch {
  readonly label: string;
  readonly steps: readonly DrawnStep[];
}

type Exit = GraphNode['from'][number];
type Node = GraphNode & { readonly from: Exit[] };

interface Loop {
  readonly head: Node;
  readonly breaks: Exit[];
}

const LONGEST_TEXT = 160;
const LONGEST_LABEL = 30;

class Drawing {
  readonly nodes: Node[] = [];
  /** A join may come before or after its merge, so both share one list of incoming edges. */
  readonly #merges = new Map<string, Exit[]>();

  readonly #cut: (text: string, most: number) => string;

  constructor(isUncut: boolean) {
    this.#cut = isUncut ? (text) => text : shorten;
  }

  add(kind: Node['kind'], text: string, from: Exit[], id?: string): { node: number; added: Node } {
    const added = { kind, text: this.#cut(text.replace(/\s+/g, ' '), LONGEST_TEXT), from, id };
    return { node: this.nodes.push(added) - 1, added };
  }

  /** Adds the steps, and returns their outgoing edges. */
  sequence(steps: readonly DrawnStep[], from: Exit[], loop?: Loop): Exit[] {
    return steps.reduce((exits, step) => this.#step(step, exits, loop), from);
  }

  #waysInto(label: string, from: readonly Exit[]): Exit[] {
    const ways = this.#merges.get(label.toLowerCase()) ?? [];
    this.#merges.set(label.toLowerCase(), ways);
    ways.push(...from);
    return ways;
  }

  #step(step: DrawnStep, from: Exit[], loop?: Loop): Exit[] {
    switch (step.kind) {
      case 'break':
      case 'continue':
        (step.kind === 'break' ? loop?.breaks : loop?.head.from)?.push(
          ...from.map((exit) => ({ label: step.kind, ...exit })),
        );
        return [];
      case 'join':
        this.#waysInto(step.label, from);
        return [];
      case 'merge':
        return [{ node: this.add('action', step.text, this.#waysInto(step.label, from)).node }];
    }
    const { node, added } = this.add(step.kind, step.text, step.id ? this.#waysInto(step.id, from) : from, step.id);
    const branch = ({ label, steps }: DrawnBranch, within = loop): Exit[] =>
      this.sequence(steps, [{ node, label: this.#cut(label, LONGEST_LABEL) }], within);
    const exits: Exit[] = step.kind === 'action' ? [{ node }] : [];
    if (step.kind === 'choice') exits.push(...step.branches.flatMap((one) => branch(one)));
    if (step.kind === 'loop') {
      added.from.push(...branch({ label: 'each', steps: step.steps }, { head: added, breaks: exits }));
      exits.push({ node, label: 'done' });
    }
    for (const event of step.events ?? []) branch(event);
    return step.onError ? [...exits, ...branch({ label: 'error', steps: step.onError })] : exits;
  }
}

/** Builds the graph. Each function gets a start node, followed by its steps. */
export function graphOf(functions: readonly DrawnBranch[], { isUncut = false } = {}): GraphNode[] {
  const drawing = new Drawing(isUncut);
  for (const { label, steps } of functions) {
    const exits = drawing.sequence(steps, [{ node: drawing.add('start', label, []).node }]);
    if (exits.length > 0) drawing.add('end', 'end', exits);
  }
  return drawing.nodes;
}
