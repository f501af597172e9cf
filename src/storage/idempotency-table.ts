import { type Connection, runAll } from './database.js';
import type { ColumnDefinition } from './dialect.js';
import { raw } from './sql.js';

const COLUMNS: readonly ColumnDefinition[] = [
  { name: 'id', type: 'text' },
  { name: 'holder', type: 'text' },
  { name: 'tool', type: 'text' },
  { name: 'state', type: 'text' },
  { name: 'saved_at', type: 'long' },
  { name: 'fingerprint', type: 'text' },
  { name: 'outcome', type: 'text' },
  // The outcome's characters, which the index adds up without reading it.
  { name: 'size', type: 'long' },
];

/** A row for each call with an idempotency key. */
export function createIdempotencyTable(tx: Connection): Promise<void> {
  return runAll(tx, [
    ...tx.dialect.createTables([{ name: 'sys_idempotency', primaryKey: ['id'], columns: COLUMNS }]),
    raw('CREATE INDEX sys_idempotency_by_age ON sys_idempotency (saved_at)'),
    raw('CREATE INDEX sys_idempotency_by_holder ON sys_idempotency (holder, size)'),
  ]);
}
