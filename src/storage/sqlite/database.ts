import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Database, type DatabaseOptions, runAll } from '../database.js';
import { storageFailure } from '../failures.js';
import { WORKSPACE_TABLE } from '../format.js';
import { type Cell, raw, type Sql } from '../sql.js';
import { type BeginOptions, isReading, transact } from '../transaction.js';
import { DURABLE_COMMITS, SqliteConnection } from './connection.js';
import { sqliteDialect } from './dialect.js';
import { createPrivately, makePrivate, syncLog } from './files.js';
import { ConnectionPool } from './pool.js';
import { PooledTransaction } from './pooled-transaction.js';
import { SqliteStaging } from './staging.js';
import { StatementRunner } from './statement-runner.js';
import { Overrun } from './time-slice.js';
import { WriteQueue } from './write-queue.js';

const [READERS, LONG_READERS] = [16, 32];
const READ: BeginOptions = { mode: 'read' };
const FOREIGN_KEYS = raw('PRAGMA foreign_keys = ON');

/** It has only one connection, and nothing to sync. */
export async function openSqliteInMemory(settings: DatabaseOptions): Promise<Database> {
  const runner = new StatementRunner(undefined, settings);
  const pool = new ConnectionPool(1, () => new SqliteConnection(':memory:', { readonly: false }));
  await pool.use((connection) => connection.runNow(FOREIGN_KEYS));
  return {
    dialect: sqliteDialect,
    query: (statement) => pool.use((connection) => connection.runNow(statement, true)),
    execute: (statement) => pool.use((connection) => connection.runNow(statement)),
    begin: (options) => PooledTransaction.begin(pool, runner, options),
    close: () => pool.close(),
  };
}

async function openForWriting(file: string): Promise<SqliteConnection> {
  if (!existsSync(file)) {
    // A driver that does not load must fail before there is a file to leave behind.
    new SqliteConnection(':memory:', { readonly: false }).close();
    createPrivately(file);
  }
  const connection = new SqliteConnection(file, { readonly: false });
  try {
    // Looked at first, so that a file that is not ours stays as it is.
    const tables = await sqliteDialect.listTables(connection);
    if (tables.length > 0 && !tables.includes(WORKSPACE_TABLE)) {
      throw storageFailure('the file is a SQLite database of another program');
    }
    makePrivate(file);
    await syncLog(file);
    await runAll(connection, [...DURABLE_COMMITS, raw('PRAGMA journal_mode = WAL'), FOREIGN_KEYS]);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** Writes queue on one connection and reads use others. */
export async function openSqlite(path: string, settings: DatabaseOptions): Promise<Database> {
  // Connections open as they are needed, and by then the program may be in another folder.
  const file = resolve(path);
  const runner = new StatementRunner(file, settings);
  const writers = new WriteQueue(await openForWriting(file), runner);
  const poolOf = (size: number): ConnectionPool =>
    new ConnectionPool(size, () => new SqliteConnection(file, { readonly: true }));
  const [readers, longReaders] = [poolOf(READERS), poolOf(LONG_READERS)];
  const queryAlone = (statement: Sql): Promise<Cell[][]> =>
    readers.use((connection) => runner.run(connection, statement, true, READ));

  const database: Database = {
    dialect: sqliteDialect,
    query: (statement) =>
      queryAlone(statement).catch((error: unknown) => {
        if (!(error instanceof Overrun)) throw error;
        return transact(database, { ...READ, isLong: true }, (tx) => tx.query(statement));
      }),
    execute: (statement) => transact(writers, { mode: 'write' }, (tx) => tx.execute(statement)),
    begin: (options) =>
      isReading(options.mode)
        ? PooledTransaction.begin(options.mode === 'read' ? readers : longReaders, runner, options)
        : writers.begin(options),
    beginStaging: () => SqliteStaging.begin(file),
    async close() {
      // The writer goes last: only it can fold the log back into the file.
      await longReaders.close();
      await readers.close();
      await writers.close();
    },
  };
  return database;
}
