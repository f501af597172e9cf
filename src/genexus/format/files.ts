import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, extname, parse } from 'node:path';
import { ModelwrightError } from '../../common/errors.js';
import { withFileErrors } from '../../common/files.js';
import { overLimit } from '../../common/limits.js';
import { makeFolder, replaceFile } from '../../common/write-files.js';
import { GX_LIMITS } from '../limits.js';
import { isArchive, readArchive, writeArchive } from './archive.js';
import { type ExportFile, parseExport, refuseOtherFormats } from './export-file.js';

/** Runs `work`, and adds the file's name, but not its folder, to any error. */
function withFileName<T>(verb: 'read' | 'write', path: string, work: () => Promise<T>): Promise<T> {
  const name = basename(path);
  return withFileErrors(verb, name, () =>
    work().catch((error: unknown) => {
      if (!(error instanceof ModelwrightError)) throw error;
      throw new ModelwrightError(error.code, `Cannot ${verb} ${name}. ${error.message}`, { hint: error.hint });
    }),
  );
}

export function readExport(path: string): Promise<ExportFile> {
  return withFileName('read', path, async () => {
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
  return withFileName('write', path, async () => {
    const text = Buffer.from(xml);
    const bytes = extname(path).toLowerCase() === '.xml' ? text : writeArchive(`${parse(path).name}.xml`, text);
    await makeFolder(dirname(path));
    await replaceFile(path, (file) => file.writeFile(bytes));
    return bytes.length;
  });
}
