import { ModelwrightError } from '../../common/errors.js';
import { runAll } from '../database.js';
import { raw } from '../sql.js';
import { DURABLE_COMMITS, SqliteConnection } from './connection.js';

const READER_WAIT_MS = 2000;

/** Writes the file anew, because erased values linger in its free pages and its log. */
export async function compactSqlite(file: string): Promise<void> {
  const connection = new SqliteConnection(file, { readonly: false });
  try {
    await runAll(connection, DURABLE_COMMITS);
    await connection.execute(raw('VACUUM'));
    // A checkpoint that has to wait for a reader says so in its row, and raises no error.
    await connection.execute(raw(`PRAGMA busy_timeout = ${READER_WAIT_MS}`));
    const [[isBlocked] = []] = await connection.execute(raw('PRAGMA wal_checkpoint(TRUNCATE)'));
    if (isBlocked) throw new ModelwrightError('BUSY', 'Another process is still reading the file.');
  } finally {
    connection.close();
  }
}
