import { randomBytes } from 'node:crypto';
import { addAccessSources } from './access-sources.js';
import { addAuditTransactions } from './audit-mark.js';
import { type Connection, queryColumn, runAll } from './database.js';
import type { ColumnDefinition } from './dialect.js';
import { createIdempotencyTable } from './idempotency-table.js';
import { raw, type Sql, sql } from './sql.js';

/** In every entity's table. No attribute can have this name. It is empty until the record is first changed. */
export const VERSION_COLUMN: ColumnDefinition = { name: '$version', type: 'integer' };

async function addVersionColumns(tx: Connection): Promise<void> {
  const tables = await queryColumn(tx, raw(`SELECT name FROM sys_storage WHERE kind = 'table' AND purged_in IS NULL`));
  await runAll(
    tx,
    tables.map((table) => tx.dialect.addColumn(table, VERSION_COLUMN)),
  );
}

export const newCursorKey = (): Sql => sql`UPDATE sys_workspace SET cursor_key = ${randomBytes(32).toString('hex')}`;

/** What paging cursors are encrypted with. It is in the workspace, so that every replica can read them. */
async function addCursorKey(tx: Connection): Promise<void> {
  await runAll(tx, [tx.dialect.addColumn('sys_workspace', { name: 'cursor_key', type: 'text' }), newCursorKey()]);
}

/** While this note exists, the documents may still hold credentials. The runtime moves them, and removes it. */
export const UNMOVED_SECRETS_NOTE = 'secrets/unmoved';

async function addSecrets(tx: Connection): Promise<void> {
  const columns: ColumnDefinition[] = [
    { name: 'name', type: 'text' },
    { name: 'change_id', type: 'integer' },
    { name: 'value', type: 'text' },
    { name: 'hosts', type: 'text' },
    { name: 'set_by_owner', type: 'integer' },
  ];
  await runAll(tx, [
    ...tx.dialect.createTables([{ name: 'sys_secrets', primaryKey: ['name', 'change_id'], columns }]),
    sql`INSERT INTO sys_notes (name, text) SELECT ${UNMOVED_SECRETS_NOTE}, '' FROM sys_workspace
      WHERE last_change > 0 OR EXISTS (SELECT 1 FROM sys_drafts)`,
  ]);
}

export async function createFormat3(tx: Connection): Promise<void> {
  await addVersionColumns(tx);
  await addAccessSources(tx);
  await createIdempotencyTable(tx);
  await addCursorKey(tx);
  await addAuditTransactions(tx);
  await addSecrets(tx);
}
