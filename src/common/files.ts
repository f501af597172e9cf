import { lstat, readFile, realpath, stat } from 'node:fs/promises';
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
export async function accessing<T>(verb: 'read' | 'write', path: string, work: () => Promise<T>): Promise<T> {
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

export interface ReadOptions {
  /** In messages. A server must not show its absolute paths. */
  readonly shownAs?: string;
  /** The file is a document as it was stored: it may be larger, and a byte order mark is part of it. */
  readonly asStored?: boolean;
}

export const decodeText = (bytes: Uint8Array, ignoreBOM = false): string =>
  new TextDecoder('utf-8', { fatal: true, ignoreBOM }).decode(bytes);

export function readTextFile(path: string, { shownAs = path, asStored = false }: ReadOptions = {}): Promise<string> {
  const limit = asStored ? LIMITS.documentCharacters : LIMITS.requestBytes;
  return accessing('read', shownAs, async () => {
    if ((await stat(path)).size > limit) throw overLimit(`${shownAs} has too many bytes`, limit);
    return decodeText(await readFile(path), asStored);
  });
}

/** Follows links in as much of the path as exists. Undefined for a link that leads nowhere, which a write would follow. */
export async function withoutLinks(path: string): Promise<string | undefined> {
  const exists = await lstat(path).then(Boolean, () => false);
  if (exists || dirname(path) === path) return realpath(path).catch(() => undefined);
  const parent = await withoutLinks(dirname(path));
  return parent && join(parent, basename(path));
}

/**
 * True for a SQLite database and the files beside it, which a process that has it open must not even read: closing one
 * drops the process's locks. Some file systems do not mind case.
 */
export async function isDatabaseFile(path: string, database: string): Promise<boolean> {
  const [real, own] = await Promise.all([path, database].map(async (one) => (await withoutLinks(one))?.toLowerCase()));
  return ['', '-wal', '-shm', '-journal'].some((suffix) => real === own + suffix);
}

/** Where a path really leads, and its name from the folder on. Undefined if that is outside the folder. */
export async function pathInside(folder: string, path: string): Promise<{ real: string; name: string } | undefined> {
  const root = await realpath(folder);
  const real = await withoutLinks(resolve(root, path));
  if (real === undefined) return undefined;
  const name = relative(root, real);
  return name.split(sep)[0] === '..' || isAbsolute(name) ? undefined : { real, name: name.replaceAll(sep, '/') };
}
