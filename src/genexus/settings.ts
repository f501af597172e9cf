import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { ModelwrightError } from '../common/errors.js';
import { isObject } from '../common/text.js';
import { makeFolder, PRIVATE_FOLDER, replaceFile } from '../common/write-files.js';

/** Each setting's name in the config file, and its variable. */
const VARIABLES = {
  kbPath: 'GX_KB_PATH',
  kbServer: 'GX_KB_SERVER',
  kbDatabase: 'GX_KB_DATABASE',
  gx18Dir: 'GX18_INSTALL_DIR',
  clonePath: 'GX_KB_CLONE_PATH',
  outputPath: 'GX_OUTPUT_PATH',
  live: 'GX_LIVE',
  readOnly: 'GX18_READONLY',
  readOnlyReason: 'GX18_READONLY_REASON',
  sqlcmd: 'GX_SQLCMD',
  msbuild: 'GX_MSBUILD',
} as const;

/** A `.env` file may come from an untrusted checkout, so it may not choose a program to run. */
const NOT_FROM_DOT_ENV = new Set(['sqlcmd', 'msbuild']);

export type Settings = { readonly [Name in keyof typeof VARIABLES]?: string };

const settingsHome = (): string =>
  process.env.LOCALAPPDATA || process.env.XDG_CONFIG_HOME || join(homedir(), '.config');

export const configFile = (): string => process.env.GX_CONFIG || join(settingsHome(), 'modelwright', 'genexus.json');

function textOf(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (cause) {
    // A folder named .env belongs to some other tool.
    if (['ENOENT', 'EISDIR', 'ENOTDIR'].includes((cause as NodeJS.ErrnoException).code ?? '')) return '';
    throw new ModelwrightError('NOT_CONFIGURED', `${basename(path)} cannot be read as UTF-8 text.`, { cause });
  }
}

/** Reads a JSON object, or returns an empty one if the file does not exist. */
export function readJsonFile(path: string): Record<string, unknown> {
  const text = textOf(path).trim() || '{}';
  try {
    const value: unknown = JSON.parse(text);
    if (isObject(value)) return value;
  } catch {
    // The parser's message is not shown, because it can quote the file.
  }
  throw new ModelwrightError('NOT_CONFIGURED', `${basename(path)} does not hold a JSON object.`, {
    hint: 'In JSON, each backslash of a path is written twice.',
  });
}

/** The file is private, because it may name a database and its server. */
export async function writeJson(path: string, value: object): Promise<void> {
  await makeFolder(dirname(path), PRIVATE_FOLDER);
  await replaceFile(path, (file) => file.writeFile(`${JSON.stringify(value, null, 2)}\n`), { isPrivate: true });
}

/** Reads our config file or, if there is none, that of gx18-mcp. */
function readConfig(): Record<string, unknown> {
  const isOwn = process.env.GX_CONFIG || existsSync(configFile());
  return readJsonFile(isOwn ? configFile() : join(settingsHome(), 'gx18-mcp', 'config.json'));
}

/** The environment overrides the working folder's `.env`, which overrides the config file. */
export function readSettings(): Settings {
  const [dotEnv, config] = [parseEnv(textOf('.env')), readConfig()];
  return Object.fromEntries(
    Object.entries(VARIABLES).flatMap(([name, variable]) => {
      const given = [process.env[variable], NOT_FROM_DOT_ENV.has(name) ? undefined : dotEnv[variable], config[name]];
      const value = given.map((one) => String(one ?? '').trim()).find(Boolean);
      return value ? [[name, value]] : [];
    }),
  );
}

export function saveSettings(changes: Settings): Promise<void> {
  const kept = Object.entries(readConfig()).filter(([name]) => Object.hasOwn(VARIABLES, name));
  return writeJson(
    configFile(),
    Object.fromEntries([...kept, ...Object.entries(changes).filter(([, value]) => value !== undefined)]),
  );
}

/** Any value but 0, false, no or off counts as on. */
export const isOn = (value: string | undefined): boolean => value !== undefined && !/^(0|false|no|off)$/i.test(value);

export const namesLiveKb = ({ kbPath, kbDatabase }: Settings): boolean => Boolean(kbPath || kbDatabase);

export function refuseIfReadOnly({ readOnly, readOnlyReason }: Settings): void {
  if (!isOn(readOnly)) return;
  throw new ModelwrightError(
    'READ_ONLY',
    `GX18_READONLY is set, so nothing is written${readOnlyReason ? `: ${readOnlyReason}` : '.'}`,
  );
}
