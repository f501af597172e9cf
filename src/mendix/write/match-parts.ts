import type { PartIdentity } from '../encode/wanted.js';

/** These have no name, so one that shares no key with any other can still stand for it. */
const UNNAMED = /TimerBoundaryEvent$|^ParallelSplitOutcome$/;

interface Run {
  readonly places: readonly number[];
  readonly weight: number;
}

/**
 * Keeps the longest run of places that rise, so that moving one element does not renew the others. An element that the
 * script has not touched outweighs all that it has.
 */
function rising(places: readonly number[], wanted: readonly PartIdentity[]): number[] {
  const runs: Run[] = [];
  const best = (some: readonly Run[]): Run =>
    some.reduce((a, b) => (b.weight > a.weight ? b : a), { places: [], weight: 0 });
  for (const [index, place] of places.entries()) {
    if (place < 0) continue;
    const run = best(runs.filter((one) => (one.places.at(-1) ?? 0) < place));
    runs.push({ places: [...run.places, place], weight: run.weight + (wanted[index]?.stays ? places.length : 1) });
  }
  const kept = new Set(best(runs).places);
  return places.map((place) => (kept.has(place) ? place : -1));
}

/** For each wanted element, the place of the held one that it is, or -1. */
export function matchParts(
  wanted: readonly PartIdentity[],
  held: readonly (PartIdentity | undefined)[],
  isOrdered: boolean,
): number[] {
  const pairs = wanted.flatMap(({ kind, keys }, index) =>
    held.flatMap((other, place) => {
      const shared = other?.kind === kind ? keys.filter((key) => other.keys.includes(key)).length : -1;
      return shared > 0 || (shared === 0 && UNNAMED.test(kind)) ? { index, place, shared } : [];
    }),
  );
  const places = wanted.map(() => -1);
  for (const { index, place } of pairs.sort((a, b) => b.shared - a.shared))
    if (places[index] === -1 && !places.includes(place)) places[index] = place;
  return isOrdered ? rising(places, wanted) : places;
}
