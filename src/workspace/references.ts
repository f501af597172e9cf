import { groupBy } from '../common/collections.js';
import type { DocumentKey } from './documents.js';
import type { Reference } from './language.js';

/** One document's use of another, or of a member of one. */
export interface ReferenceEdge {
  readonly source: DocumentKey;
  readonly target: Reference & { readonly language: string };
}

/** An edge that a walk of the graph reached, with its distance from the start. */
export type ReachedEdge = ReferenceEdge & { readonly depth: number };

type Node = Pick<DocumentKey, 'language' | 'name'>;

const keyOf = ({ language, name }: Node): string => `${language}\n${name.toLowerCase()}`;

/** The references between documents in one version of the workspace. */
export class ReferenceGraph {
  readonly #outgoing: ReadonlyMap<string, readonly ReferenceEdge[]>;
  readonly #incoming: ReadonlyMap<string, readonly ReferenceEdge[]>;
  readonly #documents: ReadonlySet<string>;

  constructor(documents: readonly DocumentKey[], edges: readonly ReferenceEdge[]) {
    this.#documents = new Set(documents.map(keyOf));
    this.#outgoing = groupBy(edges, ({ source }) => keyOf(source));
    // A use of a member is a use of its document too.
    const entries = edges.flatMap((edge) =>
      [...new Set([edge.target, this.#documentOf(edge.target)].map(keyOf))].map((key) => ({ key, edge })),
    );
    this.#incoming = new Map(
      [...groupBy(entries, ({ key }) => key)].map(([key, own]) => [key, own.map(({ edge }) => edge)]),
    );
  }

  /** Returns what the documents use, followed transitively up to `depth`. */
  uses(start: readonly Node[], depth = 1): ReachedEdge[] {
    return walk(start, depth, this.#outgoing, ({ target }) => this.#documentOf(target));
  }

  /** Returns what uses the documents or members, followed transitively up to `depth`. */
  usedBy(start: readonly Node[], depth = 1): ReachedEdge[] {
    return walk(start, depth, this.#incoming, ({ source }) => source);
  }

  #documentOf(node: Node): Node {
    const parent = { language: node.language, name: node.name.slice(0, Math.max(0, node.name.lastIndexOf('.'))) };
    return !this.#documents.has(keyOf(node)) && this.#documents.has(keyOf(parent)) ? parent : node;
  }
}

function walk(
  start: readonly Node[],
  mostDepth: number,
  edges: ReadonlyMap<string, readonly ReferenceEdge[]>,
  farEnd: (edge: ReferenceEdge) => Node,
): ReachedEdge[] {
  const seen = new Set(start.map(keyOf));
  const steps: ReachedEdge[] = [];
  let frontier = [...seen];
  for (let depth = 1; depth <= mostDepth && frontier.length > 0; depth++) {
    const reached = frontier.flatMap((key) => edges.get(key) ?? []);
    // After the first step, keep only the edges that reach a document for the first time.
    const fresh = reached.filter((edge) => depth === 1 || !seen.has(keyOf(farEnd(edge))));
    for (const edge of fresh) steps.push({ ...edge, depth });
    frontier = [...new Set(fresh.map((edge) => keyOf(farEnd(edge))))].filter((key) => !seen.has(key));
    for (const key of frontier) seen.add(key);
  }
  return steps;
}
