import { compactAuditTrail } from './audit-upgrade.js';
import type { Connection } from './database.js';
import { newCursorKey } from './format-3.js';

export async function createFormat4(tx: Connection): Promise<void> {
  // A cursor of an earlier format describes its place in another way.
  await tx.execute(newCursorKey());
  await compactAuditTrail(tx);
}
