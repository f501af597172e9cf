import type { Commit } from '../microflow/tree.js';
import type { LocatedText } from '../source.js';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'] as const;
export type Method = (typeof METHODS)[number];

/** Says where a microflow's parameter comes from, if its name and type do not. */
export interface WrittenSource {
  readonly parameter: LocatedText;
  readonly from: 'path' | 'query' | 'header' | 'body';
  /** Its name in the request. */
  readonly name?: LocatedText;
}

export interface WrittenCall {
  readonly microflow: LocatedText;
  readonly sources?: readonly WrittenSource[];
}

export interface WrittenOperation extends WrittenCall {
  readonly method: Method;
  readonly path: LocatedText;
  readonly importMapping?: LocatedText;
  readonly exportMapping?: LocatedText;
  readonly commit?: Commit;
  readonly isDeprecated?: boolean;
}

export interface WrittenResource {
  readonly name: LocatedText;
  readonly operations: readonly WrittenOperation[];
}

/** A key or a token is always accepted. */
export interface Authentication<Call = WrittenCall> {
  readonly admitsGuests: boolean;
  readonly takesSession: boolean;
  readonly microflow?: Call;
}

export interface ServiceProperties {
  readonly path?: LocatedText;
  readonly version?: string;
  readonly title?: string;
  readonly folder?: string;
  readonly isEnabled?: boolean;
  readonly authentication?: Authentication;
}

/** A published REST service as it is written, with its `alter` statements carried out. */
export interface WrittenService extends ServiceProperties {
  readonly resources: readonly WrittenResource[];
}
