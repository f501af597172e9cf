import { ModelwrightError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import type { Session } from '../../records/index.js';
import { listStages, readStages, type Stage } from '../../workspace/stages.js';
import type { Ids } from './merge.js';
import { readStamps, revertedAmong } from './stamps.js';

/** What this workspace already has of other workspaces' changes. */
export interface Promoted {
  /** By a stamp: the last change here that is, or that brought, that change. */
  readonly places: ReadonlyMap<
    string,
    { readonly change: number; readonly isOwn: boolean; readonly isReverted: boolean }
  >;
  readonly ids: Ids;
}

export async function readPromoted({ tx, schema }: Session): Promise<Promoted> {
  const changes = await readStamps(tx);
  const reverted = revertedAmong(changes);
  const placeOf = (change: number, isOwn: boolean) => ({
    change,
    isOwn,
    isReverted: reverted.has(changes[change - 1]?.stamp ?? ''),
  });
  const places = new Map(changes.map(({ stamp, change }) => [stamp, placeOf(change, true)]));
  const ids: Record<string, string> = {};
  for (const { change, origin } of await listStages(tx, 0, schema.version)) {
    for (const stamp of origin?.stamps ?? []) places.set(stamp, placeOf(change, false));
    Object.assign(ids, origin?.ids);
  }
  return { places, ids };
}

/** The stages in which this workspace made the changes with these stamps, whether or not it has reverted them since. */
export async function stagesOfStamps(
  { tx }: Session,
  { places }: Promoted,
  stamps: readonly string[],
): Promise<{ change: number; stages: Stage[]; isReverted: boolean } | undefined> {
  const all = stamps.flatMap((stamp) => places.get(stamp) ?? []);
  const standing = all.filter(({ isReverted }) => !isReverted);
  const numbers = [...new Set(standing.map(({ change }) => String(change)))];
  if (numbers.length > 1) {
    const message = `The clone has reverted at once what this workspace got in its changes ${listSome(numbers)}.`;
    throw new ModelwrightError('CONFLICT', message, {
      hint: 'Nothing was changed. Revert those here, and promote again.',
    });
  }
  const place = standing[0] ?? all[0];
  if (!place) return undefined;
  const stages = (await readStages(tx, place.change)).filter(
    ({ origin }) => place.isOwn || origin?.stamps.some((stamp) => stamps.includes(stamp)),
  );
  return { change: place.change, stages, isReverted: place.isReverted };
}
