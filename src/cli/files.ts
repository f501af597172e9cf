import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ModelwrightError } from '../common/errors.js';
import { decodeText, readTextFile, withFileErrors } from '../common/files.js';
import { log } from '../common/log.js';
import { compareText, listSome } from '../common/text.js';
import type { Script } from '../mdl/script/script.js';
import { Source } from '../mdl/source.js';

import { COMMAND_LINE } from './repl/host.js';

const STANDARD_INPUT = '-';

export function readText(path: string): Promise<string> {
  if (path !== STANDARD_INPUT) return readTextFile(path);
  return withFileErrors('read', 'standard input', async () => decodeText(await buffer(process.stdin)));
}

async function scriptFiles(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return [path];
  // Skip hidden files, which editors and macOS leave behind, and test files, which are not scripts.
  const entries = (await readdir(path, { withFileTypes: true })).filter(({ name }) => !name.startsWith('.'));
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  if (folders.length > 0) log(`Only the files in ${path} itself are read, not those in ${listSome(folders)}.`);
  const names = entries.map(({ name }) => name).filter((name) => /(?<!\.test)\.mdl$/i.test(name));
  if (names.length === 0) throw new ModelwrightError('INVALID_ARGUMENT', `There is no .mdl file in ${path}.`);
  return names.sort(compareText).map((name) => join(path, name));
}

/** One script from files, and from the files of folders in the order of their names. */
export async function readScript(paths: readonly string[]): Promise<Script> {
  const sources: Source[] = [];
  for (const path of paths) {
    for (const file of await withFileErrors('read', path, () => scriptFiles(path))) {
      sources.push(new Source(await readText(file), { file: file === STANDARD_INPUT ? undefined : file }));
    }
  }
  return scriptOf(sources);
}

/** The code that runs scripts is loaded only by the commands that need it. */
export async function scriptOf(sources: readonly Source[]): Promise<Script> {
  return new (await import('../mdl/script/script.js')).Script(sources, COMMAND_LINE);
}
