// Active Inference straight from its formulas, on nested lists, sharing nothing with the engine.

const ln = (value) => Math.log(Math.max(value, Number.EPSILON));
const total = (values) => values.reduce((a, b) => a + b, 0);
const entropy = (values) => -total(values.map((value) => value * ln(value)));

export const range = (count) => [...Array(count).keys()];
const combinations = (lists) =>
  lists.reduce((heads, list) => heads.flatMap((head) => list.map((item) => [...head, item])), [[]]);

function softmax(values) {
  const weights = values.map((value) => Math.exp(value - Math.max(...values)));
  return weights.map((weight) => weight / total(weights));
}

/** The mean of `value(states)` over the beliefs about the given factors. */
const expectation = (beliefs, factors, value) =>
  total(
    combinations(factors.map((factor) => range(beliefs[factor].length))).map(
      (states) => states.reduce((weight, state, axis) => weight * beliefs[factors[axis]][state], 1) * value(states),
    ),
  );

const at = (tensor, indices) => indices.reduce((inner, index) => inner[index], tensor);

export const advance = ({ B }, beliefs, action) =>
  beliefs.map((belief, f) =>
    B[f].map((row) => total(belief.map((probability, previous) => probability * row[previous][action[f]]))),
  );

export function oracleStep(model, prior, observation, planning) {
  const { A, dependencies } = model;
  const accuracy = (beliefs, m) =>
    expectation(beliefs, dependencies[m], (states) => ln(at(A[m][observation[m]], states)));
  let q = prior.map(({ length }) => Array(length).fill(1 / length));
  for (let sweep = 0; sweep < 16; sweep++) {
    q = prior.map((belief, f) =>
      softmax(
        belief.map((probability, state) => {
          const supposing = q.with(
            f,
            belief.map((_, other) => Number(other === state)),
          );
          return ln(probability) + total(A.map((_, m) => (dependencies[m].includes(f) ? accuracy(supposing, m) : 0)));
        }),
      ),
    );
  }
  const complexity = total(
    q.flatMap((belief, f) => belief.map((value, state) => value * (ln(value) - ln(prior[f][state])))),
  );
  return {
    prior,
    posterior: q,
    variationalFreeEnergy: complexity - total(A.map((_, m) => accuracy(q, m))),
    ...oraclePlan(model, q, planning),
  };
}

function oraclePlan(model, q, { policyLength, gamma }) {
  const { A, B, C, dependencies } = model;
  const actions = combinations(B.map((tensor) => range(tensor[0][0].length)));
  const expectedFreeEnergy = combinations(Array(policyLength).fill(actions)).map((policy) => {
    let [beliefs, value] = [q, 0];
    for (const action of policy) {
      beliefs = advance(model, beliefs, action);
      for (const [m, likelihood] of A.entries()) {
        const outcomes = likelihood.map((row) => expectation(beliefs, dependencies[m], (states) => at(row, states)));
        const ambiguity = expectation(beliefs, dependencies[m], (states) =>
          entropy(likelihood.map((row) => at(row, states))),
        );
        value +=
          total(outcomes.map((probability, outcome) => probability * C[m][outcome])) + entropy(outcomes) - ambiguity;
      }
    }
    return -value;
  });
  return { expectedFreeEnergy, policyPosterior: softmax(expectedFreeEnergy.map((value) => -gamma * value)) };
}

/**
 * A hierarchy of one factor a level, as exact Bayes over the states of all levels together. It passes no messages. A
 * level's belief is read off at the end of each of its periods, and held in between.
 */
export function oracleLevels(model, ratios, steps, planning) {
  const { A, B, D } = model;
  const periods = D.map((_, level) => ratios.slice(0, level).reduce((a, b) => a * b, 1));
  const states = combinations(D.map(({ length }) => range(length)));
  const marginals = (joint) =>
    D.map((own, level) => own.map((_, state) => total(joint.filter((_, at) => states[at][level] === state))));
  const jointOf = (time, to, otherwise) =>
    to.reduce(
      (p, state, level) =>
        p * (time % periods[level + 1] === 0 ? A[level + 1][state][to[level + 1]] : otherwise(level)),
      1,
    );
  let joint = states.map((to) => jointOf(0, to, (level) => D[level][to[level]]));
  let held = marginals(joint);
  return steps.map(({ observation: [outcome], action }, time) => {
    const ends = (level) => (time + 1) % periods[level] === 0;
    const weights = joint.map((p, at) => p * A[0][outcome][states[at][0]]);
    const updated = weights.map((weight) => weight / total(weights));
    const [prior, posterior] = [held, marginals(updated).map((belief, level) => (ends(level) ? belief : held[level]))];
    const move = (from, to) => (level) =>
      ends(level) ? B[level][to[level]][from[level]][action[level]] : Number(to[level] === from[level]);
    joint = states.map((to) => total(states.map((from, at) => updated[at] * jointOf(time + 1, to, move(from, to)))));
    held = marginals(joint).map((belief, level) => (ends(level) ? belief : held[level]));
    return {
      prior,
      posterior,
      variationalFreeEnergy: -Math.log(total(weights)),
      ...oraclePlan(model, posterior, planning),
    };
  });
}

const flip = (matrix) => matrix[0].map((_, column) => matrix.map((row) => row[column]));
const times = (...matrices) =>
  matrices.reduce((a, b) => a.map((row) => flip(b).map((column) => total(row.map((value, k) => value * column[k])))));
const plus = (a, b, sign = 1) => a.map((row, i) => row.map((value, j) => value + sign * b[i][j]));

/** Gauss-Jordan elimination, for a positive definite matrix. */
function inverse(matrix) {
  let rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  for (const pivot of range(matrix.length)) {
    const unit = rows[pivot].map((value) => value / rows[pivot][pivot]);
    rows = rows.map((row, i) => (i === pivot ? unit : row.map((value, j) => value - row[pivot] * unit[j])));
  }
  return rows.map((row) => row.slice(matrix.length));
}

/** A controlled linear-Gaussian model, by adding precisions, where the engine uses a gain. */
export function oracleControl({ F, G, H, Q, R, goal_mean, control_gain }, observations) {
  let [mean, spread] = [F.map(() => [0]), F.map((row, i) => row.map((_, j) => Number(i === j)))];
  return observations.map((observation) => {
    const covariance = inverse(plus(inverse(spread), times(flip(H), inverse(R), H)));
    const belief = times(
      covariance,
      plus(times(inverse(spread), mean), times(flip(H), inverse(R), flip([observation]))),
    );
    const action = control_gain
      ? times(control_gain, plus(flip([goal_mean]), belief, -1))
      : times(inverse(times(flip(G), G)), flip(G), plus(flip([goal_mean]), times(F, belief), -1));
    [mean, spread] = [plus(times(F, belief), times(G, action)), plus(times(F, covariance, flip(F)), Q)];
    return { posterior: { mean: belief.flat(), covariance }, action: action.flat() };
  });
}
