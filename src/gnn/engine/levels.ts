import { type DiscreteModel, type Factor, type LevelLink, periodsOf } from '../generative.js';
import { sum } from '../tensor.js';
import type { Beliefs, ObservationModel } from './agent-models.js';
import { inferStates } from './perception.js';
import { FLOOR } from './vectors.js';

/** One step of a lower factor: how likely its observations were in each state, and the action that then moved it. */
interface Trace {
  readonly evidence: Float64Array;
  action?: number;
}

/** How likely all the observations of a sequence are, for each state in which it may have started. */
function evidenceAboutStart({ transition, actions }: Factor, traces: readonly Trace[]): Float64Array {
  let later: Float64Array | undefined;
  for (const { evidence, action } of traces.toReversed()) {
    const future = later;
    const ahead = (state: number): number => {
      if (!future || action === undefined) return future?.[state] ?? 1;
      const weightOf = (next: number) => transition.data[(next * future.length + state) * actions.length + action];
      return future.reduce((total, value, next) => total + value * (weightOf(next) as number), 0);
    };
    const weights = evidence.map((value, state) => value * ahead(state));
    const total = sum(weights);
    later = weights.map((weight) => weight / total);
  }
  return later as Float64Array;
}

/**
 * Passes messages between the levels of a hierarchy. An upper level predicts the state in which the level below starts a
 * sequence. When the sequence ends, the upper level learns what its observations said about that start, and moves on.
 */
export class Levels {
  readonly #links: readonly (LevelLink & { traces: Trace[] })[];
  readonly #periods: readonly number[];
  /** The number of steps that have been observed. */
  #time = 0;

  constructor(
    readonly model: DiscreteModel,
    readonly observationModels: readonly ObservationModel[],
  ) {
    this.#links = (model.links ?? []).map((link) => ({ ...link, traces: [] }));
    this.#periods = periodsOf(model);
  }

  /** Replaces the prior of each lower factor that starts a sequence now. */
  descend(prior: Beliefs): Beliefs {
    const beliefs = [...prior];
    for (const link of this.#links.toReversed()) {
      if (this.#time % link.period !== 0) continue;
      beliefs[link.lower] = (this.observationModels[link.modality] as ObservationModel).outcomes(beliefs);
      link.traces = [];
    }
    return beliefs;
  }

  /** Updates each upper level whose lower one ends a sequence with this step. */
  ascend(prior: Beliefs, posterior: Beliefs): Beliefs {
    const beliefs = [...posterior];
    this.#time++;
    for (const { modality, lower, period, traces } of this.#links) {
      const [before, after] = [prior[lower], beliefs[lower]] as [Float64Array, Float64Array];
      traces.push({ evidence: after.map((value, state) => value / Math.max(before[state] as number, FLOOR)) });
      if (this.#time % period !== 0) continue;
      const upper = this.observationModels[modality] as ObservationModel;
      const evidence = evidenceAboutStart(this.model.factors[lower] as Factor, traces);
      const updated = inferStates([upper], beliefs, [upper.logEvidence(evidence)]).posterior;
      for (const factor of upper.modality.factors) beliefs[factor] = updated[factor] as Float64Array;
    }
    return beliefs;
  }

  /** Gives the next prior. A factor takes its `advanced` belief only at the end of its own period. */
  advance(posterior: Beliefs, action: readonly number[], advanced: Beliefs): Beliefs {
    const moves = (factor: number): boolean => this.#time % (this.#periods[factor] as number) === 0;
    for (const { lower, traces } of this.#links) if (moves(lower)) (traces.at(-1) as Trace).action = action[lower];
    return this.descend(
      advanced.map((belief, factor) => (moves(factor) ? belief : (posterior[factor] as Float64Array))),
    );
  }
}
