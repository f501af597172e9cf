import { ModelwrightError } from '../../common/errors.js';
import { userPath } from '../../gnn/files.js';
import { type LoadedModel, loadFiles, loadText, noModelsIn, requireModel } from '../../gnn/load.js';
import { readText } from '../files.js';
import { logDiagnostics } from '../output.js';

export interface FileModel extends LoadedModel {
  readonly file: string;
}

/** A model, or a file that could not be read. */
export type ModelEntry = FileModel | { readonly file: string; readonly failure: ModelwrightError };

export async function readModelEntries(paths: readonly string[]): Promise<ModelEntry[]> {
  const entries: ModelEntry[] = [];
  for (const path of paths) {
    if (path === '-') entries.push(...loadText(await readText(path)).map((model) => ({ ...model, file: path })));
    for await (const { shown: file, models, failure } of loadFiles(path === '-' ? [] : [userPath(path)])) {
      entries.push(...(failure ? [{ file, failure }] : models.map((model) => ({ ...model, file }))));
    }
  }
  if (entries.length === 0) throw noModelsIn(paths.map(userPath));
  return entries;
}

/**
 * Runs `work` on each model. With one model, its failure fails the command. With several, it is reported and skipped.
 */
export async function forEachModel(entries: readonly ModelEntry[], work: (model: FileModel) => unknown): Promise<void> {
  for (const entry of entries) {
    try {
      if ('failure' in entry) throw entry.failure;
      requireModel(entry);
      await work(entry);
    } catch (error) {
      if (entries.length === 1 || !(error instanceof ModelwrightError)) throw error;
      logDiagnostics([{ severity: 'error', code: error.code, file: entry.file, message: error.message }]);
      process.exitCode = 1;
    }
  }
}

export function logNotes(file: string, notes: readonly string[]): void {
  logDiagnostics(notes.map((message) => ({ severity: 'warning', code: 'NOTE', file, message })));
}
