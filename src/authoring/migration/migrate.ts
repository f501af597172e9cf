import { type Caller, Layout, localOwner, Schema } from '../../core/index.js';
import type { Transaction } from '../../storage/transaction.js';
import { convertAssociations } from './associations.js';
import { migrateNumbering, migrateValues } from './attributes.js';
import { createSlots } from './create-slots.js';
import { respellEnumerationValues } from './enumerations.js';
import { fillRequired } from './fill-required.js';
import { joinGeneralizations, leaveGeneralizations } from './hierarchies.js';
import { migrateIndexes } from './indexes.js';
import { Migration, type MigrationOptions, type MigrationReport } from './migration.js';
import { copyMovedValues, movedMembers } from './moves.js';
import { bringBackParked, parkUnwanted } from './park.js';
import { checkRequired } from './required.js';
import { parkSpecializations, restoreSpecializations } from './specializations.js';

export interface MigrateOptions extends MigrationOptions {
  /** The caller that the audit trail names. */
  readonly caller?: Caller;
}

/**
 * Makes the tables fit the next model, inside the caller's exclusive transaction. Throws if the stored data does not
 * fit.
 */
export async function migrate(
  tx: Transaction,
  previous: Schema,
  next: Pick<Schema, 'version' | 'domain' | 'documents'> & Partial<Pick<Schema, 'secrets'>>,
  { caller = localOwner(), ...options }: MigrateOptions = {},
): Promise<{ schema: Schema; report: MigrationReport }> {
  // Copy the layout: the previous one is shared with running calls, and this transaction may still roll back.
  const schema = new Schema(
    next.version,
    next.domain,
    new Layout(previous.layout),
    next.documents,
    previous.workspaceZone,
    next.secrets,
  );
  const migration = new Migration(tx, previous, schema, options);
  const moves = movedMembers(migration);
  await parkUnwanted(migration, moves, await parkSpecializations(migration, caller));
  await bringBackParked(migration);
  await createSlots(migration);
  await respellEnumerationValues(migration, 'others');
  await migrateValues(migration);
  await respellEnumerationValues(migration, 'just parked');
  await joinGeneralizations(migration);
  await copyMovedValues(migration, moves);
  await convertAssociations(migration);
  await leaveGeneralizations(migration, moves);
  await migrateNumbering(migration);
  await fillRequired(migration, caller);
  await checkRequired(migration);
  await migrateIndexes(migration);
  migration.throwIfRefused();
  await restoreSpecializations(migration, caller);
  return { schema, report: migration.report };
}
