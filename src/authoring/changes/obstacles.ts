import { setImmediate } from 'node:timers/promises';
import { cached, groupBy } from '../../common/collections.js';
import { LIMITS } from '../../common/limits.js';
import type { Schema } from '../../core/index.js';
import { fromDocument, MDL_LANGUAGE } from '../../mdl/documents.js';
import { touchedParts } from '../../mdl/plan/undo.js';
import type { Session } from '../../records/index.js';
import { type Difference, differencesBetween, laterChanges } from '../../workspace/history.js';
import type { Parts } from '../parts.js';
import { isRefusal, type Refusal, type Reversal, reverse } from './reversal.js';

// Finds the later changes that block a revert, by trying in memory the reverts that the user would make.

export interface Obstacle {
  readonly change: number;
  /** The names of the documents through which it blocks the revert. */
  readonly names: readonly string[];
}

/** One revert of a series, and the documents that it was tried on. */
interface Step extends Obstacle {
  readonly from: Schema;
}

class OutOfTime extends Error {}

function pathsOf({ before, after }: Difference): string[] {
  const id = `${(before ?? after)?.id}/`;
  if (!before || after?.language !== MDL_LANGUAGE) return [id];
  return touchedParts(fromDocument(before), fromDocument(after)).map((path) => id + path);
}

/** Tries reverts and reads changes, until the search runs out of time. */
class RevertTrials {
  readonly #parts: Parts;
  readonly #session: Session;
  readonly #ends = performance.now() + LIMITS.obstacleSearchMs;
  readonly #differences = new Map<number, Promise<Difference[]>>();
  readonly #paths = new Map<number, Promise<string[]>>();

  constructor(parts: Parts, session: Session) {
    this.#parts = parts;
    this.#session = session;
  }

  async revert(schema: Schema, change: number): Promise<Reversal | Refusal> {
    return reverse(this.#parts, schema, await this.#read(change));
  }

  /** Returns the first candidate that touched a part that the change also touched. */
  async firstOverlapping(change: number, candidates: readonly Obstacle[]): Promise<Obstacle | undefined> {
    const own = await this.#pathsOf(change);
    const overlaps = (path: string): boolean => own.some((one) => one.startsWith(path) || path.startsWith(one));
    for (const candidate of candidates) if ((await this.#pathsOf(candidate.change)).some(overlaps)) return candidate;
    return undefined;
  }

  #pathsOf(change: number): Promise<string[]> {
    return cached(this.#paths, change, async () => (await this.#read(change)).flatMap(pathsOf));
  }

  async #read(change: number): Promise<Difference[]> {
    await setImmediate();
    if (performance.now() > this.#ends) throw new OutOfTime();
    return cached(this.#differences, change, () => differencesBetween(this.#session.tx, change - 1, change));
  }
}

/** Lists the later changes that touched the documents in a refusal, newest first. Without a refusal, it lists all. */
type Candidates = (refusal?: Refusal) => Obstacle[];

async function candidatesAfter({ tx, schema }: Session, reverted: number): Promise<Candidates> {
  const later = await laterChanges(tx, reverted);
  // An error may use a document's earlier name.
  const since = await differencesBetween(tx, reverted, schema.version);
  const documents = [...since.flatMap(({ before }) => before ?? []), ...later.map(({ document }) => document)];
  return (refusal) => {
    const ids = new Set(documents.filter((document) => refusal?.concerns(document) ?? true).map(({ id }) => id));
    const touching = later.filter(({ document }) => ids.has(document.id)).toReversed();
    return [...groupBy(touching, ({ change }) => change)].map(([change, revisions]) => ({
      change,
      names: revisions.map(({ document }) => document.name).reverse(),
    }));
  };
}

/**
 * Reverts the most likely candidate until the change itself can be reverted. The series suffices, but may have extra
 * steps.
 */
async function findRevertSeries(
  trials: RevertTrials,
  candidates: Candidates,
  start: Schema,
  reverted: Obstacle,
): Promise<Step[]> {
  const [steps, waiting, taken]: [Step[], Obstacle[], Set<number>] = [[], [reverted], new Set()];
  for (let schema = start, last = waiting.at(-1); last; last = waiting.at(-1)) {
    const { change } = last;
    const outcome = await trials.revert(schema, change);
    if (!isRefusal(outcome)) {
      steps.push({ ...last, from: schema });
      schema = outcome.next;
      waiting.pop();
      continue;
    }
    const isLeft = (one: Obstacle): boolean => one.change > change && !taken.has(one.change);
    const named = candidates(outcome).filter(isLeft);
    // Prefer an overlapping change: each wrong guess must later be retried against all the rest, which takes quadratic
    // time.
    const next = (await trials.firstOverlapping(change, named)) ?? named[0] ?? candidates().find(isLeft);
    if (!next) return [];
    waiting.push(next);
    taken.add(next.change);
  }
  return steps;
}

/** Tries the reverts in order. Returns undefined if one is refused. */
async function tryInOrder(
  trials: RevertTrials,
  start: Schema,
  series: readonly Obstacle[],
): Promise<Step[] | undefined> {
  const steps: Step[] = [];
  let schema = start;
  for (const one of series) {
    const outcome = await trials.revert(schema, one.change);
    if (isRefusal(outcome)) return undefined;
    steps.push({ ...one, from: schema });
    schema = outcome.next;
  }
  return steps;
}

/**
 * Removes the unnecessary reverts, from the end, because only later reverts can need an earlier one. The last was asked
 * for.
 */
async function withoutUnneeded(trials: RevertTrials, series: readonly Step[]): Promise<readonly Step[]> {
  let steps = series;
  for (const [index, { from }] of [...series.entries()].slice(0, -1).reverse()) {
    const rest = await tryInOrder(trials, from, steps.slice(index + 1));
    if (rest) steps = [...steps.slice(0, index), ...rest];
  }
  return steps.length < series.length ? withoutUnneeded(trials, steps) : steps;
}

/**
 * The changes to revert first, in order. Together they are enough, and none of them can be left out. Undefined if the
 * search runs out of time.
 */
export async function findObstacles(
  parts: Parts,
  session: Session,
  reverted: number,
): Promise<readonly Obstacle[] | undefined> {
  const { schema } = session;
  const trials = new RevertTrials(parts, session);
  const [candidates, asked] = [await candidatesAfter(session, reverted), { change: reverted, names: [] }];
  try {
    const found = await findRevertSeries(trials, candidates, schema, asked);
    // Reverting out of order can reach documents that never existed, and get stuck. Reverting newest first always
    // works.
    const enough = found.length > 0 ? found : await tryInOrder(trials, schema, [...candidates(), asked]);
    return (await withoutUnneeded(trials, enough ?? [])).slice(0, -1);
  } catch (error) {
    if (error instanceof OutOfTime) return undefined;
    throw error;
  }
}
