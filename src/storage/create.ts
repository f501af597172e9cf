import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ModelwrightError } from '../common/errors.js';
import { PRIVATE_FILE, syncFolder } from '../common/write-files.js';
import { outcomeUnknown, storageFailure } from './failures.js';
import { WORKSPACE_TABLE } from './format.js';
import { connect } from './open.js';
import { isPostgresUrl } from './target.js';
import { type Transaction, transact } from './transaction.js';

// A new file is built under another name, and gets its own only when it is whole.

const inTheWay = (what: string): ModelwrightError =>
  new ModelwrightError('CONFLICT', `${what}, and a copy never overwrites.`, { hint: 'Name a new target.' });

/** Closing copies the log into the file, and says nothing if that fails. The file alone then lacks the log's writes. */
function assertSelfContained(file: string): void {
  if (existsSync(`${file}-wal`)) throw storageFailure('its new file could not be completed, and the disk may be full');
}

const syncName = (file: string): Promise<void> =>
  syncFolder(dirname(file)).catch((error: unknown) => {
    throw outcomeUnknown("the disk did not confirm the new file's name", error);
  });

const removeFiles = (file: string): Promise<unknown> =>
  Promise.all(['', '-wal', '-shm'].map((suffix) => rm(file + suffix, { force: true })));

async function fillEmpty<T>(target: string, fill: (tx: Transaction) => Promise<T>): Promise<T> {
  const database = await connect(target, { hasOneCaller: true });
  try {
    return await transact(database, { mode: 'exclusive' }, async (tx) => {
      if ((await tx.dialect.listTables(tx)).includes(WORKSPACE_TABLE)) throw inTheWay('The database holds a workspace');
      return fill(tx);
    });
  } finally {
    await database.close();
  }
}

/** Has `fill` write a whole workspace into a new file or an empty PostgreSQL schema, all or nothing. */
export async function createCopy<T>(target: string, fill: (tx: Transaction) => Promise<T>): Promise<T> {
  if (isPostgresUrl(target)) return fillEmpty(target, fill);
  // SQLite would play a log that was left behind into the new file.
  const taken = [target, `${target}-wal`].find((name) => existsSync(name));
  if (taken !== undefined) throw inTheWay(`${taken} exists`);
  const partial = `${target}.${randomBytes(4).toString('hex')}.partial`;
  try {
    const result = await fillEmpty(partial, fill);
    assertSelfContained(partial);
    await writeFile(target, '', { flag: 'wx', mode: PRIVATE_FILE }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === 'EEXIST' ? inTheWay(`${target} exists`) : error;
    });
    await rename(partial, target);
    await syncName(target);
    return result;
  } finally {
    await removeFiles(partial);
  }
}

/** Runs `work` on a new workspace, which becomes `file` only if the work succeeds and `isKept` accepts its result. */
export async function createFileWith<T>(
  file: string,
  work: (target: string) => Promise<T>,
  isKept: (result: T) => boolean,
): Promise<T> {
  const aside = `${file}.${process.pid}.new`;
  try {
    const result = await work(aside);
    if (!isKept(result)) return result;
    assertSelfContained(aside);
    // Unlike a rename, a link never replaces the workspace of a process that was quicker. The work is then done there.
    const isNamed = await link(aside, file).then(
      () => true,
      () => false,
    );
    if (!isNamed) return await work(file);
    await syncName(file);
    return result;
  } finally {
    await removeFiles(aside);
  }
}
