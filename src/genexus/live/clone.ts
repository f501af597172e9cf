import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { sameName } from '../../common/text.js';
import { readJsonFile, writeJson } from '../settings.js';
import { editXml, escapeText, setContent } from '../xml/splice.js';
import { childrenOf } from '../xml/tree.js';
import { CONNECTION_FILE, databaseOf, type KbConnection, notConfigured, requireFolder } from './connection.js';
import { runTasks } from './msbuild.js';
import { failure, lastLines } from './program.js';
import { HOW_TO_PROVE } from './proof.js';
import { totalOf, watchRevisions } from './revisions.js';
import { executeBatch, selectRows, sqlName, sqlText } from './sqlcmd.js';

/** A file in a clone's folder that records which KB it copies, and whether it has been opened. */
const MARKER = 'modelwright-clone.json';
const LOG_FILE = 1;

async function copyDatabase(
  original: KbConnection,
  database: string,
  folder: string,
): Promise<{ DataFile: string; LogFile: string }> {
  const logical = await selectRows<{ name: string; type: number }>(
    original,
    'SELECT name, type FROM sys.database_files',
  );
  const files = logical.map(({ name, type }, index) => ({
    name,
    type,
    file: `${database}_${index}.${type === LOG_FILE ? 'ldf' : 'mdf'}`,
  }));
  const backup = join(folder, 'clone.bak');
  const moves = files.map(({ name, file }) => `MOVE ${sqlText(name)} TO ${sqlText(join(folder, file))}`);
  // COPY_ONLY leaves the original's own chain of backups alone.
  await executeBatch(
    original,
    `BACKUP DATABASE ${sqlName(original.database)} TO DISK = ${sqlText(backup)} WITH COPY_ONLY, INIT, FORMAT;`,
  );
  await executeBatch(
    { ...original, database: 'master' },
    `RESTORE DATABASE ${sqlName(database)} FROM DISK = ${sqlText(backup)} WITH ${moves.join(', ')};`,
  );
  await rm(backup, { force: true });
  const fileOf = (isLog: boolean): string => files.find(({ type }) => (type === LOG_FILE) === isLog)?.file ?? '';
  return { DataFile: fileOf(false), LogFile: fileOf(true) };
}

/** Copies the KB's folder and database, without starting GeneXus. */
export async function cloneKb(original: KbConnection, path: string): Promise<{ folder: string; database: string }> {
  const [source, folder] = [requireFolder(original), resolve(path)];
  const way = relative(source, folder);
  if (way.split(sep)[0] !== '..' && !isAbsolute(way))
    throw new ModelwrightError('INVALID_ARGUMENT', "A clone cannot be inside the KB's folder.");
  if (existsSync(folder)) throw new ModelwrightError('CONFLICT', `${path} exists already. A clone needs a new folder.`);
  const database = `${original.database.replace(/\W/g, '_').slice(0, 100)}_SPIKE_${randomBytes(4).toString('hex')}`;
  await mkdir(folder, { recursive: true });
  try {
    // Write the connection file last. With the original's file, the copy would open the original's database.
    const isCopied = (file: string): boolean =>
      !/\.(mdf|ldf)$/i.test(file) && !sameName(file, join(source, CONNECTION_FILE));
    await cp(source, folder, { recursive: true, filter: isCopied });
    const fields = { ...(await copyDatabase(original, database, folder)), DBName: database, Directory: folder };
    const connection = editXml(await readFile(join(source, CONNECTION_FILE), 'utf8'), (root) =>
      Object.entries(fields).flatMap(([name, value]) =>
        childrenOf(root, name).map((field) => setContent(field, escapeText(value))),
      ),
    );
    await writeFile(join(folder, CONNECTION_FILE), connection);
    await writeJson(join(folder, MARKER), { original: original.database, database, isOpened: false });
    return { folder, database };
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

/**
 * Counts the revisions that opening the clone adds. GeneXus changes a KB only when it first opens it, so a clone can be
 * measured only once.
 */
export async function measureOpening(original: KbConnection, path: string): Promise<number> {
  const folder = resolve(path);
  const marker = readJsonFile(join(folder, MARKER));
  const { database = '' } = databaseOf(folder);
  if (marker.original !== original.database || marker.database !== database || sameName(database, original.database)) {
    throw notConfigured('The folder of GX_KB_CLONE_PATH is not a clone of this KB.', HOW_TO_PROVE);
  }
  if (marker.isOpened) throw notConfigured('The clone has been opened before, so it can prove nothing.', HOW_TO_PROVE);
  const clone = { ...original, database, folder };
  const gained = await watchRevisions(clone);
  const result = await runTasks(clone, []);
  await writeJson(join(folder, MARKER), { ...marker, isOpened: true });
  if (!result.isOk) throw failure(`GeneXus could not open the clone: ${lastLines(result.output)}`);
  return totalOf(await gained());
}
