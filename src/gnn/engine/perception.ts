import type { Beliefs, ObservationModel } from './agent-models.js';
import { dot, entropy, ln, softmax } from './vectors.js';

/** The fixed number of iterations, as in pymdp's JAX agent, which does not stop early. */
export const SWEEPS = 16;

/** Adds to one factor's `total` the log-likelihood of an outcome, averaged over the beliefs about the other factors. */
function addEvidence(
  total: Float64Array,
  factor: number,
  observationModel: ObservationModel,
  logLikelihood: Float64Array,
  beliefs: Beliefs,
): void {
  const { factors } = observationModel.modality;
  if (factors.length === 1) {
    for (let at = 0; at < total.length; at++) total[at] = (total[at] as number) + (logLikelihood[at] as number);
    return;
  }
  const weights = observationModel.joint(beliefs.with(factor, new Float64Array(total.length).fill(1)));
  const later = factors.slice(factors.indexOf(factor) + 1);
  const stride = later.reduce((size, other) => size * (beliefs[other] as Float64Array).length, 1);
  for (let at = 0; at < weights.length; at++) {
    const state = Math.floor(at / stride) % total.length;
    total[state] = (total[state] as number) + (weights[at] as number) * (logLikelihood[at] as number);
  }
}

/** Exact Bayes where no modality joins two factors; otherwise mean-field sweeps, each updating all factors at once. */
export function inferStates(
  observationModels: readonly ObservationModel[],
  prior: Beliefs,
  logLikelihoods: readonly Float64Array[],
): { posterior: Beliefs; freeEnergy: number } {
  const logPrior = prior.map((belief) => belief.map(ln));
  const isCoupled = observationModels.some(({ modality }) => modality.factors.length > 1);
  let posterior = isCoupled ? prior.map(({ length }) => new Float64Array(length).fill(1 / length)) : prior;
  for (let sweep = isCoupled ? SWEEPS : 1; sweep > 0; sweep--) {
    const totals = logPrior.map((logarithms) => logarithms.slice());
    for (const [index, observationModel] of observationModels.entries()) {
      for (const factor of observationModel.modality.factors) {
        addEvidence(
          totals[factor] as Float64Array,
          factor,
          observationModel,
          logLikelihoods[index] as Float64Array,
          posterior,
        );
      }
    }
    posterior = totals.map(softmax);
  }

  let freeEnergy = 0;
  for (const [factor, belief] of posterior.entries()) {
    freeEnergy -= entropy(belief) + dot(belief, logPrior[factor] as Float64Array);
  }
  for (const [index, observationModel] of observationModels.entries()) {
    freeEnergy -= dot(observationModel.joint(posterior), logLikelihoods[index] as Float64Array);
  }
  return { posterior, freeEnergy };
}

/** Whether some modality reports an outcome that the prior rules out. */
export function isImpossible(
  observationModels: readonly ObservationModel[],
  prior: Beliefs,
  logLikelihoods: readonly Float64Array[],
): boolean {
  const logOfZero = ln(0);
  return observationModels.some((observationModel, index) => {
    const logLikelihood = logLikelihoods[index] as Float64Array;
    return !observationModel
      .joint(prior)
      .some((probability, at) => probability > 0 && (logLikelihood[at] as number) > logOfZero);
  });
}
