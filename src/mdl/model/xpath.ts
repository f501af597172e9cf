import type { Span, Written } from '../source.js';

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';
export const TEXT_TESTS = ['contains', 'starts-with', 'ends-with'] as const;
export type TextTest = (typeof TEXT_TESTS)[number];

/** An association, an entity or an attribute; only the model can tell which. */
export interface Step {
  readonly name: Written;
  readonly reversed: boolean;
  readonly predicate?: XPath;
}

export interface Path {
  readonly kind: 'path';
  readonly steps: readonly Step[];
  readonly at: Span;
}

/** A token such as `[%CurrentUser%]` is a string, quoted or not. */
export interface Literal extends Written {
  readonly kind: 'string' | 'number' | 'boolean' | 'empty';
}

export type Term = Path | Literal;

export type XPath =
  | { readonly kind: 'and' | 'or'; readonly operands: readonly XPath[] }
  | { readonly kind: 'not'; readonly operand: XPath }
  | { readonly kind: 'compare'; readonly operator: Comparison; readonly left: Term; readonly right: Term }
  | { readonly kind: 'text'; readonly test: TextTest; readonly subject: Term; readonly search: Term }
  /** A Boolean, or a path that must lead somewhere. */
  | { readonly kind: 'holds'; readonly term: Term };
