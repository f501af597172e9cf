import type { Caller } from '../../core/index.js';
import type { Session } from '../../records/index.js';
import type { ChangeEffects, ChangeRequest, ChangeResult, Proposal } from '../../workspace/write-path.js';
import type { Parts } from '../parts.js';

export type ApplyOptions = Omit<ChangeRequest, 'author'>;

/** The part of `Runtime` through which the model is changed. */
export interface ModelWriter {
  readonly parts: Parts;
  read<T>(caller: Caller, work: (session: Session) => Promise<T> | T): Promise<T>;
  change<Outcome extends ChangeEffects>(
    caller: Caller,
    options: ApplyOptions,
    propose: (session: Session) => Promise<Proposal<Outcome>> | Proposal<Outcome>,
  ): Promise<ChangeResult<Outcome>>;
}
