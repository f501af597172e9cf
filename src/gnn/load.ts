import { ModelwrightError } from '../common/errors.js';
import { type CheckedModel, checkGnnModel } from './check/check.js';
import { type Candidate, findCandidates, readModelText, stemOf, type UserPath } from './files.js';
import { isModel, parseGnn } from './syntax/parse.js';
import { type GnnModel, titleOf } from './syntax/tree.js';

export interface LoadedModel {
  readonly checked: CheckedModel;
  /** The base name of the files that are made from the model. */
  readonly stem: string;
}

function loadModels(models: readonly GnnModel[], file?: string): LoadedModel[] {
  return models.map((model) => {
    const parts = [
      file === undefined ? [] : stemOf(file),
      file === undefined || models.length > 1 ? titleOf(model) : [],
    ];
    return { checked: checkGnnModel(model, file), stem: parts.flat().join('-') };
  });
}

export const loadText = (text: string, file?: string): LoadedModel[] => loadModels(parseGnn(text), file);

/** A file with its models, or with the reason why it could not be read. */
export interface ModelFile extends Candidate {
  readonly text: string;
  readonly models: readonly LoadedModel[];
  readonly failure?: ModelwrightError;
}

/** Returns undefined for a file that a folder search found and that is not a model, such as a README. */
export async function loadModelFile(candidate: Candidate): Promise<ModelFile | undefined> {
  try {
    const text = await readModelText(candidate);
    const models = parseGnn(text);
    if (candidate.relative !== undefined && !models.some(isModel)) return undefined;
    return { ...candidate, text, models: loadModels(models, candidate.shown) };
  } catch (failure) {
    if (!(failure instanceof ModelwrightError)) throw failure;
    return { ...candidate, text: '', models: [], failure };
  }
}

export const noModelsIn = (places: readonly UserPath[]): ModelwrightError =>
  new ModelwrightError('NOT_FOUND', `There is no GNN model in ${places.map(({ shown }) => shown).join(', ')}.`, {
    hint: 'A model is a .md or .gnn file with a "## StateSpaceBlock" section.',
  });

/** One file at a time, so that a large folder need not fit in memory. */
export async function* loadFiles(places: readonly UserPath[], recursive = true): AsyncGenerator<ModelFile> {
  for (const place of places) {
    for (const candidate of await findCandidates(place, recursive)) {
      const file = await loadModelFile(candidate);
      if (file) yield file;
    }
  }
}

/** Throws unless the text was meant as a model. Anything with a standard section gets diagnostics instead. */
export function requireModel({ checked }: LoadedModel): void {
  if (checked.model.sections.some(({ isStandard }) => isStandard)) return;
  throw new ModelwrightError(
    'INVALID_SOURCE',
    'This is not a GNN model: it has no section such as "## StateSpaceBlock" outside a code fence.',
  );
}
