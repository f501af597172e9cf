import { overLimit } from '../../common/limits.js';
import { GNN_LIMITS } from '../limits.js';
import { Random } from '../random.js';
import { byName, type GnnAssignment, type GnnModel, type GnnVariable } from '../syntax/tree.js';
import { normalized, product, type Tensor, unravel } from '../tensor.js';

export const FILLINGS = ['uniform', 'zeros', 'ones', 'eye', 'random'];

export const scalarOf = (assignment: GnnAssignment | undefined): number | undefined =>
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
  #filled = 0;

  constructor(readonly model: GnnModel) {
    this.variables = new Map(model.variables.toReversed().map((variable) => [variable.name, variable]));
    this.values = byName(model.parameters);
    this.settings = byName(model.modelParameters);
    this.terms = byName(model.ontology);
  }

  /** Declared names, then those that only have a value. */
  get names(): string[] {
    return [...new Set([...this.model.variables.map(({ name }) => name), ...this.values.keys()])];
  }

  has(name: string): boolean {
    return this.variables.has(name) || this.values.has(name);
  }

  lineOf(name: string): number | undefined {
    return (this.values.get(name) ?? this.variables.get(name))?.line;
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

  /** The literal, or else what the declaration's `default=` makes. */
  tensor(name: string): Tensor | undefined {
    if (this.values.has(name)) return this.values.get(name)?.tensor;
    const filling = this.variables.get(name)?.default ?? '';
    const shape = this.declaredShape(name);
    return shape && product(shape) > 0 && FILLINGS.includes(filling) ? this.fill(filling, shape) : undefined;
  }

  fill(filling: string, shape: readonly number[]): Tensor {
    this.#filled += product(shape);
    if (this.#filled > GNN_LIMITS.filledElements)
      throw overLimit('The tensors without a literal have too many elements', GNN_LIMITS.filledElements);
    return filledTensor(filling, shape);
  }
}
