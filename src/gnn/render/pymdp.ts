import type { CheckedModel } from '../check/check.js';
import { habitOverPolicies } from '../engine/agent.js';
import { type GnnRunOptions, prepareDiscrete } from '../engine/prepare.js';
import { actionFor, stepCount } from '../engine/run.js';
import { type DiscreteModel, observationPlaces, periodsOf } from '../generative.js';
import { titleOf } from '../syntax/tree.js';
import { type Tensor, toNested } from '../tensor.js';
import { blockList, inlineList, listLiteral, stringLiteral } from './literals.js';

const HEAD = `#!/usr/bin/env python3
"""An Active Inference agent, written by Modelwright from a GNN model.

It needs only pymdp 1.x (pip install inferactively-pymdp), and prints its run as JSON.
"""
import json

import jax

# With 32-bit floats, results change wherever a probability is 0.
jax.config.update("jax_enable_x64", True)

import jax.numpy as jnp
from equinox import tree_at
from pymdp.agent import Agent
`;

const LOOP = `

class World:
    """Follows A, B and D. Its generator is Mulberry32, so that a seed means what it does in Modelwright."""

    def __init__(self, seed):
        self.bits = seed % 2**32
        self.state = [self.draw(d) for d in WORLD["D"]]
        self.start_sequences(0)

    def draw(self, probabilities):
        self.bits = x = (self.bits + 0x6D2B79F5) % 2**32
        x = (x ^ x >> 15) * (x | 1) % 2**32
        x ^= (x + (x ^ x >> 7) * (x | 61)) % 2**32
        rest = (x ^ x >> 14) / 2**32
        for index, probability in enumerate(probabilities.tolist()):
            rest -= probability
            if rest < 0:
                return index
        return int(jnp.nonzero(probabilities)[0][-1])

    def outcome(self, m):
        return self.draw(WORLD["A"][m][(..., *(self.state[f] for f in WORLD["A_DEPENDENCIES"][m]))])

    def start_sequences(self, t):
        for m, lower, period in reversed(LINKS):
            if t % period == 0:
                self.state[lower] = self.outcome(m)

    def observe(self):
        return [self.outcome(m) for m in range(len(WORLD["A"])) if all(m != link[0] for link in LINKS)]

    def move(self, action, t):
        for f, (b, choosers) in enumerate(zip(WORLD["B"], WORLD["CONTROLS"])):
            joint = 0
            for chooser in choosers:
                joint = joint * B[chooser].shape[2] + action[chooser]
            if t % PERIODS[f] == 0:
                self.state[f] = self.draw(b[:, self.state[f], joint])
        self.start_sequences(t)


def sharpened(likelihoods, axis):
    """softmax(precision * ln A) over the outcomes."""
    powers = [(a / a.max(axis, keepdims=True)) ** precision for a, precision in zip(likelihoods, PRECISIONS)]
    return [power / power.sum(axis, keepdims=True) for power in powers]


def believed(truths, counts):
    """The agent's tensors and their Dirichlet counts. pymdp learns all or none, so a known one gets huge counts."""
    if all(count is None for count in counts):
        return list(truths), None
    counts = [truth * 1e18 if count is None else count for truth, count in zip(truths, counts)]
    return [count / count.sum(0) for count in counts], counts


@jax.jit
def perceive(agent, evidence, prior):
    beliefs, info = agent.infer_states(evidence, empirical_prior=prior, return_info=True, preprocess_fn=list)
    return beliefs, info["vfe"]


@jax.jit
def plan(agent, beliefs):
    policy_posterior, negative_efe = agent.infer_policies(beliefs)
    return policy_posterior, -negative_efe, agent.sample_action(policy_posterior)


def evidence_of(outcomes):
    """A one-hot vector for each modality. Zeros say nothing, and stand for one that is not observed."""
    return [(jnp.arange(len(a)) == outcomes.get(m, -1)).astype(float)[None] for m, a in enumerate(A)]


def descend(agent, prior, t):
    """An upper level gives the prior of a lower factor that starts a sequence."""
    prior = list(prior)
    for m, lower, period in reversed(LINKS):
        if t % period == 0:
            predicted = agent.A[m][0]
            for f in reversed(A_DEPENDENCIES[m]):
                predicted = predicted @ prior[f][0]
            prior[lower] = predicted[None]
    return prior


def ascend(agent, beliefs, prior, steps):
    """At the end of a sequence, the upper level learns what its observations said about its first state."""
    beliefs, t = list(beliefs), len(steps) + 1
    for m, lower, period in LINKS:
        if t % period != 0:
            continue
        likelihood = lambda after, before: jnp.array(after) / jnp.maximum(jnp.array(before), jnp.finfo(float).eps)
        weights = likelihood(beliefs[lower][0, -1], prior[lower][0])
        for past in range(t - 2, t - period - 1, -1):
            step, weights = steps[past], weights / weights.sum()
            if (past + 1) % PERIODS[lower] == 0:
                weights = weights @ B[lower][:, :, step["action"][lower]]
            weights *= likelihood(step["posterior"][lower], step["prior"][lower])
        # The weighted outcomes act as one outcome, which is put in the first row of A and then observed.
        merged = agent.A[m].at[0, 0].set(jnp.tensordot(weights / weights.sum(), agent.A[m][0], 1))
        updated, _ = perceive(tree_at(lambda x: x.A[m], agent, merged), evidence_of({m: 0}), [q[:, -1] for q in beliefs])
        for f in A_DEPENDENCIES[m]:
            beliefs[f] = updated[f]
    return beliefs


def main():
    (a, pa), (b, pb) = believed(A, A_COUNTS), believed(B, B_COUNTS)
    agent = Agent(
        A=sharpened(a, 0), B=b, C=list(C), D=list(D), E=E, pA=pa, pB=pb, learn_A=pa is not None, learn_B=pb is not None,
        A_dependencies=A_DEPENDENCIES, policy_len=POLICY_LENGTH, gamma=GAMMA,
    )
    world = World(SEED) if OBSERVATIONS is None else None
    prior, previous, steps = descend(agent, agent.D, 0), None, []
    for t in range(STEPS):
        observed = world.observe() if world else OBSERVATIONS[t]
        outcomes = {m: observed[place] for m, place in enumerate(OBSERVATION_PLACES) if place >= 0}
        beliefs, vfe = perceive(agent, evidence_of(outcomes), prior)
        beliefs = ascend(agent, beliefs, prior, steps)
        policy_posterior, efe, chosen = plan(agent, beliefs)
        action = chosen if ACTIONS is None else jnp.array([ACTIONS[t]])
        steps.append({
            "observation": observed,
            "prior": [p[0].tolist() for p in prior],
            "posterior": [q[0, -1].tolist() for q in beliefs],
            "variationalFreeEnergy": float(vfe.sum()),
            "expectedFreeEnergy": efe[0].tolist(),
            "policyPosterior": policy_posterior[0].tolist(),
            "action": action[0].tolist(),
        })
        if pa is not None or pb is not None:
            # B learns from the step before and this one. An action of -1 says that there was none before.
            earlier, taken = previous or (beliefs, -jnp.ones_like(action))
            pairs = [jnp.concatenate(pair, axis=1) for pair in zip(earlier, beliefs)]
            agent = agent.infer_parameters(beliefs, [jnp.array([[o]]) for o in outcomes.values()], taken, beliefs_B=pairs)
            if pa is not None:
                agent = tree_at(lambda x: x.A, agent, sharpened(agent.A, 1))
        advanced, previous = agent.update_empirical_prior(action, beliefs), (beliefs, action)
        moved = [p if (t + 1) % period == 0 else q[:, -1] for p, q, period in zip(advanced, beliefs, PERIODS)]
        prior = descend(agent, moved, t + 1)
        if world:
            steps[-1]["state"] = [world.state[f] for f in WORLD["FACTORS"]]
            world.move(steps[-1]["action"], t + 1)
    print(json.dumps({"modelName": MODEL_NAME, "notes": NOTES, "steps": steps}))


if __name__ == "__main__":
    main()
`;

const array = (tensor: Tensor | undefined, indent = ''): string =>
  tensor ? `jnp.array(${listLiteral(toNested(tensor), indent)}, dtype=float)` : 'None';
const arrays = (tensors: readonly (Tensor | undefined)[]): string =>
  blockList(tensors.map((tensor) => array(tensor, '    ')));
const vector = (data: Float64Array): Tensor => ({ shape: [data.length], data });

/** Agents that share a variable each have a copy of it, so their world needs tensors of its own. */
function worldOf({ factors, shared }: DiscreteModel): string {
  const own = factors.map((_, factor) => factor);
  const tensors = shared && [
    arrays(shared.world.modalities.map(({ likelihood }) => likelihood)),
    inlineList(shared.world.modalities.map((modality) => modality.factors)),
    arrays(shared.world.factors.map(({ transition }) => transition)),
    arrays(shared.world.factors.map(({ prior }) => vector(prior))),
  ];
  const entries = [
    ...['A', 'A_DEPENDENCIES', 'B', 'D'].map((name, at) => `"${name}": ${tensors?.[at] ?? name}`),
    `"FACTORS": ${inlineList(shared?.factors ?? own)}`,
    `"CONTROLS": ${inlineList(shared?.controls ?? own.map((factor) => [factor]))}`,
  ];
  return `{${entries.join(', ')}}`;
}

/** Renders a script with the checked tensors in it, so that it does not need the model's file. */
export function renderPymdp(checked: CheckedModel, options: GnnRunOptions): { script: string; notes: string[] } {
  const { model, policyLength, gamma, notes } = prepareDiscrete(checked, options);
  const { factors, modalities } = model;
  const { observations, actions, seed = checked.defaults.seed } = options;
  const settings = `
MODEL_NAME = ${stringLiteral(titleOf(checked.model))}
NOTES = ${blockList(notes.map(stringLiteral))}
POLICY_LENGTH = ${policyLength}
GAMMA = float(${gamma})
STEPS = ${stepCount(checked, model, options)}
SEED = ${seed}
# For each step, an index for each modality. None simulates a world instead.
OBSERVATIONS = ${observations ? inlineList(observations) : 'None'}
# For each step, an action for each factor. None lets the agent choose.
ACTIONS = ${actions ? inlineList(actions.map((row) => actionFor(model, row))) : 'None'}

# A[modality][outcome, a state of each factor in A_DEPENDENCIES[modality]]
A = ${arrays(modalities.map(({ likelihood }) => likelihood))}
A_DEPENDENCIES = ${inlineList(modalities.map((modality) => modality.factors))}
# B[factor][next state, previous state, action]
B = ${arrays(factors.map(({ transition }) => transition))}
C = ${arrays(modalities.map(({ preferences }) => vector(preferences)))}
D = ${arrays(factors.map(({ prior }) => vector(prior)))}
E = ${array(model.habit && vector(habitOverPolicies(model, policyLength)))}
A_COUNTS = ${arrays(modalities.map(({ counts }) => counts))}
B_COUNTS = ${arrays(factors.map(({ counts }) => counts))}
# The sensory precision of each modality, and the place of its outcome in an observation (-1 if it is not observed).
PRECISIONS = ${inlineList(modalities.map(({ precision = 1 }) => precision))}
OBSERVATION_PLACES = ${inlineList(observationPlaces(model))}
# A hierarchy, from the bottom up: a modality, the lower factor that is its outcome, and the steps of a sequence.
LINKS = ${inlineList((model.links ?? []).map(({ modality, lower, period }) => [modality, lower, period]))}
PERIODS = ${inlineList(periodsOf(model))}
# FACTORS gives the world's factor for each of the agent's, and CONTROLS the agent's factors whose actions move each.
WORLD = ${worldOf(model)}
`;
  return { script: HEAD + settings + LOOP, notes };
}
