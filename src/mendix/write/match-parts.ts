import type { PartIdentity } from '../encode/wanted.js';

/** These have no name, so one that shares no key with any other can still stand for it. */
const UNNAMED = /TimerBoundaryEvent$|^ParallelSplitOutcome$/;

/** Keeps the longest run of places that rise, so that moving one element does not renew the others. */
function rising(places: readonly number[]): number[] {
  const runs: number[][] = [];
  const longest = (some: readonly number[][]): number[] => some.reduce((a, b) => (b.length > a.length ? b : a), []);
  for (const place of places.filter((one) => one >= 0))
    runs.push([...longest(runs.filter((run) => (run.at(-1) ?? 0) < place)), place]);
  const kept = new Set(longest(runs));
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
  return isOrdered ? rising(places) : places;
}
