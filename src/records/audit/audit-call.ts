import { randomUUID } from 'node:crypto';

/** When the call began by the real clock. An entry's own time is by the application's clock, which can be stopped. */
export const startOfCall = (call: string): Date => new Date(Number.parseInt(call.slice(5, -10), 36));

/** What the audit entries of one outermost call have in common, besides its caller. */
export class AuditCall {
  /** The action that is running, if the writes are its doing. */
  action: string | undefined;
  /** The call whose writes this one takes back. */
  restores: string | undefined;
  /** Set for a data step of a change. It is no edit by a person: records keep their stamps, and it leaves no job. */
  isDataStep = false;
  /** The ids of the sources that this call has stored, and not yet committed. */
  readonly sources = new Map<string, number>();
  /** Set if the entries go to a temporary table: how many it has. They get their source when they are copied from it. */
  staged: number | undefined;
  #id: string | undefined;

  /** Made without the database, so writers share no counter. It starts with the time, to keep its index compact. */
  get id(): string {
    // A UUID ends in random digits, and is much quicker to get than random bytes.
    this.#id ??= `call_${Date.now().toString(36)}${randomUUID().slice(-10)}`;
    return this.#id;
  }
}
