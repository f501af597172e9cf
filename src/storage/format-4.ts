import { compactAuditTrail } from './audit-upgrade.js';
import { type Connection, runAll } from './database.js';
import { newCursorKey } from './format-3.js';
import { raw } from './sql.js';

/** The first model step makes the built-in tables, which a workspace with any slot has. */
function countModelSteps(tx: Connection): Promise<void> {
  return runAll(tx, [
    tx.dialect.addColumn('sys_workspace', { name: 'model_steps', type: 'integer' }),
    raw('UPDATE sys_workspace SET model_steps = CASE WHEN EXISTS (SELECT 1 FROM sys_storage) THEN 1 ELSE 0 END'),
  ]);
}

/** Revoked keys are kept, so nothing that a call asks about keys may go through them all. */
const KEY_INDEXES = [
  raw('CREATE INDEX sys_keys_by_parent ON sys_keys (parent_id)'),
  raw('CREATE INDEX sys_keys_by_prefix ON sys_keys (prefix)'),
  raw('CREATE INDEX sys_keys_unrevoked ON sys_keys (user_id) WHERE revoked_at IS NULL'),
];

export async function createFormat4(tx: Connection): Promise<void> {
  // A cursor of an earlier format describes its place in another way.
  await tx.execute(newCursorKey());
  await compactAuditTrail(tx);
  await countModelSteps(tx);
  await runAll(tx, KEY_INDEXES);
}
