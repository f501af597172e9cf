import { sameName } from '../../common/text.js';
import type { LocatedText, Span } from '../source.js';

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';
export const TEXT_TESTS = ['contains', 'starts-with', 'ends-with'] as const;
export type TextTest = (typeof TEXT_TESTS)[number];

/** An association, an entity or an attribute; only the model can tell which. */
export interface XPathStep {
  readonly name: LocatedText;
  readonly reversed: boolean;
  readonly predicate?: XPath;
}

export interface XPathPath {
  readonly kind: 'path';
  readonly steps: readonly XPathStep[];
  readonly at: Span;
}

/** A token such as `[%CurrentUser%]` is a string, quoted or not. */
export interface Literal extends LocatedText {
  readonly kind: 'string' | 'number' | 'boolean' | 'empty';
}

/** `$Order/Lib.Order_Customer/Name`. A variable's name is kept without its `$`, which is where `at` points. */
export interface VariablePath {
  readonly kind: 'variable';
  readonly name: LocatedText;
  readonly steps: readonly LocatedText[];
  readonly at: Span;
}

export type Arithmetic = '+' | '-' | '*' | 'div' | 'mod';

/** The functions that the database can apply to a member, with what each takes from it. */
export const MEMBER_FUNCTIONS = {
  length: 'length',
  'string-length': 'length',
  'year-from-dateTime': 'year',
  'quarter-from-dateTime': 'quarter',
  'month-from-dateTime': 'month',
  'week-from-dateTime': 'week',
  'day-from-dateTime': 'day',
  'day-of-year-from-dateTime': 'dayofyear',
  'weekday-from-dateTime': 'weekday',
  'hours-from-dateTime': 'hour',
  'minutes-from-dateTime': 'minute',
  'seconds-from-dateTime': 'second',
} as const;

type MemberFunction = keyof typeof MEMBER_FUNCTIONS;

export const memberFunction = (name: string): MemberFunction | undefined =>
  (Object.keys(MEMBER_FUNCTIONS) as MemberFunction[]).find((known) => sameName(known, name));

export type XPathTerm =
  | XPathPath
  | Literal
  | VariablePath
  | { readonly kind: 'constant'; readonly name: LocatedText; readonly at: Span }
  | {
      readonly kind: 'function';
      readonly name: LocatedText;
      readonly arguments: readonly XPathTerm[];
      readonly at: Span;
    }
  | {
      readonly kind: 'arithmetic';
      readonly operator: Arithmetic;
      readonly left: XPathTerm;
      readonly right: XPathTerm;
      readonly at: Span;
    };

export type XPath =
  | { readonly kind: 'and' | 'or'; readonly operands: readonly XPath[] }
  | { readonly kind: 'not'; readonly operand: XPath }
  | { readonly kind: 'compare'; readonly operator: Comparison; readonly left: XPathTerm; readonly right: XPathTerm }
  | { readonly kind: 'text'; readonly test: TextTest; readonly subject: XPathTerm; readonly search: XPathTerm }
  /** True if the term is a true Boolean, or a path that reaches a record. */
  | { readonly kind: 'holds'; readonly term: XPathTerm };

/** The conditions that `and`, `or` and `not` connect. */
export function simpleParts(xpath: XPath): XPath[] {
  if ('operands' in xpath) return xpath.operands.flatMap(simpleParts);
  return xpath.kind === 'not' ? simpleParts(xpath.operand) : [xpath];
}
