import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../../common/write-files.js';
import type { MdlDocument } from '../../mdl/documents.js';
import type { ElementKind } from '../../mdl/model/elements.js';
import { documentKey, type UnitName } from '../project.js';
import { fileNameFor, stateFolder } from './state-folder.js';

/** Entries expire after this long, by when a change has been saved or discarded. */
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** The last attempt to change an element. */
export interface Attempt {
  readonly kind: ElementKind;
  readonly name: string;
  /** The element before the attempt. Absent if it was new. */
  readonly before?: MdlDocument;
  readonly finished: boolean;
  /** The digest of the script that made it. */
  readonly script?: string;
}

export interface JournalEntry extends UnitName {
  readonly time: number;
  readonly attempts: readonly Attempt[];
  /** What Studio Pro's check said of it before the last run. */
  readonly errorsBefore: readonly string[];
}

function readEntries(folder: string): JournalEntry[] {
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith('.json')) : [];
  return files.map((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')) as JournalEntry);
}

/**
 * Records the documents that we have written, which the project file may not show yet. Each has its own file, written
 * under that document's lock. It is kept for both the server and the project, because a later run may know only one.
 */
export class Journal {
  readonly #folders: readonly string[];
  readonly #entries: Map<string, JournalEntry>;

  constructor(keys: readonly string[]) {
    this.#folders = keys.map(stateFolder);
    const recent = this.#folders.flatMap(readEntries).filter(({ time }) => time > Date.now() - KEPT_MS);
    this.#entries = new Map(recent.sort((a, b) => a.time - b.time).map((entry) => [documentKey(entry), entry]));
  }

  get entries(): JournalEntry[] {
    return [...this.#entries.values()];
  }

  entryFor(document: UnitName): JournalEntry | undefined {
    return this.#entries.get(documentKey(document));
  }

  /** Records attempts, replacing earlier ones on the same elements. */
  record({ type, name }: UnitName, attempts: readonly Attempt[], errors?: readonly string[]): void {
    const key = documentKey({ type, name });
    const { attempts: earlier = [], errorsBefore = [] } = this.#entries.get(key) ?? {};
    const others = earlier.filter((old) => !attempts.some((one) => one.kind === old.kind && one.name === old.name));
    const entry = {
      type,
      name,
      time: Date.now(),
      attempts: [...others, ...attempts],
      errorsBefore: errors ?? errorsBefore,
    };
    this.#entries.set(key, entry);
    for (const folder of this.#folders) {
      const file = join(folder, `${fileNameFor(key)}.json`);
      mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
      writeFileSync(`${file}.${process.pid}`, JSON.stringify(entry), { mode: PRIVATE_FILE, flush: true });
      renameSync(`${file}.${process.pid}`, file);
    }
  }
}
