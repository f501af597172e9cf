import { lstat, mkdtemp, readFile, realpath, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ModelwrightError } from './errors.js';
import { LIMITS, overLimit } from './limits.js';

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'part of the path is a file',
  EEXIST: 'a file is in the way',
  EISDIR: 'it is a folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text (it may be UTF-16 or a Windows code page); save it as UTF-8',
};

/** Turns a failure of the file system into a refusal. `path` is how the message names the file. */
export async function withFileErrors<T>(verb: 'read' | 'write', path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ModelwrightError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new ModelwrightError('INVALID_ARGUMENT', `Cannot ${verb} ${path}: ${REASONS[code] ?? code}.`, {
      cause: error,
    });
  }
}

/** Runs `work` with a new private folder, and removes the folder afterwards. */
export async function withTempFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await withFileErrors('write', 'a temporary folder', () => mkdtemp(join(tmpdir(), 'modelwright-')));
  try {
    return await work(folder);
  } finally {
    // On Windows, a program that has just ended may still hold one of the files.
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export interface ReadOptions {
  /** The name that messages use for the file. A server must not show its absolute paths. */
  readonly shownAs?: string;
  /** Reads the file as an exported document, which has a higher size limit and keeps its byte order mark. */
  readonly asStored?: boolean;
}

export const decodeText = (bytes: Uint8Array, ignoreBOM = false): string =>
  new TextDecoder('utf-8', { fatal: true, ignoreBOM }).decode(bytes);

export function readTextFile(path: string, { shownAs = path, asStored = false }: ReadOptions = {}): Promise<string> {
  const limit = asStored ? LIMITS.documentCharacters : LIMITS.requestBytes;
  return withFileErrors('read', shownAs, async () => {
    if ((await stat(path)).size > limit) throw overLimit(`${shownAs} has too many bytes`, limit);
    return decodeText(await readFile(path), asStored);
  });
}

/**
 * Resolves symbolic links in the part of the path that exists. Returns undefined for a dangling link, because a write
 * would follow it.
 */
async function resolveLinks(path: string): Promise<string | undefined> {
  const exists = await lstat(path).then(Boolean, () => false);
  if (exists || dirname(path) === path) return realpath(path).catch(() => undefined);
  const parent = await resolveLinks(dirname(path));
  return parent && join(parent, basename(path));
}

/**
 * Whether the path is the SQLite database or one of its side files. A process that has the database open must not read
 * these, because closing any of them drops the process's locks. Case is ignored, as some file systems ignore it.
 */
export async function isDatabaseFile(path: string, database: string): Promise<boolean> {
  const [real, own] = await Promise.all([path, database].map(async (one) => (await resolveLinks(one))?.toLowerCase()));
  return ['', '-wal', '-shm', '-journal'].some((suffix) => real === own + suffix);
}

/** Returns the real path and its name relative to the folder, or undefined if the path leads outside the folder. */
export async function pathInside(folder: string, path: string): Promise<{ real: string; name: string } | undefined> {
  const root = await realpath(folder);
  const real = await resolveLinks(resolve(root, path));
  if (real === undefined) return undefined;
  const name = relative(root, real);
  return name.split(sep)[0] === '..' || isAbsolute(name) ? undefined : { real, name: name.replaceAll(sep, '/') };
}
