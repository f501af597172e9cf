import type { Connection } from '../storage/database.js';
import { type Permissions, permissionsFor } from './access/permissions.js';
import type { Caller } from './caller.js';
import type { Schema } from './schema/schema.js';

/** One caller in one transaction. */
export interface Session {
  readonly tx: Connection;
  readonly schema: Schema;
  readonly caller: Caller;
  readonly permissions: Permissions;
  /** The same for the whole transaction. */
  readonly now: Date;
  /** Work that a call may only do so much of. */
  readonly spent: { hashes: number; expandedRecords: number };
}

export function startSession(tx: Connection, schema: Schema, caller: Caller): Session {
  const permissions = permissionsFor(schema, caller);
  return { tx, schema, caller, permissions, now: new Date(), spent: { hashes: 0, expandedRecords: 0 } };
}
