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

/** The stages in which this workspace made the change with that stamp. Undefined if it has not, or has reverted them. */
export async function stagesOfStamp(
  { tx }: Session,
  { places }: Promoted,
  stamp: string,
): Promise<{ change: number; stages: Stage[] } | undefined> {
  const place = places.get(stamp);
  if (!place || place.isReverted) return undefined;
  const stages = await readStages(tx, place.change);
  return { change: place.change, stages: stages.filter(({ origin }) => place.isOwn || origin?.stamps.includes(stamp)) };
}
