import { overLimit } from '../../common/limits.js';
import { GNN_LIMITS } from '../limits.js';
import { Random } from '../random.js';
import { byName, edgesOf, type GnnAssignment, type GnnModel, type GnnVariable } from '../syntax/tree.js';
import { normalized, product, type Tensor, unravel } from '../tensor.js';
import { type Evaluated, evaluate } from './expression.js';

export const FILLINGS = ['uniform', 'zeros', 'ones', 'eye', 'random'];

export const isTransitionName = (name: string): boolean => /^(?:dirichlet_|p)?B(?:$|[_\d])/.test(name);

export const scalarOf = (assignment: Pick<GnnAssignment, 'tensor'> | undefined): number | undefined =>
  assignment?.tensor?.data.length === 1 ? assignment.tensor.data[0] : undefined;

function filledTensor(filling: string, shape: readonly number[]): Tensor {
  const data = new Float64Array(product(shape));
  if (filling === 'zeros') return { shape, data };
  if (filling === 'ones') return { shape, data: data.fill(1) };
  if (filling === 'uniform') return normalized({ shape, data });
  if (filling === 'eye') {
    const isOnDiagonal = ([row, column]: number[]): boolean => row === column;
    return { shape, data: data.map((_, at) => Number(isOnDiagonal(unravel(at, shape)))) };
  }
  const random = new Random(0);
  return normalized({ shape, data: data.map(() => random.uniform()) });
}

/** Looks up the names of one model. */
export class GnnScope {
  readonly variables: ReadonlyMap<string, GnnVariable>;
  readonly values: ReadonlyMap<string, GnnAssignment>;
  readonly settings: ReadonlyMap<string, GnnAssignment>;
  readonly terms: ReadonlyMap<string, GnnAssignment>;
  /** The values that an expression has referred to. */
  readonly referenced = new Set<string>();
  /** For each name, its neighbours, and whether a connection leads from it to them. */
  readonly #neighbours = new Map<string, Map<string, boolean>>();
  /** The tensors that have been calculated so far. Only those that a run needs are. */
  readonly evaluated = new Map<string, Evaluated | undefined>();
  #evaluating = 0;
  #filled = 0;

  constructor(readonly model: GnnModel) {
    this.variables = new Map(model.variables.toReversed().map((variable) => [variable.name, variable]));
    this.values = byName(model.parameters);
    this.settings = byName(model.modelParameters);
    this.terms = byName(model.ontology);
    for (const { source, target, kind } of edgesOf(model)) {
      this.#join(source, target, true);
      this.#join(target, source, kind === 'undirected' || kind === 'bidirectional');
    }
  }

  #join(name: string, other: string, leads: boolean): void {
    const neighbours = this.#neighbours.get(name) ?? new Map<string, boolean>();
    this.#neighbours.set(name, neighbours.set(other, neighbours.get(other) || leads));
  }

  /** The names that a connection of any kind joins to this one. */
  neighboursOf(name: string): string[] {
    return [...(this.#neighbours.get(name)?.keys() ?? [])];
  }

  /** Whether a connection leads from `source` to `target`, or joins them without a direction. */
  leadsTo(source: string, target: string): boolean {
    return this.#neighbours.get(source)?.get(target) ?? false;
  }

  /** Declared names, then those that only have a value. */
  get names(): string[] {
    return [...new Set([...this.model.variables.map(({ name }) => name), ...this.values.keys()])];
  }

  has(name: string): boolean {
    return this.variables.has(name) || this.values.has(name);
  }

  lineOf(name: string): number | undefined {
    return (this.values.get(name) ?? this.variables.get(name) ?? this.settings.get(name))?.line;
  }

  /** Undefined when the name is not declared, or one of its symbols is unbound. */
  declaredShape(name: string): number[] | undefined {
    const sizes = this.variables.get(name)?.dimensions.map((size) => this.#sizeOf(size, 0));
    return sizes?.every((size) => size !== undefined) ? sizes : undefined;
  }

  #sizeOf(dimension: number | string, depth: number): number | undefined {
    if (typeof dimension === 'number') return dimension;
    const symbol = dimension.replace(/^len\((.*)\)$/, '$1');
    const bound = scalarOf(this.settings.get(symbol) ?? this.values.get(symbol));
    if (bound !== undefined) return Number.isInteger(bound) && bound > 0 ? bound : undefined;
    const variable =
      this.variables.get(symbol) ?? this.variables.get(symbol === 'pi' ? 'π' : symbol.replace('π', 'pi'));
    const [first] = variable?.dimensions ?? [];
    // A scalar such as `T[1]` stands for a number that the file does not give. The depth limit stops cycles.
    return first === undefined || first === 1 || depth > GNN_LIMITS.axes ? undefined : this.#sizeOf(first, depth + 1);
  }

  /** The literal, the value of an expression, or else what the declaration's `default=` makes. */
  tensor(name: string): Evaluated | undefined {
    const value = this.values.get(name);
    if (value?.tensor || value?.fault) return value.tensor;
    // The depth limit stops values that refer to each other.
    if (!this.evaluated.has(name) && this.#evaluating < GNN_LIMITS.axes) {
      this.#evaluating++;
      try {
        this.evaluated.set(name, value ? this.#evaluate(value) : this.#default(name));
      } finally {
        this.#evaluating--;
      }
    }
    return this.evaluated.get(name);
  }

  /** The numbers of a key in ModelParameters, or else of a value. */
  numbers(name: string): Float64Array | undefined {
    return (this.settings.has(name) ? this.settings.get(name)?.tensor : this.tensor(name))?.data;
  }

  #default(name: string): Evaluated | undefined {
    const filling = this.variables.get(name)?.default ?? '';
    const tensor = FILLINGS.includes(filling) ? this.#construct(name, filling, []) : undefined;
    return tensor && { ...tensor, isConstructed: true };
  }

  #evaluate({ name, text }: GnnAssignment): Evaluated | undefined {
    return evaluate(text, {
      lookUp: (other) => {
        this.referenced.add(other);
        return this.values.has(other) ? this.tensor(other) : this.settings.get(other)?.tensor;
      },
      construct: (filling, sizes) => this.#construct(name, filling, sizes),
      reserve: (elements) => this.#reserve(elements),
    });
  }

  #construct(name: string, filling: string, sizes: readonly number[]): Tensor | undefined {
    const shape = sizes.length > 0 ? sizes : this.declaredShape(name);
    if (!shape || product(shape) === 0) return undefined;
    const [first = 1, second, third] = shape;
    if (filling === 'eye' && sizes.length === 1) return this.fill(filling, [first, first]);
    const isActionFirst = isTransitionName(name) && shape.length === 3 && first !== second && second === third;
    return this.fill(filling, isActionFirst ? [...shape.slice(1), first] : shape);
  }

  #reserve(elements: number): void {
    this.#filled += elements;
    if (this.#filled > GNN_LIMITS.filledElements)
      throw overLimit('The tensors without a literal have too many elements', GNN_LIMITS.filledElements);
  }

  fill(filling: string, shape: readonly number[]): Tensor {
    this.#reserve(product(shape));
    return filledTensor(filling, shape);
  }
}
