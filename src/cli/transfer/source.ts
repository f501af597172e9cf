import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { ModelwrightError } from '../../common/errors.js';
import { withFileErrors, withTempFolder } from '../../common/files.js';
import { PRIVATE_FILE } from '../../common/write-files.js';
import type { InputFile, Pass } from '../../operations/index.js';
import type { ProgressBar } from './progress.js';

const STANDARD_INPUT = '-';
const LABELS: Record<Pass, string> = { peek: 'Reading', scan: 'Reading', load: 'Loading' };

export const OTHER_WORKBOOKS = /\.(xlsb?|ods|numbers)$/i;
/** The first bytes of a zip, and of the container that both .xls and an encrypted .xlsx are. */
const [ZIP, COMPOUND_FILE] = ['504b0304', 'd0cf11e0'];

function unreadWorkbook(name: string): ModelwrightError {
  const cause = OTHER_WORKBOOKS.test(name)
    ? `is a workbook in the ${extname(name)} format. Save it as .xlsx or CSV`
    : 'is protected by a password, or is an .xls workbook under another name. Save it as .xlsx without a password';
  return new ModelwrightError('INVALID_FILE', `${name} ${cause}, and load that.`);
}

function notInEncoding(name: string, encoding: string): ModelwrightError {
  return new ModelwrightError('INVALID_FILE', `Nothing was loaded: ${name} is not ${encoding.toUpperCase()} text.`, {
    hint: 'Name its encoding: --encoding windows-1252 for the CSV of Excel in the West, --encoding utf-16le for its "Unicode Text".',
  });
}

async function* readText(
  path: string,
  name: string,
  encoding: string,
  onBytes: (count: number) => void,
): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const stream = createReadStream(path);
  try {
    for await (const bytes of stream) {
      yield decoder.decode(bytes, { stream: true });
      onBytes(stream.bytesRead);
    }
    yield decoder.decode();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw notInEncoding(name, encoding);
    await withFileErrors('read', name, () => Promise.reject(error));
  }
}

/** A load may read its file twice, so what comes through a pipe is first put into a temporary one. */
export async function withInputFile<T>(
  path: string,
  encoding: string,
  progress: ProgressBar,
  work: (file: InputFile) => Promise<T>,
): Promise<T> {
  const name = path === STANDARD_INPUT ? 'standard input' : path;
  const opened = async (at: string): Promise<InputFile> => {
    const start = (await withFileErrors('read', name, () => buffer(createReadStream(at, { end: 3 })))).toString('hex');
    if (start === ZIP) return { name, path: at, onProgress: (pass, share) => progress.show(LABELS[pass], share) };
    if (start === COMPOUND_FILE || OTHER_WORKBOOKS.test(name)) throw unreadWorkbook(name);
    const { size } = await stat(at);
    return { name, read: (pass) => readText(at, name, encoding, (bytes) => progress.show(LABELS[pass], bytes / size)) };
  };
  if (path !== STANDARD_INPUT && (await withFileErrors('read', name, () => stat(path))).isFile())
    return work(await opened(path));
  return withTempFolder(async (folder) => {
    const copy = join(folder, 'input');
    await withFileErrors('read', name, () =>
      pipeline(
        path === STANDARD_INPUT ? process.stdin : createReadStream(path),
        createWriteStream(copy, { mode: PRIVATE_FILE }),
      ),
    );
    return work(await opened(copy));
  });
}
