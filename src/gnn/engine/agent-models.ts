import type { Factor, Modality } from '../generative.js';
import { columnSums, lastAxisSlice, normalized, outerProduct, type Tensor, withPrecision } from '../tensor.js';
import { type LinearOperator, operatorOf } from './operator.js';
import { dot, entropy, ln } from './vectors.js';

/** A distribution over the states of each factor. */
export type Beliefs = readonly Float64Array[];

interface PreparedLikelihood {
  readonly likelihood: Tensor;
  readonly operator: LinearOperator;
  readonly logarithms: Float64Array;
  readonly ambiguity: Float64Array;
}

const copyOf = (tensor: Tensor | undefined): Tensor | undefined => tensor && { ...tensor, data: tensor.data.slice() };

/** The agent's model of one observation modality. With Dirichlet counts, its likelihood is their mean. */
export class ObservationModel {
  readonly counts: Tensor | undefined;
  /** The utility and information gain of the outcomes that the last `predict` gave. */
  utility = 0;
  infoGain = 0;
  #known: PreparedLikelihood;
  readonly #joint: Float64Array;
  readonly #outcomes: Float64Array;

  constructor(readonly modality: Modality) {
    this.counts = copyOf(modality.counts);
    this.#known = this.#prepare();
    this.#outcomes = new Float64Array(modality.outcomes.length);
    this.#joint = new Float64Array(this.#known.ambiguity.length);
  }

  #prepare(): PreparedLikelihood {
    const { likelihood: given, precision } = this.modality;
    const likelihood = withPrecision(this.counts ? normalized(this.counts) : given, precision);
    const logarithms = likelihood.data.map(ln);
    const surprises = likelihood.data.map((probability, at) => -probability * (logarithms[at] as number));
    return {
      likelihood,
      operator: operatorOf(likelihood),
      logarithms,
      ambiguity: columnSums({ ...likelihood, data: surprises }),
    };
  }

  get cost(): number {
    return this.#known.operator.cost;
  }

  /** The product of the beliefs about this modality's factors. It is valid until the next call. */
  joint(beliefs: Beliefs): Float64Array {
    const { factors } = this.modality;
    if (factors.length === 1) return beliefs[factors[0] as number] as Float64Array;
    return outerProduct(
      factors.map((factor) => beliefs[factor] as Float64Array),
      this.#joint,
    );
  }

  /** ln P(outcome | states), for each combination of states. */
  logLikelihood(outcome: number): Float64Array {
    const width = this.#joint.length;
    return this.#known.logarithms.subarray(outcome * width, (outcome + 1) * width);
  }

  /** The same for an outcome that is not seen, but for which each value has the given weight of evidence. */
  logEvidence(weights: Float64Array): Float64Array {
    const { data } = this.#known.likelihood;
    const width = this.#joint.length;
    return this.#joint.map((_, at) =>
      ln(weights.reduce((total, weight, outcome) => total + weight * (data[outcome * width + at] as number), 0)),
    );
  }

  /** The distribution over outcomes that the beliefs predict. */
  outcomes(beliefs: Beliefs): Float64Array {
    this.predict(beliefs);
    return this.#outcomes.slice();
  }

  predict(beliefs: Beliefs): void {
    const joint = this.joint(beliefs);
    this.#known.operator.apply(joint, this.#outcomes);
    this.utility = dot(this.#outcomes, this.modality.preferences);
    this.infoGain = entropy(this.#outcomes) - dot(joint, this.#known.ambiguity);
  }

  learn(outcome: number, beliefs: Beliefs): void {
    if (!this.counts) return;
    const joint = this.joint(beliefs);
    const row = this.counts.data.subarray(outcome * joint.length);
    for (const [at, probability] of joint.entries()) row[at] = (row[at] as number) + probability;
    this.#known = this.#prepare();
  }
}

/** The agent's model of one factor's transitions. */
export class TransitionModel {
  readonly counts: Tensor | undefined;
  /** One for each action. */
  readonly operators: LinearOperator[];

  constructor(readonly factor: Factor) {
    this.counts = copyOf(factor.counts);
    this.operators = factor.actions.map((_, action) => this.#prepare(action));
  }

  #prepare(action: number): LinearOperator {
    const slice = lastAxisSlice(this.counts ?? this.factor.transition, action);
    return operatorOf(this.counts ? normalized(slice) : slice);
  }

  advance(belief: Float64Array, action: number, result: Float64Array = new Float64Array(belief.length)): Float64Array {
    (this.operators[action] as LinearOperator).apply(belief, result);
    return result;
  }

  learn(before: Float64Array, action: number, after: Float64Array): void {
    if (!this.counts) return;
    const { data } = this.counts;
    const pairs = outerProduct([after, before], new Float64Array(after.length * before.length));
    for (const [pair, probability] of pairs.entries()) {
      const at = pair * this.operators.length + action;
      data[at] = (data[at] as number) + probability;
    }
    this.operators[action] = this.#prepare(action);
  }
}
