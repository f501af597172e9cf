import { type DiscreteModel, type Factor, type Modality, observedModalities, periodsOf } from '../generative.js';
import { Random } from '../random.js';
import { column } from '../tensor.js';

/** A simulated environment that follows the model's own A, B and D. */
export class World {
  #state: number[];
  #time = 0;
  readonly #truth: DiscreteModel;
  readonly #observed: readonly Modality[];
  readonly #periods: readonly number[];
  readonly #random: Random;

  constructor(
    readonly model: DiscreteModel,
    seed: number,
  ) {
    this.#truth = model.shared?.world ?? model;
    this.#observed = observedModalities(model);
    this.#periods = periodsOf(model);
    this.#random = new Random(seed);
    this.#state = this.#truth.factors.map(({ prior }) => this.#random.index(prior));
    this.#startSequences();
  }

  /** The true state of each factor that an agent has a belief about. */
  get state(): readonly number[] {
    return this.model.shared?.factors.map((factor) => this.#state[factor] as number) ?? this.#state;
  }

  observe(): number[] {
    return this.#observed.map((modality) => this.#outcomeOf(modality));
  }

  move(action: readonly number[]): void {
    this.#time++;
    const taken = this.#joined(action);
    this.#state = this.#truth.factors.map(({ transition, actions }, factor) => {
      const state = this.#state[factor] as number;
      if (this.#time % (this.#periods[factor] as number) !== 0) return state;
      return this.#random.index(column(transition, state * actions.length + (taken[factor] as number)));
    });
    this.#startSequences();
  }

  /** Puts together the choices of the agents that move each factor. */
  #joined(action: readonly number[]): readonly number[] {
    const { factors, shared } = this.model;
    const join = (joint: number, at: number): number =>
      joint * (factors[at] as Factor).actions.length + (action[at] as number);
    return shared?.controls.map((copies) => copies.reduce(join, 0)) ?? action;
  }

  #outcomeOf({ factors, likelihood }: Modality): number {
    const joint = factors.reduce(
      (at, factor, axis) => at * (likelihood.shape[axis + 1] as number) + (this.#state[factor] as number),
      0,
    );
    return this.#random.index(column(likelihood, joint));
  }

  #startSequences(): void {
    for (const { modality, lower, period } of this.model.links?.toReversed() ?? []) {
      if (this.#time % period === 0) this.#state[lower] = this.#outcomeOf(this.model.modalities[modality] as Modality);
    }
  }
}
