import type { CheckedModel } from '../check/check.js';
import { type GnnRunOptions, prepare } from '../engine/prepare.js';
import { type DiscreteRun, type GaussianRun, runModel } from '../engine/run.js';
import { type DiscreteModel, type GaussianModel, type Matrix, observationPlaces } from '../generative.js';
import { timesVector } from '../matrix.js';
import { titleOf } from '../syntax/tree.js';
import { type Tensor, withPrecision } from '../tensor.js';
import { blockList, inlineList, stringLiteral } from './literals.js';

const HEAD = `# A generative model for RxInfer.jl 4, written by Modelwright from a GNN model.
using RxInfer

# Numbers are listed with the last axis varying fastest.
tensor(shape, values) = permutedims(reshape(Float64.(values), reverse(shape)...), length(shape):-1:1)
`;

const tensor = ({ shape, data }: Tensor): string => `tensor(${inlineList(shape)}, ${inlineList(Array.from(data))})`;
const matrix = (rows: Matrix): string =>
  `tensor(${inlineList([rows.length, rows[0]?.length ?? 0])}, ${inlineList(rows.flat())})`;
const fromOne = (rows: Matrix): string => inlineList(rows.map((row) => row.map((index) => index + 1)));

function discreteScript(model: DiscreteModel, { steps }: DiscreteRun): string {
  const { factors, modalities } = model;
  const places = observationPlaces(model);
  const each = (write: (number: number) => string): string[] => modalities.map((_, index) => write(index + 1));
  return `
# A[modality][outcome, a state of each factor in A_DEPENDENCIES[modality]]
A = ${blockList(modalities.map(({ likelihood, precision }) => tensor(withPrecision(likelihood, precision))))}
A_DEPENDENCIES = ${fromOne(modalities.map((modality) => modality.factors))}
# B[factor][next state, previous state, action]
B = ${blockList(factors.map(({ transition }) => tensor(transition)))}
D = ${blockList(factors.map(({ prior }) => `Float64${inlineList(Array.from(prior))}`))}

# For each step, counted from 1: an outcome for each modality, and an action for each factor.
observations = ${fromOne(steps.map(({ observation }) => places.map((place) => observation[place] as number)))}
actions = ${fromOne(steps.map(({ action }) => action))}

# The factors become one joint state, which makes the graph a chain and belief propagation exact.
states = vec([reverse(Tuple(index)) for index in CartesianIndices(Tuple(reverse(length.(D))))])
likelihoods = [[a[o, s[used]...] for o in axes(a, 1), s in states] for (a, used) in zip(A, A_DEPENDENCIES)]
transitions = [reduce(kron, [b[:, :, u] for (b, u) in zip(B, action)]) for action in actions]
prior = reduce(kron, D)
one_hot(m) = [Float64.(axes(A[m], 1) .== observation[m]) for observation in observations]

@model function generative_model(${each((m) => `o${m}`).join(', ')}, likelihoods, transitions, prior, T)
    s[1] ~ Categorical(prior)
    for t in 2:T
        s[t] ~ DiscreteTransition(s[t - 1], transitions[t - 1])
    end
    for t in 1:T
${each((m) => `        o${m}[t] ~ DiscreteTransition(s[t], likelihoods[${m}])`).join('\n')}
    end
end

result = infer(
    model = generative_model(likelihoods = likelihoods, transitions = transitions, prior = prior, T = length(observations)),
    data = (${each((m) => `o${m} = one_hot(${m}),`).join(' ')}),
)

println(MODEL_NAME)
for (t, posterior) in enumerate(result.posteriors[:s])
    println(t, ": ", probvec(posterior))
end
`;
}

function gaussianScript({ F, H, Q, R, prior, control }: GaussianModel, { steps }: GaussianRun): string {
  const pushes = control && steps.map(({ action = [] }) => timesVector(control.G, action));
  const [data, term, parameter, argument] = pushes
    ? [
        `\n# G * u, for each step.\npushes = Vector{Float64}${inlineList(pushes)}`,
        ' + pushes[t - 1]',
        ', pushes',
        ', pushes = pushes',
      ]
    : ['', '', '', ''];
  return `
F = ${matrix(F)}
H = ${matrix(H)}
Q = ${matrix(Q)}
R = ${matrix(R)}
prior_mean = Float64${inlineList(prior.mean)}
prior_cov = ${matrix(prior.covariance)}

observations = Vector{Float64}${inlineList(steps.map(({ observation }) => observation))}${data}

@model function generative_model(y, F, H, Q, R, prior_mean, prior_cov, T${parameter})
    x[1] ~ MvNormal(mean = prior_mean, covariance = prior_cov)
    for t in 2:T
        x[t] ~ MvNormal(mean = F * x[t - 1]${term}, covariance = Q)
    end
    for t in 1:T
        y[t] ~ MvNormal(mean = H * x[t], covariance = R)
    end
end

result = infer(
    model = generative_model(F = F, H = H, Q = Q, R = R, prior_mean = prior_mean, prior_cov = prior_cov, T = length(observations)${argument}),
    data = (y = observations,),
)

println(MODEL_NAME)
for (t, posterior) in enumerate(result.posteriors[:x])
    println(t, ": ", mean(posterior), " ", cov(posterior))
end
`;
}

/** Renders a script whose data come from a native run with the same options. */
export function renderRxInfer(checked: CheckedModel, given: GnnRunOptions): { script: string; notes: string[] } {
  const options = { ...given, whyUncoupled: 'The RxInfer model has no messages between levels.' };
  const { model } = prepare(checked, options);
  const run = runModel(checked, options);
  const notes = [
    ...run.notes,
    'The RxInfer model infers the states of a recorded run, by smoothing. It does not plan or learn.',
  ];
  const names = `\nMODEL_NAME = ${stringLiteral(titleOf(checked.model))}\nNOTES = ${blockList(notes.map(stringLiteral))}\n`;
  const body =
    run.engine === 'discrete'
      ? discreteScript(model as DiscreteModel, run)
      : gaussianScript(model as GaussianModel, run);
  return { script: HEAD + names + body, notes };
}
