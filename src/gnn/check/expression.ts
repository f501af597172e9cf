import { GNN_LIMITS } from '../limits.js';
import { sameShape, type Tensor, withoutOnes } from '../tensor.js';

/** A value that was calculated. */
export interface Evaluated extends Tensor {
  /** True if it comes from constructors alone, and so has the declared axis order and not that of a literal. */
  readonly isConstructed?: boolean;
}

/** What an expression can refer to. */
export interface ExpressionContext {
  lookUp(name: string): Evaluated | undefined;
  /** Without sizes, a constructor takes those of the declaration. */
  construct(filling: string, sizes: readonly number[]): Tensor | undefined;
  /** Counts elements against the limit, before they are allocated. */
  reserve(elements: number): void;
}

const CONSTRUCTORS = new Map(
  Object.entries({ identity: 'eye', eye: 'eye', uniform: 'uniform', zeros: 'zeros', ones: 'ones' }),
);
const FUNCTIONS = new Map(Object.entries({ ln: Math.log, log: Math.log, exp: Math.exp, array: Number }));
const OPERATIONS = {
  '+': (a: number, b: number) => a + b,
  '-': (a: number, b: number) => a - b,
  '*': (a: number, b: number) => a * b,
  '/': (a: number, b: number) => a / b,
};
const CLOSERS = new Map(Object.entries({ '(': ')', '[': ']', '{': '}' }));
const TOKEN = /\s*(?:(?:np|jnp|numpy)\.)?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[\p{L}_][\p{L}\p{N}_]*|\S|$)/uy;

class NotAnExpression extends Error {}

const scalar = (value: number): Evaluated => ({ shape: [], data: Float64Array.of(value) });
const isScalar = ({ data }: Tensor): boolean => data.length === 1;

function fail(): never {
  throw new NotAnExpression();
}

class ExpressionReader {
  #at = 0;
  #token = '';
  #depth = 0;

  constructor(
    readonly text: string,
    readonly context: ExpressionContext,
  ) {
    this.#next();
  }

  read(): Evaluated {
    const value = this.#sum();
    return this.#token === '' && value.data.every(Number.isFinite) ? value : fail();
  }

  #next(): string {
    const taken = this.#token;
    TOKEN.lastIndex = this.#at;
    this.#token = TOKEN.exec(this.text)?.[1]?.replace('−', '-') ?? '';
    this.#at = TOKEN.lastIndex;
    return taken;
  }

  #sum(): Evaluated {
    let value = this.#product();
    while (this.#token === '+' || this.#token === '-')
      value = this.#combine(value, this.#next() as '+' | '-', this.#product());
    return value;
  }

  #product(): Evaluated {
    let value = this.#operand();
    while (this.#token === '*' || this.#token === '/')
      value = this.#combine(value, this.#next() as '*' | '/', this.#operand());
    return value;
  }

  /** Two tensors may be added. Their product is refused, because it could be by element or a matrix product. */
  #combine(a: Evaluated, operator: keyof typeof OPERATIONS, b: Evaluated): Evaluated {
    const tensors = [a, b].filter((operand) => !isScalar(operand));
    const isSum = '+-'.includes(operator) && sameShape(withoutOnes(a.shape), withoutOnes(b.shape));
    if (tensors.length === 2 && !isSum) fail();
    const { shape, data } = tensors[0] ?? scalar(0);
    this.context.reserve(data.length);
    const element = (operand: Tensor, at: number): number => operand.data[at % operand.data.length] as number;
    return {
      shape,
      data: data.map((_, at) => OPERATIONS[operator](element(a, at), element(b, at))),
      isConstructed: tensors.length > 0 && tensors.every(({ isConstructed }) => isConstructed),
    };
  }

  #operand(): Evaluated {
    if (++this.#depth > GNN_LIMITS.axes) fail();
    const value = this.#valueOf(this.#next());
    this.#depth--;
    return value;
  }

  #valueOf(token: string): Evaluated {
    if (token === '-') return this.#combine(scalar(0), '-', this.#operand());
    if (/^\.?\d/.test(token)) return scalar(Number(token));
    if (CLOSERS.has(token)) return this.#stack(this.#items(token));
    if (this.#token === '(') return this.#call(token, this.#items(this.#next()));
    return this.context.lookUp(token) ?? this.#call(token, []);
  }

  #items(opener: string): Evaluated[] {
    const closer = CLOSERS.get(opener);
    const items: Evaluated[] = [];
    while (this.#token !== closer) {
      items.push(this.#sum());
      if (this.#token !== closer && this.#next() !== ',') fail();
    }
    this.#next();
    return items;
  }

  /** Brackets around one item only group it. */
  #stack(items: readonly Evaluated[]): Evaluated {
    const [first = fail()] = items;
    if (items.length === 1) return first;
    if (!items.every(({ shape }) => sameShape(shape, first.shape))) fail();
    this.context.reserve(items.length * first.data.length);
    const data = new Float64Array(items.length * first.data.length);
    for (const [index, item] of items.entries()) data.set(item.data, index * first.data.length);
    return { shape: [items.length, ...first.shape], data };
  }

  #call(name: string, items: readonly Evaluated[]): Evaluated {
    const apply = FUNCTIONS.get(name);
    if (apply) {
      const argument = items.length === 1 ? (items[0] as Evaluated) : fail();
      this.context.reserve(argument.data.length);
      return { ...argument, data: argument.data.map((value) => apply(value)) };
    }
    const filling = CONSTRUCTORS.get(name) ?? fail();
    const sizes = items.flatMap(({ data }) => (data.length > GNN_LIMITS.axes ? fail() : [...data]));
    if (sizes.length > GNN_LIMITS.axes || !sizes.every((size) => Number.isInteger(size) && size > 0)) fail();
    return { ...(this.context.construct(filling, sizes) ?? fail()), isConstructed: true };
  }
}

/** Calculates a value such as `identity(n,n,2)` or `0.1*eye(2)`. Returns undefined for any other text. */
export function evaluate(text: string, context: ExpressionContext): Evaluated | undefined {
  try {
    return new ExpressionReader(text, context).read();
  } catch (error) {
    if (error instanceof NotAnExpression) return undefined;
    throw error;
  }
}
