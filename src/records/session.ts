import type { S3Settings } from '../common/run-settings.js';
import type { Caller, QueryContext, Schema } from '../core/index.js';
import { permissionsFor } from '../core/index.js';
import type { Member } from '../mdl/model/domain.js';
import type { Transaction } from '../storage/transaction.js';
import { AuditCall } from './audit/audit-call.js';
import type { RecordLogic } from './logic.js';
import { PendingWrites } from './rules/pending-writes.js';

/** One caller in one transaction. */
export interface Session extends QueryContext {
  readonly tx: Transaction;
  /** Work that a call may only do so much of. */
  readonly spent: { hashes: number; expandedRecords: number };
  /** Whether a microflow of this call has found the caller's present password to be right. */
  readonly proven: { ownPassword: boolean };
  /** The audit entries of one outermost call share it. */
  readonly auditCall: AuditCall;
  /** The writes that have yet to be checked against their rules. Whoever ends the call must check them. */
  readonly pendingWrites: PendingWrites;
  /** Where the contents of files are, if not all in the database. */
  readonly s3?: S3Settings;
  /** Absent where no event handler fires, as in a change of the model. */
  readonly logic?: RecordLogic;
  /** Members whose values may repeat for now. Whoever set this has dropped their indexes, and checks them later. */
  readonly deferredUnique?: ReadonlySet<Member>;
  /** Set where records go to a program, and not into a reply. Long values are then read whole. */
  readonly wholeValues?: boolean;
  /** Set for a program that holds its moments as text in UTC. For a Date, such text then counts by the caller's clock. */
  readonly givesMoments?: boolean;
}

export function startSession(
  tx: Transaction,
  schema: Schema,
  caller: Caller,
  now = new Date(),
  s3?: S3Settings,
): Session {
  const permissions = permissionsFor(schema, caller);
  const calendar = schema.calendarFor(caller, caller.callTimeZone);
  return {
    tx,
    schema,
    caller,
    permissions,
    now,
    s3,
    calendar,
    trustedCalendar: caller.callTimeZone && !permissions.isUnrestricted ? schema.calendarFor(caller) : calendar,
    spent: { hashes: 0, expandedRecords: 0 },
    proven: { ownPassword: false },
    auditCall: new AuditCall(),
    pendingWrites: new PendingWrites(),
  };
}
