import type { BoundExpression, ValueType, Variable } from './bound.js';

export const read = (variable: Variable): BoundExpression => ({ kind: 'variable', ...variable });

/** The variables that one block declares. */
export type Declared = Map<string, Variable>;

/** A microflow's variables, and which of them are visible from the current activity. */
export class Variables {
  slots = 0;
  /** The last variable of each name, visible or not. */
  readonly ever: Declared = new Map();
  readonly #blocks: Declared[] = [new Map()];

  /** Allocates a variable without making its name visible. */
  allocate(name: string, type: ValueType): Variable {
    return { name, type, slot: this.slots++ };
  }

  show(variable: Variable): Variable {
    this.#blocks.at(-1)?.set(variable.name, variable);
    this.ever.set(variable.name, variable);
    return variable;
  }

  find(name: string): Variable | undefined {
    return this.#blocks.findLast((block) => block.has(name))?.get(name);
  }

  names(): string[] {
    return this.#blocks.flatMap((block) => [...block.keys()]);
  }

  within<T>(work: () => T): { result: T; declared: Declared } {
    const declared: Declared = new Map();
    this.#blocks.push(declared);
    try {
      return { result: work(), declared };
    } finally {
      this.#blocks.pop();
    }
  }

  /** After a decision, a variable is visible if every branch that continues has declared it. */
  merge([first, ...others]: readonly Declared[]): void {
    for (const [name, variable] of first ?? []) {
      if (others.every((other) => other.get(name) === variable)) this.show(variable);
    }
  }
}
