import { existsSync } from 'node:fs';
import { chmod, mkdtemp, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, join, relative, sep } from 'node:path';
import type { MigratedValues } from '../../authoring/index.js';
import { assetName, assetsNamedIn, extensionOf } from '../../common/assets.js';
import { ModelwrightError } from '../../common/errors.js';
import { readTextFile, withFileErrors } from '../../common/files.js';
import { InvalidValue } from '../../common/scalar.js';
import { isObject, listSome, plural } from '../../common/text.js';
import { readTimeZone } from '../../common/time-zones.js';
import { makeFolder, syncFolder, writeFiles } from '../../common/write-files.js';
import { MDL_LANGUAGE } from '../../mdl/documents.js';
import type { Session } from '../../records/index.js';
import type { Runtime } from '../../runtime/index.js';
import { readAsset } from '../../workspace/assets.js';
import type { Document } from '../../workspace/documents.js';
import { owner } from '../globals.js';
import type { Format } from './format.js';

/** Marks a folder as an export, whose language folders we may replace. */
const MANIFEST = 'modelwright.json';
const FOLDER_FORMAT = 1;
/** Git must not change the line ends of the documents. */
const ATTRIBUTES = '* -text\n';

/** Images and fonts are files beside the documents. */
const ASSETS = `${MDL_LANGUAGE}/stored-assets/`;
const isAsset = (path: string): boolean => new RegExp(`^${ASSETS}[0-9a-f]{32}\\.\\w+$`).test(path);

const languagesOf = ({ parts }: Runtime): string[] => [MDL_LANGUAGE, ...Object.keys(parts.languages)];

interface Manifest {
  /** Absent if the model names its own zone, or if the folder is from a release that counted in UTC. */
  readonly timeZone?: string;
  readonly migrated?: readonly MigratedValues[];
}

const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every((one) => typeof one === 'string');
const isMigrated = (value: unknown): value is MigratedValues =>
  isObject(value) && [value.dropped, value.steps ?? [], value.into ?? []].every(isTexts);

function readMigrated(path: string, text: string): MigratedValues[] {
  if (!text.includes('"migrated"')) return [];
  try {
    const { migrated } = JSON.parse(text) as Record<string, unknown>;
    if (Array.isArray(migrated) && migrated.every(isMigrated)) return migrated;
  } catch {
    // Reported below, like any other wrong content.
  }
  throw new ModelwrightError('INVALID_FILE', `"migrated" in ${path} is not as an export writes it.`);
}

async function readManifest(folder: string): Promise<Manifest> {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) {
    const problem = existsSync(folder)
      ? `${folder} is no exported folder: it has no ${MANIFEST}.`
      : `There is no ${folder}.`;
    throw new ModelwrightError('INVALID_FILE', problem, {
      hint: 'For MDL scripts, use "modelwright apply". For a folder of GNN models, add --type gnn.',
    });
  }
  const text = await readTextFile(path);
  const format = /"format"\s*:\s*(\d+)/.exec(text)?.[1];
  if (Number(format) !== FOLDER_FORMAT) {
    throw new ModelwrightError(
      'INVALID_FILE',
      `${path} names format ${format}, and this Modelwright reads ${FOLDER_FORMAT}.`,
    );
  }
  const written = /"timeZone"\s*:\s*"(.*?)"/.exec(text)?.[1];
  const timeZone = written === undefined ? undefined : readTimeZone(written);
  if (timeZone instanceof InvalidValue)
    throw new ModelwrightError('INVALID_FILE', timeZone.about(`The timeZone in ${path}`));
  return { timeZone, migrated: readMigrated(path, text) };
}

/** Lists the files, without the hidden ones that editors and systems leave behind. */
async function filesUnder(folder: string, languages: readonly string[]): Promise<string[]> {
  const paths: string[] = [];
  for (const root of languages.map((language) => join(folder, language)).filter((path) => existsSync(path))) {
    const entries = await withFileErrors('read', root, () => readdir(root, { recursive: true, withFileTypes: true }));
    for (const entry of entries)
      if (!entry.isDirectory()) paths.push(relative(folder, join(entry.parentPath, entry.name)));
  }
  return paths.map((path) => path.replaceAll(sep, '/')).filter((path) => !path.includes('/.'));
}

/** Writes to a temporary folder first, so that a full disk leaves the earlier export intact. */
async function replaceFolders(
  folder: string,
  languages: readonly string[],
  files: ReadonlyMap<string, string | Uint8Array>,
  manifest: Manifest,
): Promise<void> {
  await makeFolder(folder);
  const aside = await mkdtemp(join(folder, '.export-'));
  try {
    const used = new Set([...files.keys()].map((path) => path.slice(0, path.indexOf('/'))));
    const attributes = [...used].map((name) => [`${name}/.gitattributes`, ATTRIBUTES] as const);
    await writeFiles(aside, new Map([...files, ...attributes]), folder);
    await writeFiles(folder, new Map([[MANIFEST, `${JSON.stringify({ format: FOLDER_FORMAT, ...manifest })}\n`]]));
    for (const language of languages) {
      const old = await stat(join(folder, language)).catch(() => undefined);
      if (old && used.has(language)) await chmod(join(aside, language), old.mode);
      if (old) await rename(join(folder, language), join(aside, `.old-${language}`));
      if (used.has(language)) await rename(join(aside, language), join(folder, language));
    }
    await syncFolder(folder);
  } finally {
    await rm(aside, { recursive: true, force: true });
  }
}

async function readAssetFile(path: string): Promise<Uint8Array> {
  const bytes = await withFileErrors('read', path, () => readFile(path));
  if (assetName(bytes, extensionOf(path)) === basename(path)) return bytes;
  throw new ModelwrightError('INVALID_FILE', `${path} has changed, and its name is a digest of its bytes.`, {
    hint: `To replace an image, apply its collection with: image Name from file 'path'.`,
  });
}

async function assetFiles({ tx }: Session, documents: readonly Document[]): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  for (const name of new Set(documents.flatMap(assetsNamedIn))) {
    const bytes = await readAsset(tx, name);
    if (bytes) files.set(ASSETS + name, bytes);
  }
  return files;
}

const isExportedFolder = (path: string): boolean => existsSync(join(path, MANIFEST));

/** One text file for each document, for git. */
export const folderFormat: Format = {
  name: 'folder',
  claims: isExportedFolder,

  async import(runtime, folder, options) {
    const { timeZone, migrated } = await readManifest(folder);
    const { proposeFiles } = await import('../../authoring/folder/from-files.js');
    const files = new Map<string, string>();
    const assets = new Map<string, Uint8Array>();
    for (const path of await filesUnder(folder, languagesOf(runtime))) {
      if (isAsset(path)) assets.set(basename(path), await readAssetFile(join(folder, path)));
      else files.set(path, await readTextFile(join(folder, path), { asStored: true }));
    }
    return runtime.change(owner(), options, (session) =>
      proposeFiles(runtime.parts, session, files, timeZone, assets, migrated),
    );
  },

  async export(runtime, folder, { names, force }) {
    if (names)
      throw new ModelwrightError('INVALID_ARGUMENT', 'A folder always gets the whole model, so name no documents.');
    const { toFiles } = await import('../../authoring/folder/to-files.js');
    const schema = await runtime.read(owner(), (session) => session.schema);
    const documents = schema.documents.all();
    const { migratedValues } = await import('../../authoring/promotion/migrated-values.js');
    const migrated = await runtime.readBulk(owner(), (session) => migratedValues(session));
    const manifest = {
      ...(!schema.settings.timeZone && { timeZone: schema.workspaceZone }),
      ...(migrated.length > 0 && { migrated }),
    };
    const assets = await runtime.read(owner(), (session) => assetFiles(session, documents));
    const files = new Map<string, string | Uint8Array>([...(await toFiles(runtime.parts, documents)), ...assets]);
    const languages = languagesOf(runtime);
    const others = (await filesUnder(folder, languages)).filter((path) => !files.has(path));
    // An export puts only .mdl files and assets under mdl/, so any other file there belongs to the user.
    const foreign = isExportedFolder(folder)
      ? others.filter((path) => /^mdl\/.*(?<!\.mdl)$/.test(path) && !isAsset(path))
      : others;
    if (foreign.length > 0 && !force) {
      throw new ModelwrightError(
        'CONFLICT',
        `${folder} holds files that the export would remove: ${listSome(foreign, 5)}.`,
        {
          hint: 'Choose another folder, or add --force.',
        },
      );
    }
    await withFileErrors('write', folder, () => replaceFolders(folder, languages, files, manifest));
    const removed = others.length > 0 ? `, and removed ${plural(others.length, 'file')}` : '';
    return { summary: [`Wrote ${plural(documents.length, 'document')} to ${folder}${removed}.`], warnings: [] };
  },
};
