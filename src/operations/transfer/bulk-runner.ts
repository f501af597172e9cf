import type { Caller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { InPart, RunOptions } from '../../run/index.js';

type BulkWork<T> = (session: Session, inPart: InPart) => Promise<T>;

/** The part of `Runtime` that loads and dumps need. */
export interface BulkRunner {
  readBulk<T>(caller: Caller, work: BulkWork<T>): Promise<T>;
  writeBulk<T>(caller: Caller, options: RunOptions, work: BulkWork<T>): Promise<T>;
}
