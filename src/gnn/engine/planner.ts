import { product, unravel } from '../tensor.js';
import type { Beliefs, ObservationModel, TransitionModel } from './agent-models.js';

/** The working space of one depth of the tree. */
interface Level {
  /** For each factor and each of its actions, the belief that follows. */
  readonly outcomes: readonly (readonly Float64Array[])[];
  /** The same arrays, arranged for each joint action. */
  readonly beliefs: readonly Beliefs[];
}

/**
 * Scores every policy. They form a tree, which is walked depth first, so that policies with a common prefix share its
 * work and the leaves come in pymdp's order: the first step and the first factor vary slowest.
 */
export class Planner {
  /** For each policy, after `evaluate`. Lower is better. */
  readonly expectedFreeEnergy: Float64Array;
  readonly infoGain: Float64Array;
  readonly #levels: readonly Level[];
  #leaf = 0;

  constructor(
    readonly observationModels: readonly ObservationModel[],
    readonly dynamics: readonly TransitionModel[],
    length: number,
  ) {
    const counts = dynamics.map(({ operators }) => operators.length);
    const actions = Array.from({ length: product(counts) }, (_, joint) => unravel(joint, counts));
    this.#levels = Array.from({ length }, () => {
      const outcomes = dynamics.map(({ factor }) => factor.actions.map(() => new Float64Array(factor.states.length)));
      const beliefs = actions.map((joint) => joint.map((action, factor) => outcomes[factor]?.[action] as Float64Array));
      return { outcomes, beliefs };
    });
    this.expectedFreeEnergy = new Float64Array(actions.length ** length);
    this.infoGain = new Float64Array(actions.length ** length);
  }

  evaluate(beliefs: Beliefs): void {
    this.#leaf = 0;
    this.#expand(beliefs, 0, 0, 0);
  }

  #expand(from: Beliefs, depth: number, utilitySoFar: number, infoGainSoFar: number): void {
    const { outcomes, beliefs } = this.#levels[depth] as Level;
    for (let factor = 0; factor < from.length; factor++) {
      const results = outcomes[factor] as readonly Float64Array[];
      for (let action = 0; action < results.length; action++) {
        (this.dynamics[factor] as TransitionModel).advance(from[factor] as Float64Array, action, results[action]);
      }
    }
    for (const next of beliefs) {
      let utility = utilitySoFar;
      let infoGain = infoGainSoFar;
      for (const observationModel of this.observationModels) {
        observationModel.predict(next);
        utility += observationModel.utility;
        infoGain += observationModel.infoGain;
      }
      if (depth + 1 < this.#levels.length) this.#expand(next, depth + 1, utility, infoGain);
      else {
        this.expectedFreeEnergy[this.#leaf] = 0 - utility - infoGain;
        this.infoGain[this.#leaf++] = infoGain;
      }
    }
  }
}
