import { setImmediate } from 'node:timers/promises';
import { cached, groupBy } from '../../common/collections.js';
import { differencesBetween, laterChanges } from '../../workspace/history.js';
import type { Parts } from '../parts.js';
import type { Schema } from '../schema/schema.js';
import type { Session } from '../session.js';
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

type Attempt = (schema: Schema, change: number) => Promise<Reversal | Refusal>;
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
async function clearWay(attempt: Attempt, suspects: Suspects, start: Schema, reverted: Obstacle): Promise<Step[]> {
  const [steps, waiting, taken]: [Step[], Obstacle[], Set<number>] = [[], [reverted], new Set()];
  for (let schema = start, last = waiting.at(-1); last; last = waiting.at(-1)) {
    const { change } = last;
    const outcome = await attempt(schema, change);
    if (!isRefusal(outcome)) {
      steps.push({ ...last, from: schema });
      schema = outcome.next;
      waiting.pop();
      continue;
    }
    const isLeft = (one: Obstacle): boolean => one.change > change && !taken.has(one.change);
    const next = suspects(outcome).find(isLeft) ?? suspects().find(isLeft);
    if (!next) return [];
    waiting.push(next);
    taken.add(next.change);
  }
  return steps;
}

/** Undefined if one of them is refused. */
async function inTurn(attempt: Attempt, start: Schema, series: readonly Obstacle[]): Promise<Step[] | undefined> {
  const steps: Step[] = [];
  let schema = start;
  for (const one of series) {
    const outcome = await attempt(schema, one.change);
    if (isRefusal(outcome)) return undefined;
    steps.push({ ...one, from: schema });
    schema = outcome.next;
  }
  return steps;
}

/** From the end, because a revert is only needed by those that follow it. The last is the one that was asked for. */
async function withoutNeedless(attempt: Attempt, series: readonly Step[]): Promise<readonly Step[]> {
  let steps = series;
  for (const [index, { from }] of [...series.entries()].slice(0, -1).reverse()) {
    const rest = await inTurn(attempt, from, steps.slice(index + 1));
    if (rest) steps = [...steps.slice(0, index), ...rest];
  }
  return steps.length < series.length ? withoutNeedless(attempt, steps) : steps;
}

/** The changes to revert first, in order. Together they are enough, and none of them can be left out. */
export async function findObstacles(parts: Parts, session: Session, reverted: number): Promise<readonly Obstacle[]> {
  const { tx, schema } = session;
  const differences = new Map<number, ReturnType<typeof differencesBetween>>();
  const attempt: Attempt = async (state, change) => {
    await setImmediate();
    return reverse(parts, state, await cached(differences, change, () => differencesBetween(tx, change - 1, change)));
  };
  const [suspects, asked] = [await suspectsAfter(session, reverted), { change: reverted, names: [] }];
  const found = await clearWay(attempt, suspects, schema, asked);
  // Reverts out of order can end in documents that history never had. Going straight back through it cannot.
  const enough = found.length > 0 ? found : await inTurn(attempt, schema, [...suspects(), asked]);
  return (await withoutNeedless(attempt, enough ?? [])).slice(0, -1);
}
