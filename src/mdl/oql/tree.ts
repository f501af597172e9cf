import type { Span, Written } from '../source.js';

// OQL as it was written.

/** The parts between slashes, each a list of the names between its dots. */
export type Path = readonly (readonly Written[])[];

export type Operator = 'and' | 'or' | 'not' | '=' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | ':' | '%';

export type Expression = { readonly at: Span } & (
  | { readonly kind: 'number' | 'string'; readonly text: string }
  | { readonly kind: 'boolean'; readonly value: boolean }
  | { readonly kind: 'null' }
  | { readonly kind: 'path'; readonly path: Path }
  | { readonly kind: 'operator'; readonly operator: Operator; readonly operands: readonly Expression[] }
  | { readonly kind: 'like'; readonly subject: Expression; readonly pattern: string }
  | { readonly kind: 'in'; readonly subject: Expression; readonly among: readonly Expression[] | Query }
  | { readonly kind: 'subquery' | 'exists'; readonly query: Query }
  | { readonly kind: 'cast'; readonly subject: Expression; readonly type: Written; readonly sizes: readonly number[] }
  | Call
  | Case
);

/** `count(*)` has no arguments. */
export interface Call {
  readonly kind: 'call';
  readonly at: Span;
  readonly name: string;
  readonly distinct: boolean;
  readonly args: readonly Expression[];
}

export interface Case {
  readonly kind: 'case';
  readonly at: Span;
  readonly branches: readonly { readonly when: Expression; readonly result: Expression }[];
  readonly otherwise?: Expression;
}

export type Column =
  | { readonly kind: 'all'; readonly at: Span; readonly of?: Path }
  | { readonly kind: 'value'; readonly value: Expression; readonly alias?: Written };

export type JoinKind = 'inner' | 'left' | 'right' | 'full';

/** The first source of a FROM, and any after a comma, is an inner join without a condition. */
export interface Join {
  readonly at: Span;
  readonly kind: JoinKind;
  readonly source: { readonly path: Path } | { readonly query: Query };
  readonly alias?: Written;
  readonly on?: Expression;
}

export interface Select {
  readonly kind: 'select';
  readonly at: Span;
  readonly distinct: boolean;
  readonly columns: readonly Column[];
  readonly from: readonly Join[];
  readonly where?: Expression;
  readonly groupBy: readonly Expression[];
  readonly having?: Expression;
}

export interface Query {
  readonly kind: 'query';
  readonly at: Span;
  /** `all` keeps duplicates when the part is added to those before it. */
  readonly parts: readonly { readonly body: Select | Query; readonly all: boolean }[];
  readonly orderBy: readonly { readonly value: Expression; readonly descending: boolean }[];
  readonly limit?: number;
  readonly offset?: number;
}
