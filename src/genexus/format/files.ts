import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, extname, parse } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { overLimit } from '../../common/limits.js';
import { makeFolder, replaceFile } from '../../common/write-files.js';
import { GX_LIMITS } from '../limits.js';
import { isArchive, readArchive, writeArchive } from './archive.js';
import { type ExportFile, parseExport, refuseOtherFormats } from './export-file.js';

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOSPC: 'the disk is full',
};

/** Runs `work`, and adds the file's name, but not its folder, to any error. */
async function using<T>(verb: string, path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const about = `Cannot ${verb} ${basename(path)}`;
    if (error instanceof ModelwrightError) {
      throw new ModelwrightError(error.code, `${about}. ${error.message}`, { hint: error.hint });
    }
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new ModelwrightError('INVALID_ARGUMENT', `${about}: ${REASONS[code] ?? code}.`, { cause: error });
  }
}

export function readExport(path: string): Promise<ExportFile> {
  return using('read', path, async () => {
    if ((await stat(path)).size > GX_LIMITS.xmlBytes) throw overLimit('It has too many bytes', GX_LIMITS.xmlBytes);
    const file = await readFile(path);
    const bytes = isArchive(file) ? readArchive(file) : file;
    const xml = bytes.toString('utf8');
    // Format 2.1 is not UTF-8 either. Report its version, which is the more helpful error.
    refuseOtherFormats(xml);
    if (isUtf8(bytes)) return parseExport(xml, parse(path).name);
    throw new ModelwrightError('INVALID_FILE', 'It is neither a zip nor UTF-8 text.', {
      hint: 'If an editor saved it as UTF-16 or in a Windows code page, save it as UTF-8.',
    });
  });
}

/** Bare XML for a path that ends in `.xml`, and otherwise a zip. Returns the file's size. */
export function writeExport(path: string, xml: string): Promise<number> {
  return using('write', path, async () => {
    const text = Buffer.from(xml);
    const bytes = extname(path).toLowerCase() === '.xml' ? text : writeArchive(`${parse(path).name}.xml`, text);
    await makeFolder(dirname(path));
    await replaceFile(path, (file) => file.writeFile(bytes));
    return bytes.length;
  });
}
