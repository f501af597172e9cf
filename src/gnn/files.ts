import { lstat, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ModelwrightError } from '../common/errors.js';
import { readTextFile, withFileErrors } from '../common/files.js';
import { overLimit } from '../common/limits.js';
import { compareText } from '../common/text.js';
import { makeFolder, replaceFile } from '../common/write-files.js';
import type { Artifact } from './artifact.js';
import { GNN_LIMITS } from './limits.js';

export const MODEL_EXTENSION = /(?:\.gnn)?\.md$|\.gnn$/i;

/** A path to open, and the path as the user wrote it. Only `shown` may go into a reply. */
export interface UserPath {
  readonly path: string;
  readonly shown: string;
}

export const userPath = (path: string): UserPath => ({ path, shown: path });

export const pathUnder = ({ path, shown }: UserPath, name: string): UserPath => ({
  path: join(path, name),
  shown: join(shown, name).replaceAll('\\', '/'),
});

export const stemOf = (path: string): string => basename(path).replace(MODEL_EXTENSION, '');

export const readModelText = ({ path, shown }: UserPath): Promise<string> => readTextFile(path, { shownAs: shown });

/** A file that may hold a model. */
export interface Candidate extends UserPath {
  /** Its path relative to the folder that was searched. Absent if the file was named directly. */
  readonly relative?: string;
}

/** Returns the path if it is a file, or else the `.md` and `.gnn` files in it. Links and hidden files are skipped. */
export async function findCandidates(place: UserPath, recursive = true): Promise<Candidate[]> {
  if (!(await withFileErrors('read', place.shown, () => stat(place.path))).isDirectory()) return [place];
  const found: Candidate[] = [];
  const folders = [''];
  for (const folder of folders) {
    const { path, shown } = pathUnder(place, folder);
    for (const entry of await withFileErrors('read', shown, () => readdir(path, { withFileTypes: true }))) {
      const relative = folder + entry.name;
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      if (entry.isDirectory() && recursive) folders.push(`${relative}/`);
      if (entry.isFile() && MODEL_EXTENSION.test(entry.name)) found.push({ ...pathUnder(place, relative), relative });
    }
    if (found.length + folders.length > GNN_LIMITS.filesPerFolder)
      throw overLimit(`${place.shown} holds too many folders and Markdown files`, GNN_LIMITS.filesPerFolder);
  }
  return found.sort((a, b) => compareText(a.shown, b.shown));
}

/**
 * Writes through a temporary file, so that nobody sees half of it, and a link at the path is replaced, not followed.
 */
export function writeAtomically({ path, shown }: UserPath, content: Artifact['content']): Promise<void> {
  return withFileErrors('write', shown, async () => {
    await makeFolder(dirname(path));
    await replaceFile(path, (file) => file.writeFile(content));
  });
}

/** Gives the files' paths as their user would write them. */
export async function writeArtifacts(folder: UserPath, artifacts: readonly Artifact[]): Promise<string[]> {
  for (const { name, content } of artifacts) await writeAtomically(pathUnder(folder, name), content);
  return artifacts.map(({ name }) => pathUnder(folder, name).shown);
}

/** Returns a subfolder, and refuses a link, which could lead out of the folder that the user chose. */
export async function subfolder(folder: UserPath, name: string): Promise<UserPath> {
  const place = pathUnder(folder, name);
  const found = await lstat(place.path).catch(() => undefined);
  if (found?.isSymbolicLink())
    throw new ModelwrightError('INVALID_ARGUMENT', `Cannot write ${place.shown}: it is a link.`);
  return place;
}
