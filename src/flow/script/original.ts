import type { FlowTreeNode } from '../definition.js';
import { commentsWithin, isDirective } from './comments.js';
import type { FlowScript, ScriptBody, ScriptStatement } from './script.js';

/** A snapshot of a script's nodes, taken before its tree is changed in place. */
export class Original {
  readonly #before = new Map<FlowTreeNode, ReadonlyMap<string, unknown>>();

  constructor(readonly script: FlowScript) {
    for (const node of script.statements.keys()) this.#before.set(node, this.#state(node));
  }

  /**
   * A child list that has its own body is compared by identity, because changes inside it are handled with that body.
   */
  #state(node: FlowTreeNode): Map<string, unknown> {
    return new Map(
      Object.entries(node).map(([key, value]) => [key, this.bodyOf(value) ? value : JSON.stringify(value)]),
    );
  }

  bodyOf(nodes: unknown): ScriptBody | undefined {
    return this.script.bodies.get(nodes as FlowTreeNode[]);
  }

  statementOf(node: FlowTreeNode | undefined): ScriptStatement | undefined {
    return node && this.script.statements.get(node);
  }

  changedKeys(node: FlowTreeNode): string[] {
    const [before, now] = [this.#before.get(node) ?? new Map(), this.#state(node)];
    return [...new Set([...before.keys(), ...now.keys()])].filter((key) => before.get(key) !== now.get(key));
  }

  had(node: FlowTreeNode, key: string): boolean {
    return this.#before.get(node)?.has(key) ?? false;
  }

  /** Returns the text between a statement and the previous one: line breaks, comments and indentation. */
  leadOf({ from, start }: ScriptStatement): string {
    return this.script.source.slice(from, start);
  }

  commentsAbove({ from, start }: ScriptStatement): string[] {
    const above = commentsWithin(this.script.comments, { start: from, end: start });
    return above.filter((comment) => !isDirective(comment)).map((one) => this.script.source.slice(one.start, one.end));
  }
}
