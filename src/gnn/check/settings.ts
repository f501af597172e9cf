import { quote } from '../../common/text.js';
import { type DiscreteModel, jointActionCount, lengthOfPolicies } from '../generative.js';
import { readLiteral } from '../syntax/literal.js';
import type { GnnFindings } from './findings.js';
import { type GnnScope, scalarOf } from './scope.js';

/** What a run uses unless its caller says otherwise. */
export interface RunDefaults {
  readonly steps: number;
  readonly seed: number;
  readonly policyLength: number;
  readonly gamma: number;
  readonly policyLengthSource?: string;
  /** The names that were read for the planning settings. */
  readonly names: readonly string[];
  /** The names that could have given a planning setting, but disagree with it or are not usable. */
  readonly overruled: readonly { readonly setting: 'policyLength' | 'gamma'; readonly message: string }[];
}

/** A number that the file gives for a setting. */
interface Stated {
  readonly name: string;
  readonly value?: number;
  readonly line?: number;
}

const HORIZON_KEYS = ['policy_len', 'policy_length', 'planning_horizon', 'policy_horizon', 'planning_depth'];

/** Looks in ModelParameters, then among the values, then in Time. A word may name another number. */
function statedAs(scope: GnnScope, name: string): Stated[] {
  const numberOf = (key: string): number | undefined => scalarOf(scope.settings.get(key) ?? scope.values.get(key));
  const [assignment, inTime] = [scope.settings.get(name) ?? scope.values.get(name), scope.model.time[name]];
  const text = assignment?.text ?? (typeof inTime === 'string' ? inTime : undefined);
  if (text === undefined) return [];
  const value = scalarOf(assignment ?? readLiteral(text)) ?? numberOf(text);
  return [{ name, value, line: assignment?.line }];
}

/** γ is also the usual name of a discount, so as a variable it needs a term, a comment or a connection to the policy. */
function policyPrecisionNames(scope: GnnScope): string[] {
  const isPrecision = (name: string): boolean => {
    const said = `${scope.terms.get(name)?.text} ${scope.variables.get(name)?.comment}`;
    if (scope.terms.get(name)?.text === 'PolicyPrecision') return true;
    if (!['γ', 'gamma'].includes(name) || /discount|sensory|likelihood/i.test(said)) return false;
    return /precision/i.test(said) || ['π', 'pi'].some((policy) => scope.leadsTo(name, policy));
  };
  const keys = [...scope.settings.keys()].filter((key) => ['γ', 'gamma'].includes(key));
  const named = [...scope.settings.keys(), ...scope.values.keys()].filter((key) =>
    /^(?:efe_)?policy_precision(?:_gamma)?$/.test(key),
  );
  return [...new Set([...keys, ...named, ...[...scope.values.keys()].filter(isPrecision)])];
}

export function readDefaults(scope: GnnScope, model: DiscreteModel | undefined, findings: GnnFindings): RunDefaults {
  const isCount = (value?: number): boolean => Number.isInteger(value) && Number(value) >= 1;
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
  const overruled: RunDefaults['overruled'][number][] = [];
  /** Takes the first usable number, and reports each other that differs. */
  const choose = (setting: 'policyLength' | 'gamma', all: readonly Stated[], isUsable: (value?: number) => boolean) => {
    const chosen = all.find(({ value }) => isUsable(value));
    for (const { name, value, line } of model ? all : []) {
      if (chosen && value === chosen.value) continue;
      const reason = isUsable(value)
        ? `is ${value}, but ${chosen?.name} gives ${chosen?.value}`
        : 'is not a usable number';
      const message = `${name} ${reason}, so it does not set ${setting}.`;
      overruled.push({ setting, message });
      if (isUsable(value)) findings.warn('statedSize', line, message);
    }
    return chosen;
  };

  const [length] = [read('policy_len', 1, 'whole number'), read('gamma', 0, 'number')];
  const ofHabit = model?.habit && lengthOfPolicies(model.habit.length, jointActionCount(model));
  // An E over whole policies fits no other length. One over actions fits all.
  const fixed = !length && ofHabit && ofHabit > 1 ? [{ name: 'E', value: ofHabit }] : [];
  const horizon = choose('policyLength', [...fixed, ...HORIZON_KEYS.flatMap((key) => statedAs(scope, key))], isCount);
  const precisions = policyPrecisionNames(scope).flatMap((name) => statedAs(scope, name));
  const precision = choose('gamma', precisions, (value) => Number(value) >= 0);
  const duration = statedAs(scope, 'ModelTimeHorizon').find(({ value }) => isCount(value));
  return {
    steps: read('num_timesteps', 1, 'whole number') ?? duration?.value ?? 20,
    seed: read('random_seed', 0, 'whole number') ?? 0,
    policyLength: horizon?.value ?? 1,
    gamma: precision?.value ?? 16,
    policyLengthSource: horizon?.name,
    names: [...HORIZON_KEYS, ...precisions.map(({ name }) => name)],
    overruled,
  };
}

function checkPolicyCount(scope: GnnScope, actions: number, findings: GnnFindings): void {
  const horizon = HORIZON_KEYS.map((key) => scope.settings.get(key)).find(Boolean);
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
