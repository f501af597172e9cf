import type { Caller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { Runner } from '../../run/index.js';
import type { ChangeEffects, ChangeRequest, ChangeResult, Proposal } from '../../workspace/write-path.js';
import type { Parts } from '../parts.js';

export type ApplyOptions = Omit<ChangeRequest, 'author'>;

/** The session of a change. It can run logic in any schema that the change goes through. */
export interface ChangeSession extends Session {
  readonly run: Runner['runIn'];
}

/** The part of `Runtime` through which the model is changed. */
export interface ModelWriter {
  readonly parts: Parts;
  read<T>(caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T>;
  change<Outcome extends ChangeEffects>(
    caller: Caller,
    options: ApplyOptions,
    propose: (session: ChangeSession) => Promise<Proposal<Outcome>> | Proposal<Outcome>,
  ): Promise<ChangeResult<Outcome>>;
}
