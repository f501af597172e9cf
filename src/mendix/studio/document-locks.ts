import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { ModelwrightError } from '../../common/errors.js';
import { compareText } from '../../common/text.js';
import { PRIVATE_FOLDER } from '../../common/write-files.js';
import { MENDIX_LIMITS } from '../limits.js';
import { documentKey, type UnitName } from '../project.js';
import type { StudioAddress } from './address.js';
import { fileNameFor, serverKey, stateFolder } from './state-folder.js';

const POLL_MS = 40;

/** Locks an empty SQLite file. That works on every system, and the lock is released however the process ends. */
async function lock(database: Database.Database, document: UnitName): Promise<void> {
  const deadline = Date.now() + MENDIX_LIMITS.lockWaitMs;
  while (Date.now() < deadline) {
    try {
      database.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
      return;
    } catch (error) {
      if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
      await sleep(POLL_MS);
    }
  }
  throw new ModelwrightError(
    'BUSY',
    `Another Modelwright process is still writing ${document.name}. Nothing was changed.`,
  );
}

/** Runs `work` while none of our other processes on this machine writes these documents. */
export async function withDocumentLocks<T>(
  server: StudioAddress,
  documents: readonly UnitName[],
  work: () => Promise<T>,
): Promise<T> {
  const folder = stateFolder(serverKey(server));
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  // Every process locks in the same order, which prevents deadlocks.
  const ordered = [...new Map(documents.map((one) => [documentKey(one), one]))].sort(([a], [b]) => compareText(a, b));
  const held: Database.Database[] = [];
  try {
    for (const [key, document] of ordered) {
      const database = new Database(join(folder, `${fileNameFor(key)}.lock`), { timeout: 0 });
      held.push(database);
      await lock(database, document);
    }
    return await work();
  } finally {
    for (const database of held) database.close();
  }
}
