import { listSome } from '../../common/text.js';
import type { DiscreteModel, Factor } from '../generative.js';
import { type NamedFactor, variableName } from './factors.js';
import type { TensorName } from './roles.js';
import type { GnnScope } from './scope.js';

/** Gives each axis the first unused factor of its size, going forward through `order`. */
function assign(sizes: readonly number[], order: readonly number[], factors: readonly Factor[]): number[] | undefined {
  const chosen: number[] = [];
  for (const size of sizes) {
    const fitting = order.filter((index) => factors[index]?.states.length === size && !chosen.includes(index));
    const next = fitting.find((index) => index > (chosen.at(-1) ?? -1)) ?? fitting[0];
    if (next === undefined) return undefined;
    chosen.push(next);
  }
  return chosen;
}

/** Whether a group such as `(s_b, s_a)>A` lists factors of one size in another order than that of the axes. */
function isListedOtherwise(scope: GnnScope, name: string, axes: readonly Factor[]): boolean {
  if (axes.length < 2) return false;
  return scope.model.connections.some(({ edges }) => {
    const sources = new Set(edges.flatMap(({ source, target }) => (target === name ? source : [])));
    const listed = [...sources].flatMap((source) => axes.find((axis) => axis.name === source) ?? []);
    return listed.some((first, at) =>
      listed
        .slice(at + 1)
        .some((later) => later.states.length === first.states.length && axes.indexOf(later) < axes.indexOf(first)),
    );
  });
}

/**
 * Finds the factors on the trailing axes of a likelihood. Their sizes usually decide. If several have the same size, the
 * connections into it decide, then a shared suffix, its other connections, a shared number, and last their order, which
 * is a guess.
 */
export function dependenciesOf(
  scope: GnnScope,
  { name, suffix }: TensorName,
  sizes: readonly number[],
  factors: readonly NamedFactor[],
): { factors: number[]; isGuess: boolean } | undefined {
  const where = (test: (factor: NamedFactor) => boolean): number[] =>
    factors.flatMap((factor, index) => (test(factor) ? [index] : []));
  const ofFittingSize = where(({ states }) => sizes.includes(states.length));
  const neighbours = new Set([name, variableName(scope, 'o', suffix)].flatMap((end) => scope.neighboursOf(end)));
  const numberIn = (text: string): string | undefined => /\d+$/.exec(text)?.[0];
  const hints = [
    ofFittingSize,
    where((factor) => scope.leadsTo(factor.name, name)),
    where((factor) => factor.suffix === suffix),
    where((factor) => neighbours.has(factor.name)).filter((index) => ofFittingSize.includes(index)),
    where((factor) => numberIn(suffix) !== undefined && numberIn(factor.suffix) === numberIn(suffix)),
  ];
  for (const hint of hints) {
    const chosen = hint.length === sizes.length ? assign(sizes, hint, factors) : undefined;
    if (chosen)
      return {
        factors: chosen,
        isGuess: isListedOtherwise(
          scope,
          name,
          chosen.map((index) => factors[index] as Factor),
        ),
      };
  }
  const guessed = assign(sizes, ofFittingSize, factors);
  return guessed && { factors: guessed, isGuess: true };
}

/** Names the connections from a state into a tensor that has no axis for it. */
export function missingAxes(scope: GnnScope, { factors, modalities }: DiscreteModel): string[] {
  const tensors = [...modalities, ...factors.map(({ tensorName }, own) => ({ tensorName, factors: [own] }))];
  const loose = tensors.flatMap(({ tensorName, factors: axes }) =>
    factors
      .filter(({ name }, at) => !axes.includes(at) && scope.leadsTo(name, tensorName))
      .map(({ name }) => `${name} to ${tensorName}`),
  );
  return loose.length > 0
    ? [`These connections are not run, since the tensor has no axis for the state: ${listSome(loose)}.`]
    : [];
}
