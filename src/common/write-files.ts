import { randomBytes } from 'node:crypto';
import type { Stats } from 'node:fs';
import { type FileHandle, lstat, mkdir, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

/** For what holds records or secrets. Windows ignores modes: there a file has the rights of its folder. */
export const [PRIVATE_FILE, PRIVATE_FOLDER] = [0o600, 0o700];

const [PERMISSIONS, GROUP, OTHERS] = [0o777, 0o070, 0o007];
/** What the usual umask makes. */
const DEFAULT_MODE = 0o644;

/** The mode of a file without the rights of others. Its group keeps its own, unless nobody chose to give them. */
export function privateModeOf({ mode, gid }: Stats): number {
  const isByDefault = (mode & PERMISSIONS) === DEFAULT_MODE && gid === process.getegid?.();
  return isByDefault ? PRIVATE_FILE : mode & PERMISSIONS & ~OTHERS;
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

/** The bytes of a file, or a function that writes them. */
type Content = string | Uint8Array | ((file: FileHandle) => Promise<void>);

interface WriteOptions {
  /** It holds records or secrets. */
  readonly isPrivate?: boolean;
}

const fill = (file: FileHandle, content: Content): Promise<void> =>
  typeof content === 'function' ? content(file) : file.writeFile(content);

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
export async function replaceFile(path: string, content: Content, options: WriteOptions = {}): Promise<void> {
  const { isPrivate = false } = options;
  const old = await lstat(path).then(
    (found) => (found.isFile() ? found : undefined),
    () => undefined,
  );
  const aside = join(dirname(path), `.${randomBytes(8).toString('hex')}.tmp`);
  const file = await open(aside, 'wx', isPrivate || old ? PRIVATE_FILE : undefined);
  try {
    try {
      if (old) await takeRights(file, old, isPrivate);
      await fill(file, content);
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
}

/** As `replaceFile`, for a path that the owner gave. A link is followed, and a device or a pipe is written as it is. */
export async function writeOutput(path: string, content: Content, options?: WriteOptions): Promise<void> {
  const there = await stat(path).catch(() => undefined);
  if (!there || there.isFile()) return replaceFile(there ? await realpath(path) : path, content, options);
  const device = await open(path, 'w');
  await fill(device, content).finally(() => device.close());
}
