import { overLimit } from '../../common/limits.js';
import { type DiscreteModel, type GaussianModel, jointActionCount } from '../generative.js';
import { GNN_LIMITS } from '../limits.js';
import { lastAxisSlice, sum } from '../tensor.js';
import { operatorOf } from './operator.js';
import { SWEEPS } from './perception.js';

/** The cost of other work, in multiplications. The benchmark compares this estimate with measured time. */
const WEIGHT = { logarithm: 12, call: 40, listed: 25, step: 4000, boxed: 4 };

/** The work of one step, and how many numbers its result holds. */
export interface StepCost {
  readonly operations: number;
  readonly values: number;
}

export function discreteCost(model: DiscreteModel, policyLength: number): StepCost {
  const { factors, modalities } = model;
  const actions = jointActionCount(model);
  const policies = actions ** policyLength;
  const branchings = actions === 1 ? policyLength : (policies - 1) / (actions - 1);
  const advancing = factors.flatMap(({ actions, transition, counts }) =>
    actions.map((_, action) => WEIGHT.call + operatorOf(lastAxisSlice(counts ?? transition, action)).cost),
  );
  let predictionCost = 0;
  let perceptionCost = 0;
  for (const { likelihood, outcomes, counts, factors: own } of modalities) {
    const joint = likelihood.data.length / outcomes.length;
    const multiplying = counts ? counts.data.length : operatorOf(likelihood).cost;
    predictionCost += WEIGHT.call + multiplying + own.length * joint + outcomes.length * WEIGHT.logarithm;
    if (own.length > 1) perceptionCost += SWEEPS * own.length * (joint * WEIGHT.logarithm + WEIGHT.step / 4);
    if (counts) perceptionCost += WEIGHT.step + counts.data.length * 4 * WEIGHT.logarithm;
  }
  for (const { counts, states } of factors) if (counts) perceptionCost += states.length ** 2 * 4 * WEIGHT.logarithm;
  for (const { lower } of model.links ?? [])
    perceptionCost += WEIGHT.step + (factors[lower]?.states.length ?? 0) ** 2 * WEIGHT.boxed;
  const values = 3 * policies + 2 * sum(factors.map(({ states }) => states.length));
  const planning = branchings * (sum(advancing) + actions * predictionCost);
  return { operations: WEIGHT.step + perceptionCost + planning + values * WEIGHT.listed, values };
}

export function gaussianCost({ F, R }: GaussianModel): StepCost {
  const size = Math.max(F.length, R.length);
  return { operations: 4 * WEIGHT.step + 10 * size ** 3 * WEIGHT.boxed, values: 2 * F.length * (F.length + 1) };
}

export function refuseLongRun({ operations, values }: StepCost, steps: number): void {
  const advice = 'Take fewer steps, or lower policyLength.';
  if (steps > GNN_LIMITS.steps) throw overLimit(`${steps} steps are too many`, GNN_LIMITS.steps);
  if (operations * steps > GNN_LIMITS.runOperations)
    throw overLimit(
      `The run would take about ${(operations * steps).toExponential(1)} operations`,
      GNN_LIMITS.runOperations,
      advice,
    );
  if (values * steps > GNN_LIMITS.runValues)
    throw overLimit(`The run would give ${values * steps} numbers`, GNN_LIMITS.runValues, advice);
}
