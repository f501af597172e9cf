import { ModelwrightError } from '../../common/errors.js';
import { FileReference } from '../../common/file-reference.js';
import { InvalidValue } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { FILE_LIMITS, readBase64, readContents } from '../../files/index.js';
import type { Session } from '../../records/index.js';
import type { FileFormat } from './files/table.js';
import { LOAD_LIMITS } from './limits.js';

// Contents that are too large for a cell lie in a folder beside the dump, and their cell names the file.

/** No base64 has a colon. */
const PREFIX = 'file:';

export type SaveFile = (name: string, contents: AsyncIterable<Buffer>) => Promise<void>;

/** The files of that folder, by name. They have been staged in the file store. */
export type LargeFiles = ReadonlyMap<string, FileReference>;

export async function contentsCell(
  session: Session,
  reference: string,
  save: SaveFile | undefined,
  format: FileFormat,
): Promise<string> {
  const contents = new FileReference(reference);
  const mostBytes = format === 'xlsx' ? Math.floor(LOAD_LIMITS.cellCharacters / 4) * 3 : FILE_LIMITS.dumpedCellBytes;
  if (contents.size <= mostBytes) return readBase64(session, contents);
  if (!save) {
    throw new ModelwrightError('LIMIT_EXCEEDED', 'The contents of a file are too large for a cell.', {
      hint: 'Name a file with --output. Such contents then go into a folder beside it.',
    });
  }
  await save(contents.hash, readContents(session, contents));
  return PREFIX + contents.hash;
}

/** Undefined if the cell names no file. */
export function contentsNamedBy(cell: string, files: LargeFiles | undefined): string | InvalidValue | undefined {
  if (!cell.startsWith(PREFIX)) return undefined;
  const name = cell.slice(PREFIX.length);
  return (
    files?.get(name)?.text ??
    new InvalidValue(`names ${quote(name)}, which is not in the .files folder beside this file`)
  );
}
