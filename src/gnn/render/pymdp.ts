import type { CheckedModel } from '../check/check.js';
import { habitOverPolicies } from '../engine/agent.js';
import { type GnnRunOptions, prepareDiscrete } from '../engine/prepare.js';
import { stepCount } from '../engine/run.js';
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
from pymdp.agent import Agent
`;

const LOOP = `

class World:
    """Follows A, B and D. Its generator is Mulberry32, so that a seed means what it does in Modelwright."""

    def __init__(self, seed):
        self.bits = seed % 2**32
        self.state = [self.draw(d) for d in D]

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

    def observe(self):
        return [self.draw(a[(..., *(self.state[f] for f in factors))]) for a, factors in zip(A, A_DEPENDENCIES)]

    def move(self, action):
        self.state = [self.draw(b[:, s, u]) for b, s, u in zip(B, self.state, action)]


def believed(truths, counts):
    """The agent's tensors and their Dirichlet counts. pymdp learns all or none, so a known one gets huge counts."""
    if all(count is None for count in counts):
        return list(truths), None
    counts = [truth * 1e18 if count is None else count for truth, count in zip(truths, counts)]
    return [count / count.sum(0) for count in counts], counts


@jax.jit
def think(agent, observation, prior):
    beliefs, info = agent.infer_states(observation, empirical_prior=prior, return_info=True)
    policy_posterior, negative_efe = agent.infer_policies(beliefs)
    return beliefs, info["vfe"], policy_posterior, -negative_efe, agent.sample_action(policy_posterior)


def main():
    (a, pa), (b, pb) = believed(A, A_COUNTS), believed(B, B_COUNTS)
    agent = Agent(
        A=a, B=b, C=list(C), D=list(D), E=E, pA=pa, pB=pb, learn_A=pa is not None, learn_B=pb is not None,
        A_dependencies=A_DEPENDENCIES, policy_len=POLICY_LENGTH, gamma=GAMMA,
    )
    world = World(SEED) if OBSERVATIONS is None else None
    prior, previous, steps = agent.D, None, []
    for t in range(STEPS):
        observed = world.observe() if world else OBSERVATIONS[t]
        observation = [jnp.array([outcome]) for outcome in observed]
        beliefs, vfe, policy_posterior, efe, chosen = think(agent, observation, prior)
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
            agent = agent.infer_parameters(beliefs, [o[:, None] for o in observation], taken, beliefs_B=pairs)
        prior, previous = agent.update_empirical_prior(action, beliefs), (beliefs, action)
        if world:
            steps[-1]["state"] = world.state
            world.move(steps[-1]["action"])
    print(json.dumps({"modelName": MODEL_NAME, "notes": NOTES, "steps": steps}))


if __name__ == "__main__":
    main()
`;

const array = (tensor: Tensor | undefined, indent = ''): string =>
  tensor ? `jnp.array(${listLiteral(toNested(tensor), indent)}, dtype=float)` : 'None';
const arrays = (tensors: readonly (Tensor | undefined)[]): string =>
  blockList(tensors.map((tensor) => array(tensor, '    ')));
const vector = (data: Float64Array): Tensor => ({ shape: [data.length], data });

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
ACTIONS = ${actions ? inlineList(actions) : 'None'}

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
`;
  return { script: HEAD + settings + LOOP, notes };
}
