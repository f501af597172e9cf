import { readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isDatabaseFile, pathInside } from '../../common/files.js';
import { overLimit } from '../../common/limits.js';
import { quote } from '../../common/text.js';
import { makeFolder, PRIVATE_FILE, PRIVATE_FOLDER, syncFolder } from '../../common/write-files.js';
import type { Run } from '../../run/index.js';
import { FlowError } from '../errors.js';
import { FLOW_LIMITS } from '../limits.js';

/** A file inside the owner's folder. */
export class FolderFile {
  private constructor(
    private readonly run: Run,
    private readonly real: string,
    /** The path relative to the folder. Callers must not see the absolute path. */
    readonly name: string,
  ) {}

  static async at(run: Run, path: string): Promise<FolderFile> {
    const { fileFolder } = run.settings;
    if (!fileFolder)
      throw run.notAllowed(
        new FlowError('FORBIDDEN', 'Flows cannot use files here.', {
          hint: 'The owner names their folder with --files or MODELWRIGHT_FILES.',
        }),
      );
    const file = await pathInside(fileFolder, path);
    if (!file?.name)
      throw new FlowError('FORBIDDEN', 'The path is not that of a file inside the folder for files.', {
        hint: 'Write it from that folder on, such as exports/orders.csv.',
      });
    if (await isDatabaseFile(file.real, run.settings.workspace))
      throw new FlowError('FORBIDDEN', "Flows cannot use the workspace's own files.");
    return new FolderFile(run, file.real, file.name);
  }

  #failed(verb: string, error: unknown): FlowError {
    return new FlowError(
      'FILE_ERROR',
      `${quote(this.name)} cannot be ${verb} (${(error as NodeJS.ErrnoException).code}).`,
    );
  }

  /** Undefined if there is no such file. */
  async read(charset = 'utf-8'): Promise<string | undefined> {
    const found = await stat(this.real).catch(() => undefined);
    if (!found?.isFile()) return undefined;
    if (found.size > FLOW_LIMITS.fileBytes)
      throw overLimit(`${quote(this.name)} has too many bytes`, FLOW_LIMITS.fileBytes);
    try {
      return new TextDecoder(charset, { fatal: true }).decode(await readFile(this.real));
    } catch (error) {
      throw this.#failed(`read as ${charset}`, error);
    }
  }

  async text(charset?: string): Promise<string> {
    const text = await this.read(charset);
    if (text === undefined) throw new FlowError('FILE_NOT_FOUND', `There is no file ${quote(this.name)}.`);
    return text;
  }

  async write(text: string, { append = false, encoding = 'utf8' as BufferEncoding } = {}): Promise<void> {
    const before = append ? ((await stat(this.real).catch(() => undefined))?.size ?? 0) : 0;
    if (before + Buffer.byteLength(text, encoding) > FLOW_LIMITS.fileBytes)
      throw overLimit(`${quote(this.name)} would have too many bytes`, FLOW_LIMITS.fileBytes);
    await this.run.actOutside(`writing the file ${this.name}`);
    try {
      await makeFolder(dirname(this.real), PRIVATE_FOLDER);
      await writeFile(this.real, text, { encoding, flag: append ? 'a' : 'w', mode: PRIVATE_FILE, flush: true });
      await syncFolder(dirname(this.real));
    } catch (error) {
      throw this.#failed('written', error);
    }
  }
}
