import type { Factor } from '../generative.js';
import { edgesOf } from '../syntax/tree.js';
import type { TensorName } from './roles.js';
import type { GnnScope } from './scope.js';

export interface NamedFactor extends Factor {
  readonly suffix: string;
}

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

/**
 * Finds the factors on the trailing axes of a likelihood. Their sizes usually decide. If several have the same size, a
 * shared suffix decides, then the connections, then a shared number, and last their order, which is a guess.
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
  const ends = [name, `o_${suffix}`];
  const neighbours = new Set(
    edgesOf(scope.model).flatMap(({ source, target }) =>
      ends.includes(target) ? [source] : ends.includes(source) ? [target] : [],
    ),
  );
  const numberIn = (text: string): string | undefined => /\d+$/.exec(text)?.[0];
  const hints = [
    ofFittingSize,
    where((factor) => factor.suffix === suffix),
    where((factor) => neighbours.has(factor.name)).filter((index) => ofFittingSize.includes(index)),
    where((factor) => numberIn(suffix) !== undefined && numberIn(factor.suffix) === numberIn(suffix)),
  ];
  for (const hint of hints) {
    const chosen = hint.length === sizes.length ? assign(sizes, hint, factors) : undefined;
    if (chosen) return { factors: chosen, isGuess: false };
  }
  const guessed = assign(sizes, ofFittingSize, factors);
  return guessed && { factors: guessed, isGuess: true };
}
