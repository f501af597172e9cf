import { existsSync } from 'node:fs';
import type { DocumentWrite } from '../authoring/index.js';
import { groupBy } from '../common/collections.js';
import { ModelwrightError } from '../common/errors.js';
import { listSome, plural } from '../common/text.js';
import type { Library } from '../workspace/library.js';
import { Slugs } from './artifact.js';
import { findDocument, gnnDocumentKey, requireUsableName } from './documents.js';
import { MODEL_EXTENSION, pathUnder, stemOf, userPath, writeAtomically } from './files.js';
import { loadFiles, noModelsIn } from './load.js';

/** Reads the models at a path. Each is named after its file or, if two files share a name, after its relative path. */
export async function documentsAt(path: string): Promise<DocumentWrite[]> {
  const files: { stem: string; relative: string; text: string }[] = [];
  for await (const { shown, relative = shown, text, failure } of loadFiles([userPath(path)])) {
    if (failure) throw failure;
    files.push({ stem: stemOf(shown), relative, text });
  }
  if (files.length === 0) throw noModelsIn([userPath(path)]);
  const namesakes = groupBy(files, ({ stem }) => stem.toLowerCase());
  const names = new Set<string>();
  return files.map(({ stem, relative, text }) => {
    const name = namesakes.get(stem.toLowerCase())?.length === 1 ? stem : relative.replace(MODEL_EXTENSION, '');
    requireUsableName(name);
    if (names.has(name.toLowerCase()))
      throw new ModelwrightError('CONFLICT', `Two files would both be stored as ${name}.`);
    names.add(name.toLowerCase());
    return { put: { ...gnnDocumentKey(name), text } };
  });
}

/** Writes one model to a file, or any number to a folder. Returns a line for each. */
export async function writeDocuments(
  library: Library,
  path: string,
  { names, force }: { names?: readonly string[]; force?: boolean },
): Promise<string[]> {
  const documents = names?.map((name) => findDocument(library, name)) ?? library.all('gnn');
  const isFile = MODEL_EXTENSION.test(path);
  if (documents.length === 0) throw new ModelwrightError('NOT_FOUND', 'The workspace has no GNN model.');
  if (isFile && documents.length > 1) {
    throw new ModelwrightError('INVALID_ARGUMENT', `${plural(documents.length, 'model')} cannot go into one file.`, {
      hint: `Name one of ${listSome(documents.map(({ name }) => name))}, or export to a folder with --type gnn.`,
    });
  }
  const slugs = new Slugs();
  const files = documents.map(({ name, text }) => ({
    name,
    text,
    place: isFile ? userPath(path) : pathUnder(userPath(path), `${slugs.claim(name)}.md`),
  }));
  const taken = force ? undefined : files.find(({ place }) => existsSync(place.path));
  if (taken)
    throw new ModelwrightError('CONFLICT', `${taken.place.shown} is already there.`, {
      hint: 'Replace it with --force.',
    });
  for (const { place, text } of files) await writeAtomically(place, text);
  return files.map(({ name, place }) => `Wrote model ${name} to ${place.shown}`);
}
