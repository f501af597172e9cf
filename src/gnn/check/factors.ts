import { edgesOf } from '../syntax/tree.js';
import { withoutOnes } from '../tensor.js';
import type { NamedFactor } from './dependencies.js';
import { inNumberOrder, type Roles, suffixStem } from './roles.js';
import type { GnnScope } from './scope.js';

/**
 * The factors that have neither a B nor a D: states that are numbered like the other factors, or lead into a
 * likelihood. A state such as `s_prime` is another factor at another time.
 */
export function statesWithoutTensors(
  scope: GnnScope,
  roles: Roles,
  factors: readonly NamedFactor[],
): { suffix: string; size: number }[] {
  if (factors.some(({ suffix }) => suffix === '')) return [];
  const stems = new Set(['f#', ...factors.map(({ suffix }) => suffixStem(suffix))]);
  const likelihoods = new Set(roles.A.map(({ name }) => name));
  const observed = new Set(
    edgesOf(scope.model).flatMap(({ source, target }) => (likelihoods.has(target) ? source : [])),
  );
  return [...scope.variables.keys()].flatMap((name) => {
    const [, suffix] = /^s_(.+)$/.exec(name) ?? [];
    const [size, ...more] = withoutOnes(scope.declaredShape(name) ?? []);
    if (!suffix || !size || more.length > 0 || /(?:^|_)(?:prime|next|prev|t)$/.test(suffix)) return [];
    const isKnown = factors.some((factor) => factor.name === name || factor.suffix === suffix);
    return !isKnown && (stems.has(suffixStem(suffix)) || observed.has(name)) ? [{ suffix, size }] : [];
  });
}

/** Sorts the factors by their states' order, which is the order of a likelihood's axes. */
export function inFactorOrder(scope: GnnScope, factors: readonly NamedFactor[]): NamedFactor[] {
  const { names } = scope;
  const areDeclared = factors.every(({ name }) => scope.has(name));
  const placeOf = ({ name, suffix }: NamedFactor): number =>
    areDeclared ? names.indexOf(name) : names.findIndex((one) => /^[sBD]_?(.*)/.exec(one)?.[1] === suffix);
  const places = new Map(factors.map((factor) => [factor, placeOf(factor)]));
  return inNumberOrder(factors.toSorted((a, b) => Number(places.get(a)) - Number(places.get(b))));
}
