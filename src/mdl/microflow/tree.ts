import type { WallClock } from '../../common/scalar.js';
import type { Arithmetic, Comparison, Literal, VariablePath, XPath } from '../model/xpath.js';
import type { QueueRetry } from '../queues/retry.js';
import type { LocatedText, Passage, Span } from '../source.js';

export const PRIMITIVES = ['String', 'Integer', 'Long', 'Decimal', 'Boolean', 'DateTime', 'Binary'] as const;
export type Primitive = (typeof PRIMITIVES)[number];

/** A type as written. Only the model can tell whether a `named` one is an entity or an enumeration. */
export type WrittenType =
  | { readonly kind: Primitive; readonly wallClock?: WallClock }
  | { readonly kind: 'named' | 'enumeration' | 'list'; readonly name: LocatedText }
  /** A type that only Java actions take, such as `stringtemplate(sql)`. */
  | { readonly kind: 'other'; readonly text: string };

/** `:` is another spelling of `div`. Mendix refuses `/` and `%`, which scripts use for `div` and `mod`. */
export type Operator = 'or' | 'and' | Comparison | Arithmetic | ':' | '/' | '%';

/** A function, or an operation on a list: only the types tell which `find` or `contains` is meant. */
export interface Call {
  readonly kind: 'call';
  readonly name: LocatedText;
  readonly arguments: readonly Expression[];
  /** The initial value of `reduce`, and its type. */
  readonly fold?: { readonly initial: Expression; readonly type: WrittenType };
  readonly at: Span;
}

/** Parentheses stay in the tree as `group`, so an expression is printed as its author grouped it. */
export type Expression =
  | Literal
  | VariablePath
  | Call
  | { readonly kind: 'token'; readonly text: string; readonly at: Span }
  /** `name` is an enumeration's value, or a member of the items in a list operation. */
  | { readonly kind: 'constant' | 'name'; readonly name: LocatedText; readonly at: Span }
  /** `descending` is a key of `sort`. */
  | { readonly kind: 'group' | 'negate' | 'descending'; readonly operand: Expression; readonly at: Span }
  | {
      readonly kind: 'binary';
      readonly operator: Operator;
      readonly left: Expression;
      readonly right: Expression;
      readonly at: Span;
    }
  | {
      readonly kind: 'if';
      readonly condition: Expression;
      readonly whenTrue: Expression;
      readonly whenFalse: Expression;
      readonly at: Span;
    };

/** A member's new value, or a call's argument. */
export interface Assignment {
  readonly name: LocatedText;
  readonly value: Expression;
}

/** A value under a name of another system, such as a header. */
export interface NamedValue {
  readonly name: string;
  readonly value: Expression;
}

/** A text in which `{1}`, `{2}` and so on are replaced by parameters. */
export interface Template {
  readonly text: Expression;
  readonly parameters: readonly { readonly number: number; readonly value: Expression }[];
}

/** `@caption 'Save'` has the value `'Save'`, and `@position(1, 2)` the value `(1, 2)`. Only `@excluded` matters to a run. */
export interface Annotation {
  readonly name: string;
  readonly value: string;
}

export type Commit = 'no' | 'with events' | 'without events';
export type MicroflowLogLevel = 'trace' | 'debug' | 'info' | 'warning' | 'error' | 'critical';
export type MessageType = 'Information' | 'Warning' | 'Error';
export type HttpMethod = 'get' | 'post' | 'put' | 'patch' | 'delete' | 'head' | 'options';
export type Callee = 'microflow' | 'nanoflow' | 'java action' | 'javascript action';
export type Block = readonly Activity[];

export type ErrorHandling<Body = Block> =
  | { readonly kind: 'rollback' | 'continue' }
  | { readonly kind: 'handler'; readonly rollback: boolean; readonly body: Body };

export interface Retrieve {
  readonly kind: 'retrieve';
  readonly result: LocatedText;
  readonly entity: LocatedText;
  readonly where?: XPath;
  /** A key is an attribute, or a path to one. */
  readonly sort: readonly { readonly path: readonly LocatedText[]; readonly descending: boolean }[];
  /** One object instead of a list, which mdl 0 spells `limit 1`. */
  readonly first: boolean;
  readonly limit?: Expression;
  readonly offset?: Expression;
}

export interface RestCall {
  readonly kind: 'rest';
  readonly result?: LocatedText;
  readonly method: HttpMethod;
  readonly url: Template;
  readonly headers: readonly NamedValue[];
  readonly auth?: { readonly user: Expression; readonly password: Expression };
  readonly body?:
    | { readonly kind: 'text'; readonly template: Template }
    | { readonly kind: 'binary'; readonly value: Expression }
    | { readonly kind: 'form'; readonly parts: readonly NamedValue[] }
    | {
        readonly kind: 'mapping';
        readonly mapping: LocatedText;
        readonly variable: LocatedText;
        readonly isXml?: boolean;
      };
  /** In seconds. */
  readonly timeout?: Expression;
  readonly returns:
    | { readonly kind: 'string' | 'response' | 'nothing' }
    /** Without an entity, the result is a list of the mapping's root objects. */
    | {
        readonly kind: 'mapping';
        readonly mapping: LocatedText;
        readonly parameter?: LocatedText;
        readonly entity?: LocatedText;
        readonly list: boolean;
        readonly commit?: Commit;
        readonly isXml?: boolean;
      }
    | { readonly kind: 'file'; readonly entity: LocatedText };
}

export type ActivityBody =
  | Retrieve
  | RestCall
  | {
      readonly kind: 'declare';
      readonly variable: LocatedText;
      readonly type: WrittenType;
      readonly value?: Expression;
    }
  /**
   * If the target has steps, this changes a member. If the value is a list operation or aggregate, it declares the
   * variable.
   */
  | { readonly kind: 'set'; readonly target: VariablePath; readonly value: Expression }
  | {
      readonly kind: 'create';
      readonly result?: LocatedText;
      readonly entity: LocatedText;
      readonly members: readonly Assignment[];
      readonly commit: Commit;
      readonly refresh: boolean;
    }
  | {
      readonly kind: 'change';
      readonly variable: LocatedText;
      readonly members: readonly Assignment[];
      readonly commit: Commit;
      readonly refresh: boolean;
    }
  | { readonly kind: 'commit'; readonly variable: LocatedText; readonly events: boolean; readonly refresh: boolean }
  | { readonly kind: 'delete' | 'rollback'; readonly variable: LocatedText; readonly refresh: boolean }
  /** A retrieve over an association. */
  | { readonly kind: 'follow'; readonly result: LocatedText; readonly path: VariablePath }
  | { readonly kind: 'clear'; readonly list: LocatedText }
  | { readonly kind: 'create-list'; readonly result: LocatedText; readonly entity: LocatedText }
  /** With steps, `list` is a reference set. */
  | { readonly kind: 'add' | 'remove'; readonly value: Expression; readonly list: VariablePath }
  | {
      readonly kind: 'if';
      readonly branches: readonly { readonly condition: Expression; readonly body: Block }[];
      readonly otherwise?: Block;
    }
  | {
      readonly kind: 'case';
      readonly subject: Expression;
      /** `(empty)` is a value without text. */
      readonly branches: readonly { readonly values: readonly LocatedText[]; readonly body: Block }[];
      readonly otherwise?: Block;
    }
  | {
      readonly kind: 'split';
      readonly variable: LocatedText;
      readonly branches: readonly { readonly entity: LocatedText; readonly body: Block }[];
      readonly otherwise?: Block;
    }
  /** Without a `variable`, it casts the object of the enclosing split. */
  | { readonly kind: 'cast'; readonly result: LocatedText; readonly variable?: LocatedText }
  | { readonly kind: 'loop'; readonly item: LocatedText; readonly list: VariablePath; readonly body: Block }
  | { readonly kind: 'while'; readonly condition: Expression; readonly body: Block }
  /** A `note` is the annotations and comments at the end of a block, which belong to no activity. */
  | { readonly kind: 'break' | 'continue' | 'raise' | 'close-page' | 'show-home-page' | 'note' }
  /** `join` continues at the `merge` with the same label. */
  | { readonly kind: 'merge' | 'join'; readonly label: LocatedText }
  | { readonly kind: 'return'; readonly value?: Expression }
  | { readonly kind: 'throw'; readonly value: Expression }
  | {
      readonly kind: 'call';
      readonly result?: LocatedText;
      readonly callee: Callee;
      readonly name: LocatedText;
      readonly arguments: readonly Assignment[];
      readonly queue?: LocatedText;
      readonly retry?: QueueRetry;
    }
  | { readonly kind: 'log'; readonly level: MicroflowLogLevel; readonly node?: Expression; readonly message: Template }
  | {
      readonly kind: 'show-page';
      readonly page: LocatedText;
      readonly arguments: readonly Assignment[];
      readonly object?: LocatedText;
      readonly settings: readonly Assignment[];
    }
  | {
      readonly kind: 'show-message';
      readonly message: Template;
      readonly type: MessageType;
      readonly blocking: boolean;
    }
  | { readonly kind: 'validation'; readonly target: VariablePath; readonly message: Template }
  | { readonly kind: 'download'; readonly variable: LocatedText; readonly inBrowser: boolean }
  | {
      readonly kind: 'meter';
      readonly operation: 'increase counter' | 'set gauge';
      readonly name: Expression;
      readonly value: Expression;
      readonly tags: readonly NamedValue[];
    }
  /** An activity that is stored as written. `what` holds the first words of `passage`. */
  | { readonly kind: 'other'; readonly result?: LocatedText; readonly what: string; readonly passage: Passage };

export type Activity = ActivityBody & {
  readonly at: Span;
  readonly annotations: readonly Annotation[];
  /** The lines of the comments before it, in it and beside it. */
  readonly comments?: readonly string[];
  readonly onError?: ErrorHandling;
};

export type ActivityOf<Kind extends Activity['kind']> = Activity & { readonly kind: Kind };

export interface Parameter {
  readonly name: LocatedText;
  readonly type: WrittenType;
  readonly annotations: readonly Annotation[];
}

interface MicroflowBase {
  readonly name: LocatedText;
  readonly documentation?: string;
  readonly folder?: string;
  readonly parameters: readonly Parameter[];
  readonly returns?: WrittenType;
  /** From `returns T as $Name`, which declares nothing. */
  readonly resultName?: string;
  readonly applyEntityAccess: boolean;
  readonly excluded: boolean;
  /** Clauses that only concern Studio Pro, such as `exposed as …`, as written. */
  readonly options?: string;
  readonly body: Block;
}

export interface MicroflowDefinition extends MicroflowBase {
  readonly kind: 'microflow';
}

export interface NanoflowDefinition extends MicroflowBase {
  readonly kind: 'nanoflow';
}

export type AnyMicroflowDefinition = MicroflowDefinition | NanoflowDefinition;

/** The blocks directly inside an activity, its error handler last. */
function blocksOf(activity: Activity): Block[] {
  const blocks: (Block | undefined)[] = [];
  if ('branches' in activity) blocks.push(...activity.branches.map(({ body }) => body), activity.otherwise);
  else if (activity.kind === 'loop' || activity.kind === 'while') blocks.push(activity.body);
  if (activity.onError?.kind === 'handler') blocks.push(activity.onError.body);
  return blocks.filter((block) => block !== undefined);
}

/** Lists every activity at any depth, in text order, without the notes. */
export function activitiesOf(block: Block): Activity[] {
  return block.flatMap((activity) =>
    activity.kind === 'note' ? [] : [activity, ...blocksOf(activity).flatMap(activitiesOf)],
  );
}
