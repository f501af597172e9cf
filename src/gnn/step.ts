import { invalidArgument } from '../common/errors.js';
import { listSome, quote } from '../common/text.js';
import type { CheckedModel } from './check/check.js';
import { isOne } from './check/probabilities.js';
import { Agent } from './engine/agent.js';
import { discreteCost, refuseLongRun } from './engine/cost.js';
import { prepareDiscrete } from './engine/prepare.js';
import { checkIndices, outcomeCounts } from './engine/run.js';
import { toNumberArray } from './engine/vectors.js';
import { type DiscreteModel, observedModalities } from './generative.js';
import { sum } from './tensor.js';

function readObservation(model: DiscreteModel, given: unknown): number[] {
  const indices = [given].flat().map((outcome, modality) => {
    if (typeof outcome === 'number') return outcome;
    const { outcomes = [] } = observedModalities(model)[modality] ?? {};
    const index = typeof outcome === 'string' ? outcomes.indexOf(outcome) : -1;
    if (index < 0)
      throw invalidArgument(
        `observation[${modality}] is ${quote(outcome)}, but must be an index or one of ${listSome(outcomes)}.`,
      );
    return index;
  });
  checkIndices('observation', indices, outcomeCounts(model), 'modality');
  return indices;
}

function readPrior({ factors }: DiscreteModel, given: unknown): Float64Array[] {
  if (!Array.isArray(given) || given.length !== factors.length)
    throw invalidArgument('prior must hold a list of probabilities for each factor, as nextPrior does.');
  return factors.map(({ states }, factor) => {
    const belief: unknown = given[factor];
    const isSound =
      Array.isArray(belief) &&
      belief.length === states.length &&
      belief.every((probability) => typeof probability === 'number' && probability >= 0) &&
      isOne(sum(belief));
    if (!isSound) throw invalidArgument(`prior[${factor}] must be ${states.length} probabilities that sum to 1.`);
    const total = sum(belief);
    return Float64Array.from(belief, (probability: number) => probability / total);
  });
}

function readNumber(name: string, given: unknown, least: number, isWhole: boolean): number | undefined {
  if (given === undefined || given === null) return undefined;
  if (typeof given === 'number' && given >= least && (isWhole ? Number.isInteger(given) : Number.isFinite(given)))
    return given;
  throw invalidArgument(`${name} is ${quote(given)}, but must be a ${isWhole ? 'whole ' : ''}number from ${least} up.`);
}

/** Makes one decision, and keeps no state. The caller stores `nextPrior`, and passes it as the next `prior`. */
export function decide(checked: CheckedModel, input: Readonly<Record<string, unknown>>): object {
  const prepared = prepareDiscrete(checked, {
    policyLength: readNumber('policyLength', input.policyLength, 1, true),
    gamma: readNumber('gamma', input.gamma, 0, false),
    normalize: input.normalize === true,
    whyUncoupled: 'gnn.step keeps no sequence between calls, so it needs an outcome for every level.',
  });
  const { model } = prepared;
  refuseLongRun(discreteCost(model, prepared.policyLength), 1);
  const agent = new Agent(model, prepared);
  if (input.prior !== undefined && input.prior !== null) agent.prior = readPrior(model, input.prior);
  const { posterior, action, policyPosterior, variationalFreeEnergy } = agent.step(
    readObservation(model, input.observation),
  );
  return {
    beliefs: posterior,
    action,
    actionLabels: action.map((index, factor) => model.factors[factor]?.actions[index]),
    nextPrior: agent.prior.map(toNumberArray),
    policyPosterior,
    variationalFreeEnergy,
    notes: prepared.notes,
  };
}
