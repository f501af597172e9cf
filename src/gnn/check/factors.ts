import type { Factor } from '../generative.js';
import { product, withoutOnes } from '../tensor.js';
import { inNumberOrder, type Roles, suffixStem } from './roles.js';
import type { GnnScope } from './scope.js';

export interface NamedFactor extends Factor {
  readonly suffix: string;
}

/** A declared state that has neither a B nor a D. */
export interface BareState {
  readonly name: string;
  readonly suffix: string;
  readonly size: number;
  /** A `joint` state lists the combinations of the other factors' states. */
  readonly role: 'factor' | 'joint' | 'unused';
}

/** The name of the variable with this letter and suffix. A number may follow the letter directly, as in `s1`. */
export function variableName(scope: GnnScope, letter: string, suffix: string): string {
  if (suffix === '' || (/^\d+$/.test(suffix) && scope.has(letter + suffix))) return letter + suffix;
  return `${letter}_${suffix}`;
}

/**
 * A state without tensors is a factor if it is numbered like the other factors, or leads into a likelihood or its
 * outcome. A state such as `s_prime` is another factor at another time.
 */
export function statesWithoutTensors(scope: GnnScope, roles: Roles, factors: readonly NamedFactor[]): BareState[] {
  if (factors.some(({ suffix }) => suffix === '')) return [];
  const stems = new Set(['f#', ...factors.map(({ suffix }) => suffixStem(suffix))]);
  const observers = roles.A.flatMap(({ name, suffix }) => [name, variableName(scope, 'o', suffix)]);
  const combinations = factors.length > 1 && product(factors.map(({ states }) => states.length));
  return [...scope.variables.keys()].flatMap((name) => {
    const [, suffix] = /^s(?:_|(?=\d+$))(.+)$/.exec(name) ?? [];
    const [size, ...more] = withoutOnes(scope.declaredShape(name) ?? []);
    if (!suffix || !size || more.length > 0 || /(?:^|_)(?:prime|next|prev|t)(?:_f\d+|[+-]\d+)?$/.test(suffix))
      return [];
    if (factors.some((factor) => factor.name === name || factor.suffix === suffix)) return [];
    const isJoint =
      size === combinations && (/joint/.test(suffix) || factors.every((one) => scope.leadsTo(one.name, name)));
    const isFactor = stems.has(suffixStem(suffix)) || observers.some((observer) => scope.leadsTo(name, observer));
    return [{ name, suffix, size, role: isJoint ? 'joint' : isFactor ? 'factor' : 'unused' }];
  });
}

/** Sorts the factors by their states' order, which is the order of a likelihood's axes. */
export function inFactorOrder(scope: GnnScope, factors: readonly NamedFactor[]): NamedFactor[] {
  const { names } = scope;
  // A declared state holds its own place, whatever tensors it has. Only an undeclared one goes by its first tensor.
  const placeOf = ({ name, suffix }: NamedFactor): number =>
    scope.has(name) ? names.indexOf(name) : names.findIndex((one) => /^[BD]_?(.*)/.exec(one)?.[1] === suffix);
  const places = new Map(factors.map((factor) => [factor, placeOf(factor)]));
  return inNumberOrder(factors.toSorted((a, b) => Number(places.get(a)) - Number(places.get(b))));
}
