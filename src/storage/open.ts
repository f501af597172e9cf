import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { syncFolder } from '../common/write-files.js';
import type { Database } from './database.js';
import { explainUnbuiltDriver, outcomeUnknown, storageFailure } from './failures.js';
import { upgradeFormat } from './format.js';

export const IN_MEMORY = ':memory:';

export const isPostgresUrl = (target: string): boolean => /^postgres(ql)?:\/\//i.test(target);

/** Each driver is loaded only when its engine is asked for. */
export async function connect(target: string): Promise<Database> {
  if (isPostgresUrl(target)) return (await import('./postgres/database.js')).openPostgres(target);
  if (/^[a-z][a-z0-9+]+:\/\//i.test(target)) throw storageFailure('its target is neither a file nor a postgres:// URL');
  if (!existsSync(dirname(target))) throw storageFailure('its folder does not exist');
  const { openSqlite, openSqliteInMemory } = await import('./sqlite/database.js');
  return (target === IN_MEMORY ? openSqliteInMemory() : openSqlite(target)).catch(explainUnbuiltDriver);
}

/** Opens a SQLite file or a `postgres://` URL in the current format, making the workspace if there is none. */
export async function openDatabase(target: string): Promise<Database> {
  const database = await connect(target);
  try {
    await upgradeFormat(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}

/**
 * For a closed SQLite file that is about to get another name. Closing copies the log into the file, and says nothing if
 * that fails. The log then stays behind, and the file alone lacks its writes.
 */
export function assertSelfContained(file: string): void {
  if (existsSync(`${file}-wal`)) throw storageFailure('its new file could not be completed, and the disk may be full');
}

/** For a SQLite file that has just got its name. */
export const syncName = (file: string): Promise<void> =>
  syncFolder(dirname(file)).catch((error: unknown) => {
    throw outcomeUnknown("the disk did not confirm the new file's name", error);
  });
