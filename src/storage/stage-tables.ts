import { type Connection, runAll } from './database.js';
import { table } from './table-definition.js';

const KEY = { change_id: 'integer', place: 'integer' } as const;

/** The stages of the changes that have data steps or were promoted, and the documents that each stage touched. */
export function createStageTables(tx: Connection): Promise<void> {
  return runAll(
    tx,
    tx.dialect.createTables([
      table('sys_stages', ['change_id', 'place'], { ...KEY, about: 'text' }),
      table('sys_stage_documents', ['change_id', 'place', 'document_id'], {
        ...KEY,
        document_id: 'text',
        difference: 'text',
      }),
    ]),
  );
}
