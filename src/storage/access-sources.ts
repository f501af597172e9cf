import { type Connection, runAll } from './database.js';
import { named, raw, sql } from './sql.js';

const USER_NAME = 'built-in:entity:System.User.Name';
const DEACTIVATION = '%"built-in:entity:System.User.Active":false%';

/** Format 2 kept only the name of a key's maker. A name that is a linked user's, and never the owner's, means an OAuth token. */
async function tieKeysToSubjects(tx: Connection): Promise<void> {
  const [slot] = await tx.query(sql`SELECT table_name, name FROM sys_storage WHERE element = ${USER_NAME}`);
  if (!slot) return;
  await tx.execute(sql`UPDATE sys_keys SET (issuer, subject) = (
      SELECT i.issuer, i.subject FROM sys_identities i JOIN ${named(String(slot[0]))} u ON u.id = i.user_id
      WHERE u.${named(String(slot[1]))} = sys_keys.created_by ORDER BY 1, 2 LIMIT 1)
    WHERE parent_id IS NULL AND created_by NOT IN (SELECT author FROM sys_changes WHERE user_id IS NULL)`);
}

/** Only the audit trail tells whether a change of the model or a person made a demo user inactive. */
async function markPausedDemoUsers(tx: Connection): Promise<void> {
  await tx.execute(sql`UPDATE sys_demo_users SET paused = (
    SELECT coalesce(tool, 'apply_mdl') IN ('apply_mdl', 'revert_change') AND action IS NULL FROM sys_audit
    WHERE record_id = sys_demo_users.user_id AND after_image LIKE ${DEACTIVATION} ORDER BY id DESC LIMIT 1)`);
}

/** Part of format 3: what a key, an OAuth link and the state of a demo user depend on. */
export async function addAccessSources(tx: Connection): Promise<void> {
  const { addColumn } = tx.dialect;
  await runAll(tx, [
    // Of the OAuth token that the key was made with.
    addColumn('sys_keys', { name: 'issuer', type: 'text' }),
    addColumn('sys_keys', { name: 'subject', type: 'text' }),
    // The id of the dropped demo user that it belongs to. Only a revert brings that id back.
    addColumn('sys_keys', { name: 'dropped_with', type: 'text' }),
    addColumn('sys_identities', { name: 'dropped_with', type: 'text' }),
    // True while the user is inactive only because of the model.
    addColumn('sys_demo_users', { name: 'paused', type: 'boolean' }),
    raw('CREATE INDEX sys_keys_by_id ON sys_keys (id)'),
  ]);
  await tieKeysToSubjects(tx);
  await markPausedDemoUsers(tx);
}
