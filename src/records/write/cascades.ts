import type { AssociationMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Records } from '../logic.js';
import type { Session } from '../session.js';
import { dependentsOf, referredToBy } from './dependents.js';

type Test = (member: AssociationMember) => boolean;

/** Deleting the record that it points at deletes its holder. */
export const deletesHolder: Test = ({ definition }) => definition.onDelete.action === 'cascade';
/** Deleting its holder deletes the record that it points at. */
export const deletesTarget: Test = ({ definition }) => definition.onFromDelete?.action === 'cascade';

async function withReached(session: Session, start: Records, backwards: Test, forwards: Test): Promise<Records> {
  const all = new Map(start);
  for (let latest = start; latest.size > 0; ) {
    const reached = new Map<string, Entity>();
    const linked = [await dependentsOf(session, latest, backwards), await referredToBy(session, latest, forwards)];
    for (const { id, type } of linked.flat()) {
      if (!all.has(id)) reached.set(id, type);
      all.set(id, type);
    }
    latest = reached;
  }
  return all;
}

/** Cascades are the model's decision, so they reach records whatever the caller's rights to those. */
export const withCascades = (session: Session, start: Records): Promise<Records> =>
  withReached(session, start, deletesHolder, deletesTarget);

/** The records, and all those whose deletion would cascade to one of them. */
export const withCascadeSources = (session: Session, start: Records): Promise<Records> =>
  withReached(session, start, deletesTarget, deletesHolder);
