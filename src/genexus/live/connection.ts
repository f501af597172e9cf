import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { sameName } from '../../common/text.js';
import type { Settings } from '../settings.js';
import { childOf, elementText, parseElement } from '../xml/tree.js';

export const CONNECTION_FILE = 'knowledgebase.connection';
const LOCAL_DB = String.raw`(localdb)\MSSQLLocalDB`;

/** How to reach one KB's database, and where its folder is if that is known. */
export interface KbConnection {
  readonly settings: Settings;
  readonly server: string;
  readonly database: string;
  readonly folder?: string;
}

export const notConfigured = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('NOT_CONFIGURED', message, { hint });

/** What a KB's folder says of its database. */
export function databaseOf(folder: string): { server?: string; database?: string } {
  const path = join(folder, CONNECTION_FILE);
  if (!existsSync(path)) return {};
  const root = parseElement(readFileSync(path, 'utf8'));
  const field = (name: string): string | undefined => elementText(childOf(root, name)).trim() || undefined;
  return { server: field('ServerInstance'), database: field('DBName') };
}

export function connectionOf(settings: Settings): KbConnection {
  const folder = settings.kbPath && resolve(settings.kbPath);
  const stated = folder ? databaseOf(folder) : {};
  const database = settings.kbDatabase ?? stated.database;
  if (database) return { settings, folder, database, server: settings.kbServer ?? stated.server ?? LOCAL_DB };
  throw notConfigured(
    folder
      ? `GX_KB_PATH is not a KB's folder: it has no ${CONNECTION_FILE} that names a database.`
      : 'No live KB is configured.',
    "Set GX_KB_PATH to the KB's folder. gx18://docs/usage-guide has the steps.",
  );
}

/** Returns the KB's folder. GeneXus opens the folder while we watch the database, so both must be the same KB. */
export function requireFolder({ folder, server, database }: KbConnection): string {
  if (!folder) throw notConfigured("GeneXus needs the KB's folder: set GX_KB_PATH.");
  const stated = databaseOf(folder);
  if (sameName(stated.database ?? '', database) && sameName(stated.server ?? server, server)) return folder;
  throw notConfigured(
    `The KB's folder is for the database ${stated.database ?? '(none)'} on ${stated.server ?? server}, not for ${database} on ${server}.`,
    'Remove GX_KB_DATABASE and GX_KB_SERVER, or correct them.',
  );
}
