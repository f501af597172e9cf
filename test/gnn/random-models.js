// Random models, each as the tensors that it means and as a GNN text that says so in one of the many possible ways.
import { range } from './oracle.js';

const nested = ([size, ...rest], value, at = []) =>
  size === undefined ? value(at) : range(size).map((index) => nested(rest, value, [...at, index]));

function chance(seed) {
  let state = (seed % 2147483646) + 1;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  for (const _ of range(4)) uniform();
  const below = (count) => Math.floor(uniform() * count);
  return {
    uniform,
    below,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [uniform(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
    /** Distributions over the first axis. */
    distributions(...shape) {
      const columns = new Map();
      return nested(shape, ([row, ...column]) => {
        if (!columns.has(`${column}`))
          columns.set(
            `${column}`,
            range(shape[0]).map(() => 0.02 + uniform() ** 3),
          );
        const weights = columns.get(`${column}`);
        return weights[row] / weights.reduce((a, b) => a + b);
      });
    },
  };
}

/** Collects a model's lines. Only the states of named factors have an order that matters. */
class Writer {
  states = [];
  declarations = [];
  connections = [];
  values = [];
  settings = [];

  constructor(random) {
    this.random = random;
    this.order = random.pick(['next_prev_action', 'action_prev_next', 'action_next_prev']);
    this.planning = { policyLength: 1 + random.below(2), gamma: random.pick([0.5, 3, 16]) };
    this.settings.push(`b_tensor_order: ${this.order}`);
    this.settings.push(`${random.pick(['policy_len', 'planning_horizon'])}: ${this.planning.policyLength}`);
    if (this.planning.gamma !== 16)
      this.settings.push(`${random.pick(['gamma', 'policy_precision'])}: ${this.planning.gamma}`);
  }

  value(name, shape, value) {
    this.declarations.push(`${name}[${shape},type=float]`);
    this.values.push(`${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
  }

  /** B and D are each written out, constructed or left out. */
  factor(suffix, size, actions, { needsB = actions > 1 } = {}) {
    const { random } = this;
    this.states.push(`s_${suffix}[${size},1,type=float]`);
    const [howB, howD] = [random.below(needsB ? 2 : 4), random.below(3)];
    const isWritten = howB === 0 || (needsB && random.below(3) > 0);
    const B = isWritten
      ? random.distributions(size, size, actions)
      : nested([size, size, actions], ([a, b]) => Number(a === b));
    const literal = {
      next_prev_action: B,
      action_prev_next: nested([actions, size, size], ([u, previous, next]) => B[next][previous][u]),
      action_next_prev: nested([actions, size, size], ([u, next, previous]) => B[next][previous][u]),
    }[this.order];
    if (howB < 2)
      this.value(`B_${suffix}`, [size, size, actions], isWritten ? literal : `identity(${size},${size},${actions})`);
    const D = howD === 0 ? random.distributions(size) : Array(size).fill(1 / size);
    if (howD < 2)
      this.value(
        `D_${suffix}`,
        [size],
        howD === 0 ? D : random.pick([`uniform(${size})`, `np.ones(${size}) / ${size}`]),
      );
    return { suffix, size, actions, B, D };
  }

  modality(suffix, factors, outcomes = 2 + this.random.below(3)) {
    const { random } = this;
    const shape = [outcomes, ...factors.map(({ size }) => size)];
    const A = random.distributions(...shape);
    this.value(`A_${suffix}`, shape, A);
    this.connections.push(...factors.map((factor) => `s_${factor.suffix}${random.pick(['>', '-'])}A_${suffix}`));
    const how = random.below(4);
    const C = range(outcomes).map(() => (how < 2 ? 4 * random.uniform() - 2 : 0));
    if (how < 3) this.value(`C_${suffix}`, [outcomes], how < 2 ? C : `zeros(${outcomes})`);
    const precision = random.pick([1, 1, 0.4, 3]);
    if (precision !== 1 && random.below(2)) this.settings.push(`sensory_precision_${suffix}: ${precision}`);
    else if (precision !== 1) {
      this.value(`ζ_${suffix}`, [1], precision);
      this.connections.push(`ζ_${suffix}>A_${suffix}`);
    }
    return { suffix, factors, A, C, precision };
  }

  text(section, areNumbered) {
    const { shuffled } = this.random;
    const states = areNumbered ? shuffled(this.states) : [...this.states];
    const declarations = shuffled([...this.declarations, ...states.map(() => '')]).map(
      (line) => line || states.shift(),
    );
    const sections = {
      GNNSection: [section],
      ModelName: ['Random'],
      StateSpaceBlock: declarations,
      Connections: shuffled(this.connections),
      InitialParameterization: shuffled(this.values),
      ModelParameters: shuffled(this.settings),
    };
    return Object.entries(sections)
      .map(([name, lines]) => `## ${name}\n${lines.join('\n')}\n`)
      .join('');
  }
}

const KINDS = {
  /** Factors often have the same size, so that only their places tell the axes of an A apart. */
  factors(writer, { below, shuffled }) {
    const areNumbered = below(2) === 0;
    const names = areNumbered ? ['f0', 'f1', 'f2'] : shuffled(['place', 'weather', 'mood']);
    const factors = names.slice(0, 1 + below(3)).map((name) => writer.factor(name, 2 + below(2), 1 + below(2)));
    const modalities = range(1 + below(3)).map((m) => {
      const own = factors.filter(() => m === 0 || below(2));
      return writer.modality(`m${m}`, own.length > 0 ? own : factors.slice(-1));
    });
    return { text: writer.text('ActInfPOMDP', areNumbered), factors, modalities, agents: [{ factors, modalities }] };
  },

  /** Two agents see one world, which neither, one or both of them move. */
  agents(writer, { below }) {
    const movers = below(3);
    const world = { ...writer.factor('world', 2 + below(2), 2 ** movers), movers };
    const own = [1, 2].map((id) => (id > movers && below(2) ? [writer.factor(`agent${id}`, 2, 1 + below(2))] : []));
    for (const id of [1, 2].slice(0, movers)) {
      writer.declarations.push(`u${id}[2,1,type=int]`);
      writer.connections.push(`u${id}>${below(2) ? 's' : 'B'}_world`);
    }
    const common = below(2) ? [writer.modality('common', [world])] : [];
    const agents = own.map((factors, at) => ({
      id: at + 1,
      factors: [world, ...factors],
      modalities: [writer.modality(`agent${at + 1}`, [world, ...factors]), ...common],
    }));
    return { text: writer.text('ActInfPOMDP_MultiAgent'), agents };
  },

  levels(writer, { below }) {
    const factors = range(2 + below(2)).map((at) =>
      writer.factor(`level${at + 1}`, 2 + below(2), at === 0 ? 2 : 1 + below(2)),
    );
    const modalities = factors.map((factor, at) => writer.modality(factor.suffix, [factor], factors[at - 1]?.size));
    const ratios = factors.slice(1).map((_, at) => {
      const [ratio, upper, lower] = [1 + below(3), `level${at + 2}`, `level${at + 1}`];
      writer.connections.push([`A_${upper}>D_${lower}`, `A_${upper}>s_${lower}`, `s_${lower}>o_${upper}`][below(3)]);
      writer.settings.push(`timescale_ratio_${at + 2}_${at + 1}: ${ratio}`);
      return ratio;
    });
    return { text: writer.text('ActInfPOMDP_Hierarchical', true), factors, modalities, ratios };
  },
};

export const MODEL_KINDS = Object.keys(KINDS);

export function randomModel(kind, seed) {
  const random = chance(seed);
  const writer = new Writer(random);
  return { ...KINDS[kind](writer, random), planning: writer.planning };
}

const sharpened = (A, precision) => {
  const each = (rows) => (Array.isArray(rows[0]) ? rows[0].map((_, at) => each(rows.map((row) => row[at]))) : rows);
  const total = (column) => column.reduce((sum, value) => sum + value ** precision, 0);
  const divide = (row, columns) =>
    Array.isArray(row) ? row.map((inner, at) => divide(inner, columns[at])) : row ** precision / total(columns);
  return A.map((row) => divide(row, each(A)));
};

/** The tensors of one agent, as pymdp takes them. The other agent's moves of the world are averaged. */
export function tensorsOf({ id, factors, modalities }) {
  const seenBy = ({ B, movers }) => {
    if (!movers || (movers === 1 && id === 1)) return B;
    const groups =
      movers === 1
        ? [[0, 1]]
        : id === 1
          ? [
              [0, 1],
              [2, 3],
            ]
          : [
              [0, 2],
              [1, 3],
            ];
    return B.map((row) => row.map((cell) => groups.map(([a, b]) => (cell[a] + cell[b]) / 2)));
  };
  return {
    A: modalities.map(({ A, precision }) => sharpened(A, precision)),
    B: factors.map(seenBy),
    C: modalities.map(({ C }) => C),
    D: factors.map(({ D }) => D),
    dependencies: modalities.map((modality) => modality.factors.map((factor) => factors.indexOf(factor))),
  };
}

/** What a run says about one agent, found by the names of its factors and modalities. */
export function partOf(run, { id, factors, modalities }) {
  const places = factors.map(({ suffix }) =>
    run.factors.findIndex(({ name }) => name === `s_${suffix}` || name === `s_${suffix} (agent ${id})`),
  );
  const seen = modalities.map(({ suffix }) => run.modalities.findIndex(({ name }) => name === `o_${suffix}`));
  const counts = run.factors.map(({ actions }) => actions.length);
  const digits = range(run.policyLength).flatMap(() => counts);
  const ownPolicy = (policy) => {
    const choices = digits.map(
      (size, at) => Math.floor(policy / digits.slice(at + 1).reduce((a, b) => a * b, 1)) % size,
    );
    return range(run.policyLength)
      .flatMap((step) => places.map((place) => step * counts.length + place))
      .reduce((index, at) => index * digits[at] + choices[at], 0);
  };
  return run.steps.map((step) => {
    const policyPosterior = [];
    for (const [policy, probability] of step.policyPosterior.entries())
      policyPosterior[ownPolicy(policy)] = (policyPosterior[ownPolicy(policy)] ?? 0) + probability;
    const [prior, posterior, action] = [step.prior, step.posterior, step.action].map((list) =>
      places.map((at) => list[at]),
    );
    return {
      observation: seen.map((at) => step.observation[at]),
      prior,
      posterior,
      action,
      policyPosterior,
      ownPolicy,
    };
  });
}

/** The values of a linear-Gaussian model that steers towards a goal, with or without a gain. */
export function randomControl(seed) {
  const { uniform, below } = chance(seed);
  const [states, outputs] = [1 + below(3), 1 + below(3)];
  const inputs = 1 + below(states);
  const matrix = (...shape) => nested(shape, ([row, column]) => (uniform() - 0.5) / 2 + Number(row === column));
  const covariance = (size) => nested([size, size], ([row, column]) => (row === column ? 0.5 + uniform() : 0.1));
  return {
    F: matrix(states, states),
    G: matrix(states, inputs),
    H: matrix(outputs, states),
    Q: covariance(states),
    R: covariance(outputs),
    goal_mean: matrix(states),
    ...(below(2) && { control_gain: matrix(inputs, states) }),
  };
}
