import { resolve } from 'node:path';
import { ModelwrightError } from '../common/errors.js';
import { isDatabaseFile, pathInside } from '../common/files.js';
import { quote } from '../common/text.js';

/** Which of the server's files a call may name: any, those under a folder, or (over a network) none. */
export type FileReach = 'anywhere' | { readonly root: string } | 'none';

async function withinReach(reach: FileReach, path: string): Promise<string> {
  if (reach === 'none') {
    throw new ModelwrightError('FORBIDDEN', 'Paths are refused over HTTP.', { hint: 'Send the content instead.' });
  }
  if (path.includes('\0')) throw new ModelwrightError('INVALID_ARGUMENT', 'A path cannot hold a NUL character.');
  if (reach === 'anywhere') return resolve(path);
  const inside = await pathInside(reach.root, path);
  if (inside) return inside.real;
  throw new ModelwrightError('FORBIDDEN', `${quote(path)} is outside the folder that this server may use.`, {
    hint: 'The owner sets that folder with --root.',
  });
}

/** `workspace` is the open workspace's target, as an absolute path. */
export async function resolvePath(reach: FileReach, path: string, workspace?: string): Promise<string> {
  const resolved = await withinReach(reach, path);
  if (workspace === undefined || !(await isDatabaseFile(resolved, workspace))) return resolved;
  throw new ModelwrightError('FORBIDDEN', `${quote(path)} is one of the workspace's own files.`);
}
