import { plural } from '../../common/text.js';
import { Problem } from '../problems.js';
import type { LocatedText } from '../source.js';
import { bindSteps, followSteps } from './bind-member.js';
import type { BoundExpression, ListOperation, ValueType, Variable } from './bound.js';
import type { BindContext } from './context.js';
import { isListOperation } from './list-names.js';
import type { Call, Expression } from './tree.js';
import {
  BOOLEAN,
  commonType,
  DECIMAL,
  describeType,
  entityOf,
  INTEGER,
  isNumeric,
  isOpen,
  typeOf,
  UNKNOWN,
} from './types.js';
import { read } from './variables.js';

/** Binds an expression that must fit a type, if one is given. */
type Bind = (
  context: BindContext,
  expression: Expression,
  wanted?: { type: ValueType; what: string },
) => BoundExpression;

export interface BoundListOperation {
  readonly list: BoundExpression;
  readonly operation: ListOperation;
  readonly type: ValueType;
}

const OTHER_NAMES = new Map([
  ['min', 'minimum'],
  ['max', 'maximum'],
  ['avg', 'average'],
]);
const AGGREGATES = ['sum', 'average', 'minimum', 'maximum'];

/** Whether the call is a list operation. `find` and `contains` are, if their first argument is or may be a list. */
export function worksOnList(context: BindContext, call: Call): boolean {
  const [first, second] = call.arguments;
  if (isListOperation(call)) return true;
  if (!/^(find|contains)$/i.test(call.name.text) || !first) return false;
  if (first.kind !== 'variable') return first.kind === 'call' && isListOperation(first);
  const start = context.variables.find(first.name.text);
  const { kind } = start ? followSteps(context, read(start), first.steps).value.type : UNKNOWN;
  return kind === 'list' || (kind === 'unknown' && second?.kind === 'binary' && second.operator !== '+');
}

class ListBinder {
  readonly name: string;
  readonly list: BoundExpression;
  /** The `Price` of `sum($Lines/Price)`. */
  readonly #steps: readonly LocatedText[] = [];
  readonly #itemType: ValueType;

  constructor(
    readonly context: BindContext,
    readonly call: Call,
    readonly bind: Bind,
  ) {
    const key = call.name.text.toLowerCase();
    this.name = OTHER_NAMES.get(key) ?? key;
    const first = this.#argument(0);
    if (first.kind === 'variable' && AGGREGATES.includes(this.name)) {
      ({ value: this.list, rest: this.#steps } = followSteps(context, context.read(first.name), first.steps));
    } else this.list = bind(context, first);
    this.#checkList(this.list, first);
    this.#itemType = typeOf('object', entityOf(this.list.type));
  }

  #refuse(message: string, at = this.call.at): Problem {
    return new Problem('invalid-expression', at, `${this.name} ${message}.`);
  }

  #checkList({ type }: BoundExpression, { at }: Expression): void {
    if (type.kind !== 'list' && !isOpen(type))
      throw this.#refuse(`needs a list, but this is ${describeType(type)}`, at);
  }

  #argument(index: number): Expression {
    const argument = this.call.arguments[index];
    if (!argument) throw this.#refuse(`needs ${plural(index + 1, 'argument')}`);
    return argument;
  }

  #atMost(count: number): void {
    const extra = this.call.arguments[count];
    if (extra) throw this.#refuse(`takes ${plural(count, 'argument')}`, extra.at);
  }

  #perItem<T>(work: (item: Variable) => T): T & { item: Variable } {
    const { context } = this;
    const { item: outer, before } = context;
    const item = context.variables.allocate('currentObject', this.#itemType);
    Object.assign(context, { item, before: undefined });
    try {
      return { ...context.variables.within(() => work(item)).result, item };
    } finally {
      Object.assign(context, { item: outer, before });
    }
  }

  #aggregate(name: 'sum' | 'average' | 'minimum' | 'maximum'): [ListOperation, ValueType] {
    const { context } = this;
    const byPath = this.#steps.length > 0 || (isOpen(this.list.type) && this.call.arguments.length === 1);
    this.#atMost(byPath ? 1 : 2);
    const operation = this.#perItem((item) => ({
      name,
      each: byPath ? bindSteps(context, read(item), this.#steps) : this.bind(context, this.#argument(1)),
    }));
    const { type } = operation.each;
    const ordersDates = type.kind === 'DateTime' && name.startsWith('m');
    if (!isNumeric(type) && !isOpen(type) && !ordersDates)
      throw this.#refuse(`needs numbers, but got ${describeType(type)}`);
    return [operation, name === 'average' ? DECIMAL : type];
  }

  #withOther(name: 'union' | 'intersect' | 'subtract' | 'equals' | 'contains'): [ListOperation, ValueType] {
    const { context, list } = this;
    const other = this.bind(context, this.#argument(1));
    const common = commonType(context.domain, name === 'contains' ? this.#itemType : list.type, other.type);
    if (!common) throw this.#refuse(`cannot combine ${describeType(list.type)} with ${describeType(other.type)}`);
    return [
      { name, other },
      name === 'union' ? common : name === 'equals' || name === 'contains' ? BOOLEAN : list.type,
    ];
  }

  #reduce(): [ListOperation, ValueType] {
    const { context, call, bind } = this;
    if (!call.fold) throw this.#refuse('needs its start and its type, as in: initial: 0, returns: Decimal');
    const wanted = { type: context.resolveType(call.fold.type, 'read'), what: 'The result of reduce' };
    const initial = bind(context, call.fold.initial, wanted);
    const operation = this.#perItem(() => {
      const accumulator = context.variables.show(context.variables.allocate('currentResult', wanted.type));
      return { name: 'reduce' as const, initial, accumulator, each: bind(context, this.#argument(1), wanted) };
    });
    return [operation, wanted.type];
  }

  #sort(): ListOperation {
    this.#argument(1);
    const key = (written: Expression): { each: BoundExpression; descending: boolean } => {
      const each = this.bind(this.context, written.kind === 'descending' ? written.operand : written);
      if ('entity' in each.type) throw this.#refuse(`cannot order by ${describeType(each.type)}`, written.at);
      return { each, descending: written.kind === 'descending' };
    };
    return this.#perItem(() => ({ name: 'sort' as const, keys: this.call.arguments.slice(1).map(key) }));
  }

  operation(): [ListOperation, ValueType] {
    const { context, name, list, bind } = this;
    if (name === 'sort') return [this.#sort(), list.type];
    this.#atMost(name === 'range' ? 3 : 2);
    switch (name) {
      case 'head':
      case 'tail':
      case 'count':
        this.#atMost(1);
        return [{ name }, name === 'head' ? this.#itemType : name === 'tail' ? list.type : INTEGER];
      case 'range': {
        const bounds = this.call.arguments
          .slice(1)
          .map((one) => bind(context, one, { type: INTEGER, what: 'A bound of range' }));
        return [{ name, offset: bounds[0], amount: bounds[1] }, list.type];
      }
      case 'find':
      case 'filter':
      case 'all':
      case 'any': {
        const wanted = { type: BOOLEAN, what: `The condition of ${name}` };
        const operation = this.#perItem(() => ({ name, each: bind(context, this.#argument(1), wanted) }));
        return [operation, name === 'find' ? this.#itemType : name === 'filter' ? list.type : BOOLEAN];
      }
      case 'sum':
      case 'average':
      case 'minimum':
      case 'maximum':
        return this.#aggregate(name);
      case 'reduce':
        return this.#reduce();
      default:
        return this.#withOther(name as 'union' | 'intersect' | 'subtract' | 'equals' | 'contains');
    }
  }
}

export function bindListOperation(context: BindContext, call: Call, bind: Bind): BoundListOperation {
  const binder = new ListBinder(context, call, bind);
  const [operation, type] = binder.operation();
  return { list: binder.list, operation, type };
}
