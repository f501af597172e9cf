import { randomBytes } from 'node:crypto';
import { chmodSync, type Stats, statSync } from 'node:fs';
import { type FileHandle, lstat, mkdir, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

/** For what holds records or secrets. Windows ignores modes: there a file has the rights of its folder. */
export const [PRIVATE_FILE, PRIVATE_FOLDER] = [0o600, 0o700];

const [PERMISSIONS, GROUP, OTHERS] = [0o777, 0o070, 0o007];
/** What the usual umask makes. */
const DEFAULT_MODE = 0o644;
/** A disk serves syncs that come together in one go. */
const FILES_AT_ONCE = 32;

/** The mode of a file without the rights of others. Its group keeps its own, unless nobody chose to give them. */
function privateModeOf({ mode, gid }: Stats): number {
  const isByDefault = (mode & PERMISSIONS) === DEFAULT_MODE && gid === process.getegid?.();
  return isByDefault ? PRIVATE_FILE : mode & PERMISSIONS & ~OTHERS;
}

/** True if the file is there and every user may read or write it. */
export function isOpenToOthers(path: string): boolean {
  try {
    const found = statSync(path);
    return process.platform !== 'win32' && found.isFile() && (found.mode & OTHERS) !== 0;
  } catch {
    return false;
  }
}

/** For a file that we did not make, before anything private is written to it. */
export function keepFromOthers(path: string): void {
  try {
    if (isOpenToOthers(path)) chmodSync(path, privateModeOf(statSync(path)));
  } catch {
    // It is another user's, or its file system has no modes.
  }
}

/** Puts the names in a folder on disk. A new or renamed file can be lost until then, even if it was synced itself. */
export async function syncFolder(folder: string): Promise<void> {
  // Node cannot sync a folder there.
  if (process.platform === 'win32') return;
  try {
    const handle = await open(folder, 'r');
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    // A folder may be writable but not readable, and some file systems sync no folders.
    if (!['EACCES', 'EINVAL', 'ENOTSUP'].includes(String((error as NodeJS.ErrnoException).code))) throw error;
  }
}

/** Makes a folder and those above it that are missing, on disk. */
export async function makeFolder(folder: string, mode?: number): Promise<void> {
  const topmost = await mkdir(resolve(folder), { recursive: true, mode });
  if (topmost === undefined) return;
  for (let made = resolve(folder); made.length >= topmost.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** Writes the files, by their paths in the folder, and puts them on disk. A new one takes the mode of its namesake in `like`. */
export async function writeFiles(folder: string, files: ReadonlyMap<string, string>, like = folder): Promise<void> {
  const folders = new Set([...files.keys()].map((path) => dirname(join(folder, path))));
  for (const one of folders) await makeFolder(one);
  const write = async ([path, text]: [string, string]): Promise<void> => {
    const old = await stat(join(like, path)).catch(() => undefined);
    await writeFile(join(folder, path), text, { mode: old && old.mode & PERMISSIONS, flush: true });
  };
  const waiting = [...files];
  while (waiting.length > 0) await Promise.all(waiting.splice(0, FILES_AT_ONCE).map(write));
  for (const one of folders) await syncFolder(one);
}

type Fill<T> = (file: FileHandle) => Promise<T>;

interface WriteOptions {
  /** It holds records or secrets. */
  readonly isPrivate?: boolean;
}

async function takeRights(file: FileHandle, old: Stats, isPrivate: boolean): Promise<void> {
  const mode = isPrivate ? privateModeOf(old) : old.mode & PERMISSIONS;
  const hasSameGroup = await file.chown(-1, old.gid).then(
    () => true,
    () => false,
  );
  // A file system without modes may refuse, which widens nothing.
  await file.chmod(hasSameGroup ? mode : mode & ~GROUP).catch(() => {});
}

/**
 * The file gets its name only when it is whole and on disk. Nobody may read it who could not read the file that it
 * replaces. A link in its place is replaced, not followed.
 */
export async function replaceFile<T>(path: string, fill: Fill<T>, options: WriteOptions = {}): Promise<T> {
  const { isPrivate = false } = options;
  const old = await lstat(path).then(
    (found) => (found.isFile() ? found : undefined),
    () => undefined,
  );
  const aside = join(dirname(path), `.${randomBytes(8).toString('hex')}.tmp`);
  const file = await open(aside, 'wx', isPrivate || old ? PRIVATE_FILE : undefined);
  let result: T;
  try {
    try {
      if (old) await takeRights(file, old, isPrivate);
      result = await fill(file);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(aside, path);
  } catch (error) {
    await rm(aside, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
  return result;
}

/** As `replaceFile`, for a path that the owner gave. A link is followed, and a device or a pipe is written as it is. */
export async function writeOutput<T>(path: string, fill: Fill<T>, options?: WriteOptions): Promise<T> {
  const there = await stat(path).catch(() => undefined);
  if (!there || there.isFile()) return replaceFile(there ? await realpath(path) : path, fill, options);
  const device = await open(path, 'w');
  return fill(device).finally(() => device.close());
}
