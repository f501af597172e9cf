import { groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { CheckedModel } from '../check/check.js';
import type { GnnRunOptions } from '../engine/prepare.js';
import { type GnnRun, runModel } from '../engine/run.js';
import { GNN_LIMITS } from '../limits.js';
import { edgesOf } from '../syntax/tree.js';
import { product } from '../tensor.js';
import { BEAT_SECONDS, type Beat } from './wav.js';

const MOST_BEATS = GNN_LIMITS.soundSeconds / BEAT_SECONDS;
const MOST_TONES = 12;
const PENTATONIC = [0, 2, 4, 7, 9];
const DEGREES = 20;

/**
 * Maps a degree to four octaves of the major pentatonic scale from 220 Hz, on which no chord is harsh. It wraps around.
 */
function pitch(degree: number): number {
  const place = degree % DEGREES;
  return 220 * 2 ** (Math.floor(place / PENTATONIC.length) + (PENTATONIC[place % PENTATONIC.length] ?? 0) / 12);
}

/** Makes a note for each variable. Larger variables are lower, and more connected ones are louder. */
export function scoreOfModel({ model, scope }: CheckedModel): Beat[] {
  const ends = groupBy(
    edgesOf(model).flatMap(({ source, target }) => [source, target]),
    (name) => name,
  );
  return [...scope.variables.keys()].slice(0, MOST_BEATS).map((name) => {
    const doublings = Math.round(Math.log2(product(scope.declaredShape(name) ?? []) || 1));
    const loudness = Math.min(1, 0.25 + 0.15 * (ends.get(name)?.length ?? 0));
    return { tones: [{ hertz: pitch(Math.max(0, 14 - doublings)), loudness }], tremolo: 0 };
  });
}

/** Makes a chord from each step's belief. The step's free energy sets the tremolo. */
export function scoreOfRun({ steps }: GnnRun): Beat[] {
  return steps.slice(0, MOST_BEATS).map(({ posterior, variationalFreeEnergy }) => {
    const tones =
      'mean' in posterior
        ? posterior.mean.map((mean, axis, { length }) => ({
            hertz: pitch(5 + 3 * (axis % 4)) * 2 ** Math.tanh(mean / 4),
            loudness: 1 / length,
          }))
        : posterior.flatMap((belief, factor) =>
            belief.map((probability, state) => ({
              hertz: pitch(state + 5 * factor),
              loudness: probability / posterior.length,
            })),
          );
    return {
      tones: tones.sort((a, b) => b.loudness - a.loudness).slice(0, MOST_TONES),
      tremolo: 1 - Math.exp(-Math.max(0, variationalFreeEnergy) / 2),
    };
  });
}

/** Scores the run if `of` asks for it or the options describe one, and otherwise the model. */
export function scoreOf(checked: CheckedModel, options: GnnRunOptions & { readonly of?: 'model' | 'run' }): Beat[] {
  const { observations, actions, steps, seed, policyLength, gamma, normalize, part } = options;
  const describesRun =
    (observations ?? actions ?? steps ?? seed ?? policyLength ?? gamma ?? normalize ?? part) !== undefined;
  const { of = describesRun ? 'run' : 'model' } = options;
  const beats = of === 'run' ? scoreOfRun(runModel(checked, options)) : scoreOfModel(checked);
  if (beats.length > 0) return beats;
  throw new ModelwrightError('VALIDATION_ERROR', 'The model declares no variables, so there is nothing to hear.');
}
