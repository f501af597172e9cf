import type { ScalarType } from '../../common/scalar.js';
import type { ExportMapping, ImportMapping } from '../mappings/bound.js';
import type { BoundXPath } from '../model/condition.js';
import type { AttributeMember, Link, Member } from '../model/domain.js';
import type { Element, Entity } from '../model/elements.js';
import type { ModelReference } from '../model/references.js';
import type { Moment } from '../model/time-tokens.js';
import type { Arithmetic, Comparison } from '../model/xpath.js';
import type { Problem } from '../problems.js';
import type { Span } from '../source.js';
import type { Activity, Callee, Commit, ErrorHandling, HttpMethod, MessageType, MicroflowLogLevel } from './tree.js';
import type { ValueType } from './value-type.js';

export type { ValueType };

/** A call keeps its variables in an array, each at its `slot`. All start empty. */
export interface Variable {
  readonly name: string;
  readonly slot: number;
  readonly type: ValueType;
}

export type ExpressionBody =
  /** Numbers are digits, and an enumeration's value is its name. */
  | { readonly kind: 'literal'; readonly value: string | boolean | null }
  | { readonly kind: 'variable'; readonly name: string; readonly slot: number }
  | { readonly kind: 'constant'; readonly constant: Element<'constant'> }
  | { readonly kind: 'moment'; readonly moment: Moment; readonly isUtc: boolean; readonly token: string }
  | { readonly kind: 'current-user' }
  | { readonly kind: 'attribute'; readonly object: BoundExpression; readonly member: AttributeMember }
  /** With `only`, the path names a specialization, and objects of other types are left out. */
  | { readonly kind: 'follow'; readonly object: BoundExpression; readonly link: Link; readonly only?: Entity }
  | { readonly kind: 'not' | 'negate'; readonly operand: BoundExpression }
  | {
      readonly kind: 'binary';
      /** `join` is `+` on text. */
      readonly operator: 'and' | 'or' | 'join' | Comparison | Arithmetic;
      readonly left: BoundExpression;
      readonly right: BoundExpression;
    }
  | {
      readonly kind: 'if';
      readonly condition: BoundExpression;
      readonly whenTrue: BoundExpression;
      readonly whenFalse: BoundExpression;
    }
  | {
      readonly kind: 'function';
      readonly name: string;
      readonly arguments: readonly BoundExpression[];
      /** It was called by the name that ends in UTC. */
      readonly isUtc?: boolean;
    }
  | {
      readonly kind: 'template';
      readonly text: BoundExpression;
      readonly parameters: ReadonlyMap<number, BoundExpression>;
    }
  /** Fails with this reason when it is evaluated. */
  | { readonly kind: 'unsupported'; readonly reason: string };

/** An expression with its names resolved. It has no side effects, so it can be evaluated again. */
export type BoundExpression = ExpressionBody & { readonly type: ValueType };

/**
 * A member's new value. An association that both ends own can be set from either. A set is replaced by an object or a
 * list.
 */
export interface MemberChange {
  readonly member: Member;
  readonly reversed: boolean;
  readonly value: BoundExpression;
}

export interface BoundRetrieve {
  readonly kind: 'retrieve';
  readonly result: Variable;
  readonly entity: Entity;
  readonly where?: BoundXPath;
  /** The values of the `argument` operands in `where`. An object is passed as its id. */
  readonly arguments: readonly { readonly value: BoundExpression; readonly storedAs: ScalarType }[];
  /** Each link leads to one object at most. */
  readonly sort: readonly {
    readonly links: readonly Link[];
    readonly member: AttributeMember;
    readonly descending: boolean;
  }[];
  readonly first: boolean;
  readonly limit?: BoundExpression;
  readonly offset?: BoundExpression;
}

/** Each operation gives a new list or value. `each` and the sort keys are evaluated per object, which is in `item`. */
export type ListOperation =
  | { readonly name: 'head' | 'tail' | 'count' }
  | { readonly name: 'union' | 'intersect' | 'subtract' | 'equals' | 'contains'; readonly other: BoundExpression }
  | { readonly name: 'range'; readonly offset?: BoundExpression; readonly amount?: BoundExpression }
  | {
      readonly name: 'find' | 'filter' | 'all' | 'any' | 'sum' | 'average' | 'minimum' | 'maximum';
      readonly item: Variable;
      readonly each: BoundExpression;
    }
  | {
      readonly name: 'reduce';
      readonly item: Variable;
      readonly each: BoundExpression;
      readonly initial: BoundExpression;
      readonly accumulator: Variable;
    }
  | {
      readonly name: 'sort';
      readonly item: Variable;
      readonly keys: readonly { readonly each: BoundExpression; readonly descending: boolean }[];
    };

/** One use of an import mapping. */
export interface BoundImport {
  readonly mapping: ImportMapping;
  readonly parameter?: BoundExpression;
  readonly commit: Commit;
  /** `first` imports only one of the root objects, and `object` refuses a second. */
  readonly gives: 'list' | 'first' | 'object';
  readonly limit?: BoundExpression;
  readonly offset?: BoundExpression;
}

export interface BoundRestCall {
  readonly kind: 'rest';
  readonly result?: Variable;
  readonly method: HttpMethod;
  readonly url: BoundExpression;
  readonly headers: readonly { readonly name: string; readonly value: BoundExpression }[];
  /** A client's operation lists optional headers too. */
  readonly omitsEmptyHeaders?: boolean;
  readonly auth?: { readonly user: BoundExpression; readonly password: BoundExpression };
  readonly body?: BoundExpression;
  /** The fields of a multipart form, in place of a body. */
  readonly form?: readonly BoundArgument[];
  readonly timeout?: BoundExpression;
  /** In place of a body: what a mapping exports, or else a file document or a Binary. */
  readonly content?: { readonly mapping?: ExportMapping; readonly value: BoundExpression };
  /** A `response` is a System.HttpResponse. A `file` is a new document of that entity. */
  readonly returns: 'string' | 'response' | 'status' | 'nothing' | BoundImport | { readonly file: Entity };
}

export interface BoundEmail
  extends Partial<Record<'from' | 'to' | 'cc' | 'bcc' | 'replyTo' | 'subject' | 'text' | 'html', BoundExpression>> {
  readonly kind: 'email';
  readonly headers: readonly BoundArgument[];
  /** A file document, or a list of them. */
  readonly attachment?: BoundExpression;
}

export interface BoundArgument {
  readonly name: string;
  readonly value: BoundExpression;
}

/** An `instance` is a System.Workflow, and a `task` a System.WorkflowUserTask. */
export type WorkflowAction =
  /** The result is the new instance. */
  | { readonly name: 'start'; readonly workflow: Element<'workflow'>; readonly context: BoundExpression }
  | { readonly name: 'set-outcome'; readonly task: BoundExpression; readonly outcome: string }
  | { readonly name: 'open-task'; readonly task: BoundExpression }
  /** The result of `get-records` is a list of System.WorkflowActivityRecord. */
  | {
      readonly name: 'open' | 'pause' | 'unpause' | 'retry' | 'continue' | 'restart' | 'get-records';
      readonly instance: BoundExpression;
    }
  | { readonly name: 'abort'; readonly instance: BoundExpression; readonly reason?: BoundExpression }
  /** `target` is a notification's name, in any case. The result says whether the instance was waiting for it. */
  | { readonly name: 'notify'; readonly instance: BoundExpression; readonly target?: string }
  /** The result is the context object. */
  | { readonly name: 'get-context'; readonly instance: BoundExpression; readonly workflow: Element<'workflow'> }
  /** The result is the list of the object's instances. */
  | { readonly name: 'get-instances'; readonly context: BoundExpression }
  /** `definition` is a System.WorkflowDefinition. With neither it nor `workflow`, all workflows are meant. */
  | {
      readonly name: 'lock' | 'unlock';
      readonly definition?: BoundExpression;
      readonly workflow?: Element<'workflow'>;
      /** Whether the running instances are paused, or unpaused, too. */
      readonly withInstances: boolean;
    };

export type BoundSteps = readonly BoundStep[];

export type StepBody =
  | BoundEmail
  | BoundRetrieve
  | BoundRestCall
  /** The source is a String, a file document or an HTTP message. */
  | {
      readonly kind: 'import';
      readonly result?: Variable;
      readonly source: BoundExpression;
      readonly import: BoundImport;
    }
  /** The JSON also goes into `file`. */
  | {
      readonly kind: 'export';
      readonly result?: Variable;
      readonly mapping: ExportMapping;
      readonly value: BoundExpression;
      readonly file?: BoundExpression;
    }
  /** `declare`, `cast` and a retrieve over an association are also bound to this. */
  | { readonly kind: 'assign'; readonly result: Variable; readonly value: BoundExpression }
  | { readonly kind: 'create-list'; readonly result: Variable }
  | {
      readonly kind: 'create';
      readonly result?: Variable;
      readonly entity: Entity;
      readonly changes: readonly MemberChange[];
      readonly commit: Commit;
    }
  | {
      readonly kind: 'change';
      readonly object: BoundExpression;
      readonly changes: readonly MemberChange[];
      readonly commit: Commit;
    }
  /** `objects` and `value` are an object or a list. */
  | { readonly kind: 'commit'; readonly objects: BoundExpression; readonly events: boolean }
  | { readonly kind: 'delete' | 'rollback'; readonly objects: BoundExpression }
  | { readonly kind: 'add' | 'remove'; readonly value: BoundExpression; readonly list: Variable }
  | {
      readonly kind: 'list';
      readonly result: Variable;
      readonly list: BoundExpression;
      readonly operation: ListOperation;
    }
  /** A `case` is also bound to this. */
  | {
      readonly kind: 'if';
      readonly branches: readonly { readonly condition: BoundExpression; readonly body: BoundSteps }[];
      readonly otherwise: BoundSteps;
    }
  /** Takes the branch of the object's nearest type, or `otherwise` if the object is empty or no branch fits. */
  | {
      readonly kind: 'split';
      readonly object: BoundExpression;
      readonly branches: readonly { readonly entity: Entity; readonly body: BoundSteps }[];
      readonly otherwise: BoundSteps;
    }
  /** `index` is `$currentIndex`, if the loop uses it. */
  | {
      readonly kind: 'loop';
      readonly item: Variable;
      readonly list: BoundExpression;
      readonly body: BoundSteps;
      readonly index?: Variable;
    }
  | {
      readonly kind: 'while';
      readonly condition: BoundExpression;
      readonly body: BoundSteps;
      readonly index?: Variable;
    }
  /** `raise` rethrows the error that is being handled. */
  | { readonly kind: 'break' | 'continue' | 'raise' }
  /** A join's merge is in the join's own block or in an enclosing one. */
  | { readonly kind: 'merge' | 'join'; readonly label: string }
  | { readonly kind: 'return'; readonly value?: BoundExpression }
  | { readonly kind: 'throw'; readonly message: BoundExpression }
  /** Where the callee is in the model, there is one argument for each of its parameters, in their order. */
  | {
      readonly kind: 'call';
      readonly result?: Variable;
      readonly callee: Callee;
      readonly name: string;
      readonly arguments: readonly BoundArgument[];
    }
  | {
      readonly kind: 'log';
      readonly level: MicroflowLogLevel;
      readonly node: BoundExpression;
      readonly message: BoundExpression;
    }
  | { readonly kind: 'show-message'; readonly type: MessageType; readonly message: BoundExpression }
  | {
      readonly kind: 'validation';
      readonly object: BoundExpression;
      readonly member?: Member;
      readonly message: BoundExpression;
    }
  /** Actions that only a browser can perform. */
  | {
      readonly kind: 'client';
      readonly action: 'show page' | 'close page' | 'show home page' | 'download file';
      readonly page?: string;
      readonly arguments: readonly BoundArgument[];
    }
  | { readonly kind: 'workflow'; readonly result?: Variable; readonly action: WorkflowAction }
  | { readonly kind: 'unsupported'; readonly what: string };

/** An activity with its names resolved. */
export type BoundStep = StepBody & {
  readonly activity: Activity;
  readonly onError?: ErrorHandling<BoundSteps>;
};

export type StepOf<Kind extends BoundStep['kind']> = BoundStep & { readonly kind: Kind };

/** A microflow or nanoflow, checked against a model. It can be run if it has no errors. */
export interface BoundMicroflow {
  readonly name: string;
  readonly at: Span;
  /** The parameters take the first slots. */
  readonly parameters: readonly Variable[];
  readonly returns?: ValueType;
  readonly slots: number;
  /** Set if the flow reads `$latestError`, a System.Error. */
  readonly latestError?: Variable;
  /** Set if the flow reads `$latestHttpResponse`, a System.HttpResponse. */
  readonly latestHttpResponse?: Variable;
  readonly body: BoundSteps;
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  readonly references: readonly ModelReference[];
}
