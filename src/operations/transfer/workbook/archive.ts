import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import { type Entry, fromRandomAccessReaderPromise, RandomAccessReader, type ZipFile } from 'yauzl';
import { ModelwrightError } from '../../../common/errors.js';
import { overLimit } from '../../../common/limits.js';
import { LOAD_LIMITS } from '../limits.js';

/** Opens the file for each range, so that nothing is left to close. */
class FileRanges extends RandomAccessReader {
  constructor(readonly path: string) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return createReadStream(this.path, { start, end: end - 1 });
  }
}

export const damaged = (name: string, sign: string): ModelwrightError =>
  new ModelwrightError('INVALID_FILE', `Nothing was loaded: ${name} is damaged: ${sign.replace(/\.$/, '')}.`, {
    hint: 'Download or save it again.',
  });

const asRefusal = (name: string, error: unknown): ModelwrightError =>
  error instanceof ModelwrightError ? error : damaged(name, (error as Error).message);

/** The parts of a workbook's zip, whose names count in any case. */
export class Archive {
  readonly name: string;
  readonly #zip: ZipFile;
  readonly #entries = new Map<string, Entry>();

  private constructor(name: string, zip: ZipFile) {
    this.name = name;
    this.#zip = zip;
  }

  static async open(path: string, name: string): Promise<Archive> {
    try {
      const zip = await fromRandomAccessReaderPromise(new FileRanges(path), (await stat(path)).size, {
        autoClose: false,
      });
      if (zip.entryCount > LOAD_LIMITS.workbookParts)
        throw overLimit(`${name} has too many parts`, LOAD_LIMITS.workbookParts);
      const archive = new Archive(name, zip);
      for await (const entry of zip.eachEntry()) archive.#entries.set(entry.fileName.toLowerCase(), entry);
      return archive;
    } catch (error) {
      throw asRefusal(name, error);
    }
  }

  has(part: string): boolean {
    return this.#entries.has(part.toLowerCase());
  }

  /** The size that the zip declares is enough to check, because yauzl stops an entry that inflates past it. */
  async *read(part: string, mostBytes: number, onProgress?: (share: number) => void): AsyncGenerator<string> {
    const entry = this.#entries.get(part.toLowerCase());
    if (!entry) throw damaged(this.name, `${part} is missing`);
    if (entry.isEncrypted())
      throw new ModelwrightError('INVALID_FILE', `${this.name} is protected by a password. Save it without one.`);
    if (entry.uncompressedSize > mostBytes)
      throw overLimit(`${part} in ${this.name} inflates to too many bytes`, mostBytes, 'Split it, or save it as CSV.');
    const decoder = new TextDecoder('utf-8', { fatal: true });
    let [checksum, done] = [0, 0];
    try {
      for await (const bytes of await this.#zip.openReadStreamPromise(entry)) {
        checksum = crc32(bytes, checksum);
        done += bytes.length;
        yield decoder.decode(bytes, { stream: true });
        onProgress?.(done / entry.uncompressedSize);
      }
    } catch (error) {
      throw asRefusal(this.name, error);
    }
    if (checksum !== entry.crc32) throw damaged(this.name, `${part} does not match its checksum`);
  }
}
