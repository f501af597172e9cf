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

// Which later changes are in the way of a revert is found by trying, in memory, what the user would do.

export interface Obstacle {
  readonly change: number;
  /** Of the documents through which it is in the way. */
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

/** Looks into changes, until the search has had its time. */
class Trials {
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

  /** The first of them that touched a part that the change touched too. */
  async firstOverlapping(change: number, suspects: readonly Obstacle[]): Promise<Obstacle | undefined> {
    const own = await this.#pathsOf(change);
    const overlaps = (path: string): boolean => own.some((one) => one.startsWith(path) || path.startsWith(one));
    for (const suspect of suspects) if ((await this.#pathsOf(suspect.change)).some(overlaps)) return suspect;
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

/** The later changes, newest first, that touched the documents that a refusal is about. Without one, all of them. */
type Suspects = (refusal?: Refusal) => Obstacle[];

async function suspectsAfter({ tx, schema }: Session, reverted: number): Promise<Suspects> {
  const later = await laterChanges(tx, reverted);
  // An error may name a document as it was called before.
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

/** Reverts the likeliest suspect until the change itself can go. The series is enough, but may hold too much. */
async function clearWay(trials: Trials, suspects: Suspects, start: Schema, reverted: Obstacle): Promise<Step[]> {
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
    const named = suspects(outcome).filter(isLeft);
    // Each needless guess must be tried out again against all the rest, which takes quadratic time.
    const next = (await trials.firstOverlapping(change, named)) ?? named[0] ?? suspects().find(isLeft);
    if (!next) return [];
    waiting.push(next);
    taken.add(next.change);
  }
  return steps;
}

/** Undefined if one of them is refused. */
async function inTurn(trials: Trials, start: Schema, series: readonly Obstacle[]): Promise<Step[] | undefined> {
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

/** From the end, because a revert is only needed by those that follow it. The last is the one that was asked for. */
async function withoutNeedless(trials: Trials, series: readonly Step[]): Promise<readonly Step[]> {
  let steps = series;
  for (const [index, { from }] of [...series.entries()].slice(0, -1).reverse()) {
    const rest = await inTurn(trials, from, steps.slice(index + 1));
    if (rest) steps = [...steps.slice(0, index), ...rest];
  }
  return steps.length < series.length ? withoutNeedless(trials, steps) : steps;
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
  const trials = new Trials(parts, session);
  const [suspects, asked] = [await suspectsAfter(session, reverted), { change: reverted, names: [] }];
  try {
    const found = await clearWay(trials, suspects, schema, asked);
    // Reverts out of order can end in documents that history never had. Going straight back through it cannot.
    const enough = found.length > 0 ? found : await inTurn(trials, schema, [...suspects(), asked]);
    return (await withoutNeedless(trials, enough ?? [])).slice(0, -1);
  } catch (error) {
    if (error instanceof OutOfTime) return undefined;
    throw error;
  }
}
