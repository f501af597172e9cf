import type { Session, StagedRecords } from '../../records/index.js';
import type { InPart } from '../../run/index.js';

/** Where a load reads and writes: in the workspace, with other writers kept out, or in temporary tables beside it. */
export interface Destination {
  /** For writing. */
  readonly session: Session;
  /** For finding records by a key, where they may be rows of the file. */
  readonly lookups: Session;
  /** For finding the records that already have a new row's unique value. Undefined if there is no need to look. */
  readonly rivals: Session | undefined;
  /** For finding other records. */
  readonly stored: Session;
  /** Call before a step that cannot be staged. It throws `LockNeeded`, or returns what runs such a step. */
  needLock(): InPart;
}

/** The load has to start again, with other writers kept out. */
export class LockNeeded extends Error {}

export const lockedDestination = (session: Session, inPart: InPart): Destination => ({
  session,
  lookups: session,
  rivals: session,
  stored: session,
  needLock: () => inPart,
});

/** Few files repeat a unique value. So a first attempt leaves that to the staged indexes, and only a second finds the lines. */
export const stagedDestination = (
  snapshot: Session,
  { session, lookups, isFirst }: StagedRecords,
  attempt: number,
): Destination => ({
  session,
  lookups,
  rivals: attempt > 0 ? lookups : isFirst ? undefined : snapshot,
  stored: snapshot,
  needLock() {
    throw new LockNeeded();
  },
});
