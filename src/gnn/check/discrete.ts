import { listSome } from '../../common/text.js';
import { type DiscreteModel, jointActionCount, lengthOfPolicies, type Modality } from '../generative.js';
import { GNN_LIMITS } from '../limits.js';
import { normalized, outerProduct, product, sameShape, shapeText, type Tensor, withoutOnes } from '../tensor.js';
import { dependenciesOf, missingAxes } from './dependencies.js';
import { type BareState, inFactorOrder, type NamedFactor, statesWithoutTensors, variableName } from './factors.js';
import type { GnnFindings } from './findings.js';
import { missingGaussianPart } from './gaussian.js';
import { labelsOf } from './labels.js';
import { withPrecisions } from './precision.js';
import { asDistributions, hasNoNegative, numbersOf } from './probabilities.js';
import { countsNameOf, type Roles, type TensorName } from './roles.js';
import type { GnnScope } from './scope.js';
import {
  type AxisOrder,
  inPymdpOrder,
  readTransition,
  statedOrder,
  type Transition,
  type TransitionReading,
} from './transitions.js';

interface Read extends TensorName {
  readonly tensor: Tensor;
}

export interface DiscreteReading {
  /** Absent if the model cannot be run. */
  readonly model?: DiscreteModel;
  readonly transitions: Readonly<Record<string, TransitionReading>>;
  /** The names of the values that the model uses. */
  readonly used: ReadonlySet<string>;
  /** What was supplied or guessed. */
  readonly assumptions: readonly string[];
}

const named = (stem: string, suffix: string): string => (suffix ? `${stem}_${suffix}` : stem);

/** Checks the tensors A to E, each alone and then against each other, and puts them together as pymdp takes them. */
class DiscreteReader {
  readonly used = new Set<string>();
  readonly assumptions: string[] = [];
  readonly transitions = new Map<string, Transition>();
  #bareStates: readonly BareState[] = [];

  constructor(
    readonly scope: GnnScope,
    readonly roles: Roles,
    readonly findings: GnnFindings,
  ) {}

  read(): DiscreteModel | undefined {
    const { scope, roles, findings } = this;
    const obstacles = findings.obstacles.length;
    const isBlocked = (): boolean => findings.obstacles.length > obstacles;
    const likelihoods = roles.A.flatMap((member) => this.#likelihood(member) ?? []);
    const order = statedOrder(scope, findings);
    for (const { name } of roles.B) {
      const transition = readTransition(scope, name, order, findings);
      if (transition) this.transitions.set(name, transition);
    }
    const [preferences, priors, habits] = [this.#vectors('C'), this.#vectors('D'), this.#vectors('E')];
    if (roles.A.length === 0) findings.cannotRun(missingGaussianPart(scope) ?? 'The model has no likelihood A.');
    if (Math.max(roles.A.length, roles.B.length, priors.length) > GNN_LIMITS.factors)
      findings.cannotRun(`A run may have ${GNN_LIMITS.factors} factors and as many modalities at most.`);
    if (isBlocked()) return undefined;

    const factors = this.#factors(priors, likelihoods, order);
    const plain = likelihoods.flatMap((one) => this.#modality(one, factors, preferences) ?? []);
    const modalities = withPrecisions(scope, plain, this, findings);
    const habit = this.#habit(habits, factors);
    this.assumptions.push(...missingAxes(scope, { factors, modalities }));
    for (const { name } of [...roles.A, ...roles.B]) this.used.add(name);
    return isBlocked() ? undefined : { factors, modalities, habit };
  }

  #likelihood(member: TensorName): Read | undefined {
    const { scope, findings } = this;
    const { name } = member;
    const counts = scope.values.has(name) ? undefined : countsNameOf(scope, name);
    const literal = numbersOf(scope, counts ?? name, findings);
    if (!literal) return undefined;
    const { data } = literal;
    const shape = withoutOnes(literal.shape);
    if (shape.length < 2) return findings.cannotRun(`${name} needs an axis of outcomes and an axis of states.`);
    if (counts) this.assumptions.push(`${name} has no value, so a simulated world follows the mean of ${counts}.`);
    return {
      ...member,
      tensor: counts ? normalized({ shape, data }) : asDistributions(scope, name, { shape, data }, findings),
    };
  }

  /** C, D and E may be left without a value. */
  #vectors(letter: 'C' | 'D' | 'E'): Read[] {
    const { scope, findings } = this;
    return this.roles[letter].flatMap((member) => {
      const { name } = member;
      if (!scope.values.has(name) && !scope.variables.get(name)?.default) return [];
      const literal = numbersOf(scope, name, findings);
      if (!literal) return [];
      if (withoutOnes(literal.shape).length > 1)
        return findings.cannotRun(`${name} has the shape ${shapeText(literal.shape)}, and a run needs a vector.`) ?? [];
      const tensor = { shape: [literal.data.length], data: literal.data };
      if (letter === 'E' && /\b(?:ln|log)\(/.test(scope.values.get(name)?.text ?? '')) {
        this.assumptions.push(`${name} is written as logarithms, so the habit is their softmax.`);
        return [{ ...member, tensor: normalized({ ...tensor, data: tensor.data.map(Math.exp) }) }];
      }
      return [{ ...member, tensor: letter === 'C' ? tensor : asDistributions(scope, name, tensor, findings) }];
    });
  }

  /**
   * Finds a tensor's partner by its suffix. If each is the only one of its letter, as `B_t` and `D` may be, they match,
   * unless their suffixes are those of two variables.
   */
  #partner(member: TensorName, letter: 's' | 'o', candidates: readonly Read[]): Read | undefined {
    const { scope, roles } = this;
    const [only] = (letter === 's' ? roles.B : roles.A).length === 1 && candidates.length === 1 ? candidates : [];
    const pair = only ? [only.suffix, member.suffix] : [];
    const areDistinct =
      pair.every((suffix) => /\d$/.test(suffix)) ||
      pair.every((suffix) => suffix !== '' && scope.has(variableName(scope, letter, suffix)));
    return areDistinct ? candidates.find(({ suffix }) => suffix === member.suffix) : only;
  }

  #take(vector: Read | undefined, length: number, owner: string): Float64Array | undefined {
    if (!vector) return undefined;
    const { name, tensor } = vector;
    this.used.add(name);
    if (tensor.data.length === length) return tensor.data;
    const message = `${name} has ${tensor.data.length} values, but ${owner}.`;
    return this.findings.fatal('sizesDisagree', this.scope.lineOf(name), message);
  }

  #counts(
    name: string,
    shape: readonly number[],
    arrange: (literal: Tensor) => Tensor | undefined,
    axes = shape,
  ): Tensor | undefined {
    const { scope, findings } = this;
    const countsName = countsNameOf(scope, name);
    const literal = countsName && scope.tensor(countsName);
    if (!literal || !hasNoNegative(scope, countsName, literal, findings)) return undefined;
    this.used.add(countsName);
    const counts = literal.isConstructed ? literal : arrange(literal);
    if (counts && sameShape(withoutOnes(counts.shape), withoutOnes(shape))) return { shape: axes, data: counts.data };
    return findings.fatal('sizesDisagree', scope.lineOf(countsName), `${countsName} must have the shape of ${name}.`);
  }

  #factors(priors: readonly Read[], likelihoods: readonly Read[], stated: AxisOrder | undefined): NamedFactor[] {
    const { B } = this.roles;
    const moving = [...this.transitions].map(([name, { tensor, reading }], index) => {
      const member = B[index] ?? { name, suffix: '' };
      const order = reading.decidedBy === 'declaration' ? (stated ?? reading.order) : reading.order;
      const counts = this.#counts(name, tensor.shape, (literal) => inPymdpOrder(literal, order));
      return { ...this.#factor({ ...member, tensor }, this.#partner(member, 's', priors)), counts };
    });
    // Beside a bare B, priors with suffixes are not factors of their own.
    if (B[0]?.suffix === '') return moving;
    const unpaired = priors.filter(({ name }) => !this.used.has(name));
    const still = unpaired.map((prior) => this.#staticFactor(prior.suffix, prior.tensor.data.length, prior));
    const given = [...moving, ...still];
    this.#bareStates = statesWithoutTensors(this.scope, this.roles, given);
    const bare = this.#bareStates.filter(({ role }) => role === 'factor');
    const left = this.#bareStates.filter(({ role }) => role === 'unused').map(({ name }) => name);
    if (left.length > 0 && given.length + bare.length > 0)
      this.assumptions.push(
        `These states have no B or D and lead to no A, so they are not factors: ${listSome(left)}.`,
      );
    const all = [...given, ...bare.map(({ suffix, size }) => this.#staticFactor(suffix, size))];
    if (all.length > 0) return inFactorOrder(this.scope, all);
    const sizes = likelihoods[0]?.tensor.shape.slice(1) ?? [];
    return sizes.map((size, index) => this.#staticFactor(sizes.length > 1 ? `f${index}` : '', size));
  }

  /**
   * Finds the variable with a tensor's suffix. If the tensor is the only one of its letter, any sole variable matches.
   */
  #variable(letter: 's' | 'o', suffix: string, isAlone: boolean): string {
    const name = variableName(this.scope, letter, suffix);
    if (!isAlone || this.scope.has(name)) return name;
    const [only, ...others] = this.scope.names.filter((candidate) => candidate.split('_')[0] === letter);
    return only !== undefined && others.length === 0 ? only : name;
  }

  #staticFactor(suffix: string, size: number, prior?: Read): NamedFactor {
    const name = named('B', suffix);
    this.assumptions.push(`There is no ${name}, so ${variableName(this.scope, 's', suffix)} never changes.`);
    return this.#factor({ name, suffix, tensor: this.scope.fill('eye', [size, size, 1]) }, prior);
  }

  #factor({ name, suffix, tensor }: Read, given: Read | undefined): NamedFactor {
    const { scope } = this;
    const [size = 1, , actions = 1] = tensor.shape;
    const prior = this.#take(given, size, `${name} has ${size} states`);
    if (!given) this.assumptions.push(`${named('D', suffix)} has no value, so the first prior is uniform.`);
    const state = this.#variable('s', suffix, this.roles.B.length === 1 && this.roles.D.length <= 1);
    const [declared] = scope.declaredShape(state) ?? [];
    if (declared !== undefined && declared !== 1 && declared !== size) {
      const message = `${state} is declared with ${declared} states, but ${name} has ${size}.`;
      this.findings.error('sizesDisagree', scope.lineOf(state), message);
    }
    return {
      name: state,
      tensorName: name,
      suffix,
      states: labelsOf(scope, size, named('state_labels', suffix), [state]),
      actions: labelsOf(scope, actions, 'action_labels', [
        variableName(scope, 'u', suffix),
        variableName(scope, 'π', suffix),
        'u',
        'π',
        'pi',
      ]),
      transition: tensor,
      prior: prior ?? scope.fill('uniform', [size]).data,
    };
  }

  /** Splits the axis of a joint state into an axis for each factor. */
  #withoutJointAxis({ name, tensor }: Read, factors: readonly NamedFactor[]): Tensor {
    const [outcomes = 1, states, ...more] = tensor.shape;
    const joint = this.#bareStates.find(({ role, size }) => role === 'joint' && size === states);
    const sizes = factors.map((factor) => factor.states.length);
    if (!joint || more.length > 0 || product(sizes) !== states) return tensor;
    const names = listSome(factors.map((factor) => factor.name));
    this.assumptions.push(`In ${name}, ${joint.name} is taken to combine ${names}, with the first varying slowest.`);
    return { shape: [outcomes, ...sizes], data: tensor.data };
  }

  #modality(likelihood: Read, factors: readonly NamedFactor[], preferences: readonly Read[]): Modality | undefined {
    const { scope, findings } = this;
    const { name, suffix } = likelihood;
    const tensor = this.#withoutJointAxis(likelihood, factors);
    const [size = 1, ...sizes] = tensor.shape;
    const dependencies = dependenciesOf(scope, likelihood, sizes, factors);
    if (!dependencies) {
      const states = listSome(factors.map((factor) => `${factor.name} has ${factor.states.length}`));
      return findings.fatal(
        'sizesDisagree',
        scope.lineOf(name),
        `${name} is over ${shapeText(sizes)} states, but ${states}.`,
      );
    }
    if (dependencies.isGuess) {
      const guess = dependencies.factors.map((index) => factors[index]?.name).join(', ');
      this.assumptions.push(`Several factors fit the sizes of ${name}. It is taken to depend on ${guess}.`);
    }
    const given = this.#partner(likelihood, 'o', preferences);
    const outcome = this.#variable('o', suffix, this.roles.A.length === 1);
    return {
      name: outcome,
      tensorName: name,
      outcomes: labelsOf(scope, size, named('observation_labels', suffix), [outcome]),
      factors: dependencies.factors,
      likelihood: tensor,
      preferences: this.#take(given, size, `${name} has ${size} outcomes`) ?? new Float64Array(size),
      counts: this.#counts(name, likelihood.tensor.shape, (literal) => literal, tensor.shape),
    };
  }

  /**
   * A bare E is over policies or joint actions. An E with a factor's suffix is over its actions, and these are
   * multiplied.
   */
  #habit(habits: readonly Read[], factors: readonly NamedFactor[]): Float64Array | undefined {
    const bare = habits.find(({ suffix }) => suffix === '' || (factors.length === 1 && habits.length === 1));
    const actions = jointActionCount({ factors, modalities: [] });
    if (bare) {
      const { length } = bare.tensor.data;
      if (actions === 1 && length > 1) return undefined;
      const expected = lengthOfPolicies(length, actions) ? length : actions;
      return this.#take(bare, expected, `there are ${actions} actions, and so ${actions}, ${actions ** 2}… policies`);
    }
    if (actions > GNN_LIMITS.policies) return undefined;
    const own = factors.map(({ suffix, name, actions: { length } }) => {
      const habit = habits.find((candidate) => candidate.suffix === suffix);
      return this.#take(habit, length, `${name} has ${length} actions`) ?? new Float64Array(length).fill(1 / length);
    });
    return habits.some(({ name }) => this.used.has(name)) ? outerProduct(own, new Float64Array(actions)) : undefined;
  }
}

export function readDiscrete(scope: GnnScope, roles: Roles, findings: GnnFindings): DiscreteReading {
  const reader = new DiscreteReader(scope, roles, findings);
  const model = findings.withinLimits(() => reader.read());
  const transitions = Object.fromEntries([...reader.transitions].map(([name, { reading }]) => [name, reading]));
  return { model, transitions, used: new Set([...reader.used, ...scope.referenced]), assumptions: reader.assumptions };
}
