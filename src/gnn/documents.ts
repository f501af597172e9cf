import { ModelwrightError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { memoizeByObject } from '../common/memoize.js';
import { didYouMean } from '../common/near-name.js';
import { plural, quote } from '../common/text.js';
import type { Document, DocumentKey } from '../workspace/documents.js';
import type { Library } from '../workspace/library.js';
import { type CheckedModel, checkGnnModel } from './check/check.js';
import { parseGnn } from './syntax/parse.js';

export const gnnDocumentKey = (name: string): DocumentKey => ({ language: 'gnn', kind: 'model', name });

export function requireUsableName(name: string): void {
  if (name.length <= LIMITS.nameLength && /^[^\s\p{Cc}](?:\P{Cc}*[^\s\p{Cc}])?$/u.test(name)) return;
  const rule = `a line of up to ${LIMITS.nameLength} characters, with no space at either end`;
  throw new ModelwrightError('INVALID_ARGUMENT', `${quote(name)} cannot name a model: a name is ${rule}.`);
}

export function findDocument(library: Library, name: string): Document {
  const document = library.find(gnnDocumentKey(name));
  if (document) return document;
  const names = library.all('gnn').map((one) => one.name);
  throw new ModelwrightError('NOT_FOUND', `The workspace has no GNN model ${quote(name)}.${didYouMean(name, names)}`);
}

/** Returns a document's checked models. They are cached, because a flow may ask on every call. */
export const modelsOf = memoizeByObject((document: Document): readonly CheckedModel[] =>
  parseGnn(document.text).map((model) => checkGnnModel(model, document.name)),
);

export function pickModel<Model>(models: readonly Model[], index = 0): Model {
  const model = models[index];
  if (model) return model;
  throw new ModelwrightError(
    'NOT_FOUND',
    `There is no model ${index}: the text holds ${plural(models.length, 'model')}.`,
    {
      hint: 'The first is number 0.',
    },
  );
}
