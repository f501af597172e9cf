// Closing any descriptor of a database or its -shm drops all of the process's POSIX locks on that file. Another process
// then takes itself for the last user, and deletes the log. So nothing here opens a file that SQLite may have locked.
import { closeSync, openSync, realpathSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { log } from '../../common/log.js';
import { denyOtherUsers, isOpenToOthers, PRIVATE_FILE } from '../../common/write-files.js';
import { storageFailure } from '../failures.js';

/** Creates a new file that only its owner can read. SQLite would let everyone read it. Its log and -shm get the same mode. */
export function createPrivately(file: string): void {
  try {
    // In one step, so that no connection of this process can lock it before it is closed.
    closeSync(openSync(file, 'a', PRIVATE_FILE));
  } catch (error) {
    throw storageFailure(`its file cannot be made (${(error as NodeJS.ErrnoException).code})`, error);
  }
}

/** Closes a workspace to other users. An earlier release, a copy or a checkout may have left it open. */
export function makePrivate(file: string): void {
  const exposed = ['', '-wal', '-shm'].map((suffix) => realpathSync(file) + suffix).filter(isOpenToOthers);
  if (exposed.length === 0) return;
  exposed.forEach(denyOtherUsers);
  const outcome = exposed.some(isOpenToOthers) ? 'Its mode could not be changed.' : 'Now they cannot.';
  log(`All users of this machine could read ${file}. ${outcome}`, { level: 'warn' });
}

/** A process that was killed between writing a commit and syncing it leaves a log that SQLite recovers as it is. */
export async function syncLog(file: string): Promise<void> {
  const path = `${realpathSync(file)}-wal`;
  if (!statSync(path, { throwIfNoEntry: false })?.size) return;
  // SQLite takes no lock on the log. Windows syncs only what is open for writing.
  await open(path, process.platform === 'win32' ? 'r+' : 'r')
    .then((handle) => handle.sync().finally(() => handle.close()))
    .catch((error: NodeJS.ErrnoException) => {
      throw storageFailure(`its log cannot be synced (${error.code})`, error);
    });
}
