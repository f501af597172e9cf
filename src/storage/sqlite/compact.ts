import { ModelwrightError } from '../../common/errors.js';
import { queryNumber, runAll } from '../database.js';
import { raw } from '../sql.js';
import { DURABLE_COMMITS, SqliteConnection } from './connection.js';

const READER_WAIT_MS = 2000;

/** Writes the file anew, because erased values linger in its free pages and its log. */
export async function compactSqlite(file: string): Promise<void> {
  const connection = new SqliteConnection(file, { readonly: false });
  try {
    await runAll(connection, DURABLE_COMMITS);
    await connection.query(raw('VACUUM'));
    // A checkpoint that has to wait for a reader says so in its row, and raises no error.
    await connection.query(raw(`PRAGMA busy_timeout = ${READER_WAIT_MS}`));
    if (await queryNumber(connection, raw('PRAGMA wal_checkpoint(TRUNCATE)')))
      throw new ModelwrightError('BUSY', 'Another process is still reading the file.');
  } finally {
    connection.close();
  }
}
