import { type Connection, queryNumber } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';

const HOLDS_VALUES = raw('before_image IS NOT NULL OR after_image IS NOT NULL');

/** Erases the values in the audit trail, and keeps who wrote which record when. Returns how many entries held any. */
export async function purgeAudit(tx: Connection): Promise<number> {
  const count = await queryNumber(tx, sql`SELECT count(*) FROM sys_audit WHERE ${HOLDS_VALUES}`);
  await tx.execute(sql`UPDATE sys_audit SET before_image = NULL, after_image = NULL WHERE ${HOLDS_VALUES}`);
  return count;
}
