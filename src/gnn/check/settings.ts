import { quote } from '../../common/text.js';
import { type DiscreteModel, jointActionCount, lengthOfPolicies } from '../generative.js';
import type { GnnFindings } from './findings.js';
import { type GnnScope, scalarOf } from './scope.js';

/** What a run uses unless its caller says otherwise. */
export interface RunDefaults {
  readonly steps: number;
  readonly seed: number;
  readonly policyLength: number;
  readonly gamma: number;
}

export function readDefaults(scope: GnnScope, model: DiscreteModel | undefined, findings: GnnFindings): RunDefaults {
  const read = (key: string, least: number, kind: 'whole number' | 'number'): number | undefined => {
    const setting = scope.settings.get(key);
    const value = scalarOf(setting);
    if (!setting || (value !== undefined && value >= least && (kind === 'number' || Number.isInteger(value))))
      return value;
    findings.error(
      'badSetting',
      setting.line,
      `${key} is ${quote(setting.text)}, but must be a ${kind} from ${least} up.`,
    );
    return undefined;
  };
  const lengthOfHabit = model?.habit && lengthOfPolicies(model.habit.length, jointActionCount(model));
  return {
    steps: read('num_timesteps', 1, 'whole number') ?? 20,
    seed: read('random_seed', 0, 'whole number') ?? 0,
    policyLength: read('policy_len', 1, 'whole number') ?? lengthOfHabit ?? 1,
    gamma: read('gamma', 0, 'number') ?? 16,
  };
}

function checkPolicyCount(scope: GnnScope, actions: number, findings: GnnFindings): void {
  const horizon = scope.settings.get('policy_len') ?? scope.settings.get('planning_horizon');
  const length = scalarOf(horizon);
  const stated = scalarOf(scope.settings.get('num_policies')) ?? scope.declaredShape('E')?.[0];
  if (!horizon || length === undefined || stated === undefined || [actions, actions ** length].includes(stated)) return;
  const message = `${horizon.name} is ${length}, and ${actions} actions then make ${actions ** length} policies`;
  findings.warn('statedSize', horizon.line, `${message}, but the model declares ${stated}.`);
}

/** Compares the sizes that ModelParameters states with those of the tensors. */
export function checkStatedSizes(scope: GnnScope, model: DiscreteModel, findings: GnnFindings): void {
  const actions = jointActionCount(model);
  checkPolicyCount(scope, actions, findings);
  // With several factors or modalities, files disagree on what these keys count.
  if (model.factors.length > 1 || model.modalities.length > 1) return;
  const outcomes = model.modalities[0]?.outcomes.length;
  const states = model.factors[0]?.states.length;
  const sizes = { num_hidden_states: states, num_obs: outcomes, num_observations: outcomes, num_actions: actions };
  for (const [key, size] of Object.entries(sizes)) {
    const setting = scope.settings.get(key);
    const stated = scalarOf(setting);
    if (stated !== undefined && Math.max(stated, 1) !== size)
      findings.warn('statedSize', setting?.line, `${key} is ${stated}, but the tensors have ${size}.`);
  }
}
