import { cached } from '../../common/collections.js';
import { requireHeapRoom } from '../../common/heap.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Records } from '../logic.js';
import type { Session } from '../session.js';
import { dependentsOf, idsByType, type MemberTest, referredToBy } from './dependents.js';

/** Deleting the record that it points at deletes its holder. */
export const deletesHolder: MemberTest = ({ definition }) => definition.onDelete.action === 'cascade';
/** Deleting its holder deletes the record that it points at. */
export const deletesTarget: MemberTest = ({ definition }) => definition.onFromDelete?.action === 'cascade';

/** For each record in it, what a map needs to double. */
const BYTES_TO_GROW = 56;

/** Adds to `all`. It keeps only the id and the type of each record. */
async function withReached(
  session: Session,
  all: Map<string, Entity>,
  backwards: MemberTest,
  forwards: MemberTest,
): Promise<Map<string, Entity>> {
  for (let latest = idsByType(all); latest.length > 0; ) {
    const reached = new Map<Entity, string[]>();
    for (const pages of [dependentsOf(session, all, backwards, latest), referredToBy(session, all, forwards, latest)]) {
      for await (const page of pages) {
        for (const { id, type } of page) {
          if (!all.has(id)) cached(reached, type, () => []).push(id);
          all.set(id, type);
        }
        requireHeapRoom(all.size * BYTES_TO_GROW);
      }
    }
    latest = [...reached];
  }
  return all;
}

/** Cascades are the model's decision, so they reach records whatever the caller's rights to those. */
export function withCascades(session: Session, ...starts: Records[]): Promise<Map<string, Entity>> {
  const all = new Map<string, Entity>();
  for (const start of starts) for (const [id, type] of start) all.set(id, type);
  return withReached(session, all, deletesHolder, deletesTarget);
}

/** The records, and all those whose deletion would cascade to one of them. */
export const withCascadeSources = (session: Session, start: Records): Promise<Records> =>
  withReached(session, new Map(start), deletesTarget, deletesHolder);
