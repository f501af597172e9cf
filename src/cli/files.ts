import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ModelwrightError } from '../common/errors.js';
import { LIMITS, overLimit } from '../common/limits.js';
import { log } from '../common/log.js';
import { compareText, listSome } from '../common/text.js';
import { Script } from '../mdl/script/script.js';
import { Source } from '../mdl/source.js';

const STANDARD_INPUT = '-';
const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text (it may be UTF-16 or a Windows code page); save it as UTF-8',
};

async function reading<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof ModelwrightError) throw error;
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new ModelwrightError('INVALID_ARGUMENT', `Cannot read ${path}: ${REASONS[code] ?? message}.`, {
      cause: error,
    });
  }
}

export function readText(path: string): Promise<string> {
  return reading(path, async () => {
    const isFile = path !== STANDARD_INPUT;
    if (isFile && (await stat(path)).size > LIMITS.requestBytes)
      throw overLimit(`${path} has too many bytes`, LIMITS.requestBytes);
    return new TextDecoder('utf-8', { fatal: true }).decode(await (isFile ? readFile(path) : buffer(process.stdin)));
  });
}

async function scriptFiles(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return [path];
  // Hidden files are editors' and macOS's by-products, and test files are not scripts.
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
    for (const file of await reading(path, () => scriptFiles(path))) {
      sources.push(new Source(await readText(file), { file: file === STANDARD_INPUT ? undefined : file }));
    }
  }
  return new Script(sources);
}
