import type { CheckedModel } from './check/check.js';
import { discreteCost, gaussianCost } from './engine/cost.js';
import { jointActionCount } from './generative.js';
import { GNN_LIMITS } from './limits.js';
import { TYPE_BYTES } from './syntax/declaration.js';
import { product, rounded, sum } from './tensor.js';

/** What one core of an ordinary machine does once the code is warm. */
const OPERATIONS_PER_MILLISECOND = 1_000_000;

export interface Estimate {
  /** The elements of the declared variables, and their bytes by their types. */
  readonly parameters: number;
  readonly memoryBytes: number;
  /** Variables that are left out of those, because a size is an unbound symbol. */
  readonly unsized: readonly string[];
  /** This field and those below are present only for a model that can run. */
  readonly policyLength?: number;
  readonly policies?: number;
  readonly operationsPerStep?: number;
  readonly millisecondsPerStep?: number;
  /** Whether a run of the model's own number of steps is within the limits. */
  readonly withinLimits?: boolean;
}

export function estimate({ scope, discrete, coupling, gaussian, defaults }: CheckedModel, length?: number): Estimate {
  const variables = [...scope.variables.values()].map(({ name, type }) => {
    const shape = scope.declaredShape(name);
    return { name, elements: shape && product(shape), bytes: TYPE_BYTES.get(type ?? 'float') ?? 4 };
  });
  const declared = {
    parameters: sum(variables.map(({ elements = 0 }) => elements)),
    memoryBytes: sum(variables.map(({ elements = 0, bytes }) => elements * bytes)),
    unsized: variables.filter(({ elements }) => elements === undefined).map(({ name }) => name),
  };
  const policyLength = length ?? defaults.policyLength;
  const model = gaussian && length === undefined ? undefined : (coupling?.model ?? discrete.model);
  const cost = model ? discreteCost(model, policyLength) : gaussian && gaussianCost(gaussian);
  if (!cost) return declared;
  const policies = model && jointActionCount(model) ** policyLength;
  return {
    ...declared,
    ...(model && { policyLength, policies }),
    operationsPerStep: rounded(cost.operations, 2),
    millisecondsPerStep: rounded(cost.operations / OPERATIONS_PER_MILLISECOND, 2),
    withinLimits:
      (policies ?? 0) <= GNN_LIMITS.policies &&
      cost.operations * defaults.steps <= GNN_LIMITS.runOperations &&
      cost.values * defaults.steps <= GNN_LIMITS.runValues,
  };
}
