import type { Caller, UserCaller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { InPart, RunOptions } from '../../run/index.js';
import type { Staging } from '../../storage/staging.js';

type BulkWork<T> = (session: Session, inPart: InPart) => Promise<T>;

/** The part of `Runtime` that loads and dumps need. */
export interface BulkRunner {
  beginStaging(): Promise<Staging | undefined>;
  refresh(caller: UserCaller): Promise<UserCaller>;
  refreshStatistics(): Promise<void>;
  readBulk<T>(caller: Caller, work: BulkWork<T>): Promise<T>;
  writeBulk<T>(caller: Caller, options: RunOptions, work: BulkWork<T>): Promise<T>;
}
