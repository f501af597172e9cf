import { lstat, readFile, rm, rmdir } from 'node:fs/promises';
import { withFileErrors } from '../../common/files.js';
import { isObject } from '../../common/text.js';
import { pathUnder, type UserPath } from '../files.js';

/** A page, or a file in a model's folder whose name starts with that of the folder. No other path is ever removed. */
const WRITTEN = /^([\p{L}\p{N}_-]+)(?:\.html|\/\1[._][\p{L}\p{N}_.-]+)$/u;

/** The files that `summary.json` lists as those of the site in this folder. */
export async function earlierSiteFiles(output: UserPath): Promise<string[]> {
  const summary: unknown = await readFile(pathUnder(output, 'summary.json').path, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  const listed: unknown[] = isObject(summary) && Array.isArray(summary.siteFiles) ? summary.siteFiles : [];
  return listed.filter((path) => typeof path === 'string').filter((path) => WRITTEN.test(path));
}

/** Removes files of an earlier site, and the folders that this leaves empty. */
export async function removeSiteFiles(output: UserPath, paths: readonly string[]): Promise<void> {
  for (const relative of paths) {
    const { path, shown } = pathUnder(output, relative);
    const folder = relative.includes('/') ? pathUnder(output, relative.split('/')[0] as string).path : undefined;
    // A link in the folder's place could lead out of the output folder.
    if (folder && !(await lstat(folder).catch(() => undefined))?.isDirectory()) continue;
    await withFileErrors('write', shown, () => rm(path, { force: true }));
    if (folder) await rmdir(folder).catch(() => {});
  }
}
