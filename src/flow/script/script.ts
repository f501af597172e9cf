import type { AnyNode, Comment, ObjectExpression } from 'acorn';
import type { FlowDefinition, FlowTreeNode, Helper } from '../definition.js';
import { FlowError } from '../errors.js';

export interface TextSpan {
  readonly start: number;
  readonly end: number;
}

/** One statement of the source, and the nodes that it became. */
export interface ScriptStatement extends TextSpan {
  readonly nodes: FlowTreeNode[];
  readonly syntax: AnyNode;
  /** The end of the previous statement. The comments above this one start there. */
  readonly from: number;
  /** The end of the statement, including a comment on its last line. */
  readonly to: number;
  readonly declares: readonly string[];
  /** Whether its nodes depend on its being the function's last statement. */
  readonly needsLastPlace: boolean;
}

/** The statements of one list of nodes. The span lies inside the braces. */
export interface ScriptBody extends TextSpan {
  readonly braced: boolean;
  readonly statements: readonly ScriptStatement[];
  /** The comments after its last statement. */
  readonly closingComment?: string;
}

/** Where a node's properties were written. */
export interface NodeOrigin {
  readonly start: number;
  readonly values?: ReadonlyMap<string, AnyNode>;
  /** The object that its block was called with. */
  readonly calledWith?: ObjectExpression;
}

/** A tree, and how it maps to the text that it was read from. */
export interface FlowScript {
  readonly source: string;
  readonly comments: readonly Comment[];
  readonly definition: FlowDefinition;
  readonly origins: Map<FlowTreeNode, NodeOrigin>;
  /** The statement that each node came from. */
  readonly statements: Map<FlowTreeNode, ScriptStatement>;
  readonly bodies: Map<FlowTreeNode[], ScriptBody>;
  /** The locals that each function declares, keyed by the function's list of nodes. */
  readonly locals: Map<FlowTreeNode[], readonly string[]>;
  readonly helperSpans: Map<Helper, TextSpan>;
  readonly constants: Map<'flow' | 'meta', TextSpan & { readonly object: ObjectExpression }>;
  /** Declarations that would hide an outer one in JavaScript, and here overwrite it. */
  readonly redeclared: { name: string; offset: number }[];
  /** The main function. */
  main: TextSpan;
  /** For a JavaScript block, the code that provides `run`. `isBare` means that it is the `run` function itself. */
  javaScript?: TextSpan & { readonly isBare?: boolean };
}

export const refuse = (code: string, at: { start: number }, message: string, hint: string): FlowError =>
  new FlowError(`FLOWSCRIPT_${code}`, message, { hint, offset: at.start });

/** Finds lines and columns, counted from 1. */
export class Lines {
  readonly #starts = [0];

  constructor(text: string) {
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) this.#starts.push(end + 1);
  }

  at(offset: number): { line: number; column: number } {
    const line = firstIndex(this.#starts, (start) => start > offset);
    return { line, column: offset - (this.#starts[line - 1] ?? 0) + 1 };
  }
}

/** Binary search: returns the index of the first item that passes. All later items must pass too. */
export function firstIndex<T>(items: readonly T[], test: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export interface TextSplice extends TextSpan {
  readonly text: string;
}

/** A span of the source, with parts of it replaced. */
export function applySplices(source: string, { start, end }: TextSpan, splices: readonly TextSplice[]): string {
  let [text, at] = ['', start];
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    text += source.slice(at, splice.start) + splice.text;
    at = Math.max(at, splice.end);
  }
  return text + source.slice(at, end);
}
