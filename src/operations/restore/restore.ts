import type { Session } from '../../records/index.js';
import { recordsOfCall, undoCall } from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { Handlers } from './handlers.js';

export interface Restored {
  /** Records that the call had deleted, updated and created, in this order. */
  readonly recreated: number;
  readonly updated: number;
  readonly deleted: number;
}

/**
 * Takes back all that one call wrote, or nothing. The restore is a call like any other. Event handlers are asked in
 * `offline`, which must keep them from acting outside.
 */
export async function restoreCall(session: Session, call: string, offline: InPart): Promise<Restored> {
  const handlers = new Handlers(session, offline, call);
  const types = await undoCall(session, call, (doomed) => handlers.requireDeletable(doomed));
  await handlers.requireCommittable(types);
  const counts = { create: 0, update: 0, delete: 0 };
  for await (const records of recordsOfCall(session, call))
    for (const { ops } of records) for (const op of ops) counts[op]++;
  return { recreated: counts.delete, updated: counts.update, deleted: counts.create };
}
