import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Database, DatabaseOptions } from './database.js';
import { explainUnbuiltDriver, storageFailure } from './failures.js';
import { FORMAT_MIGRATIONS, type ModelStep, upgradeFormat } from './format.js';
import { IN_MEMORY, isPostgresUrl } from './target.js';

/** Each driver is loaded only when its engine is asked for. */
export async function connect(target: string, options: DatabaseOptions = {}): Promise<Database> {
  if (isPostgresUrl(target)) return (await import('./postgres/database.js')).openPostgres(target, options);
  if (/^[a-z][a-z0-9+]+:\/\//i.test(target)) throw storageFailure('its target is neither a file nor a postgres:// URL');
  if (!existsSync(dirname(target))) throw storageFailure('its folder does not exist');
  const { openSqlite, openSqliteInMemory } = await import('./sqlite/database.js');
  return (target === IN_MEMORY ? openSqliteInMemory(options) : openSqlite(target, options)).catch(explainUnbuiltDriver);
}

/** Opens a SQLite file or a `postgres://` URL in the current format, making the workspace if there is none. */
export async function openDatabase(
  target: string,
  modelSteps?: readonly ModelStep[],
  options?: DatabaseOptions,
): Promise<Database> {
  const database = await connect(target, options);
  try {
    await upgradeFormat(database, FORMAT_MIGRATIONS, modelSteps);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}
