import { addAccessSources } from './access-sources.js';
import { type Connection, queryColumn, runAll } from './database.js';
import type { ColumnDefinition } from './dialect.js';
import { raw } from './sql.js';

/** In every entity's table. No attribute can have this name. It is empty until the record is first changed. */
export const VERSION_COLUMN: ColumnDefinition = { name: '$version', type: 'integer' };

async function addVersionColumns(tx: Connection): Promise<void> {
  const tables = await queryColumn(tx, raw(`SELECT name FROM sys_storage WHERE kind = 'table' AND purged_in IS NULL`));
  await runAll(
    tx,
    tables.map((table) => tx.dialect.addColumn(table, VERSION_COLUMN)),
  );
}

export async function createFormat3(tx: Connection): Promise<void> {
  await addVersionColumns(tx);
  await addAccessSources(tx);
}
