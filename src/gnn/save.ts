import type { ApplyOptions } from '../authoring/index.js';
import { ModelwrightError } from '../common/errors.js';
import { plural } from '../common/text.js';
import type { Caller } from '../core/index.js';
import type { Runtime } from '../runtime/index.js';
import type { Library } from '../workspace/library.js';
import { requireRevision, revisionOf } from '../workspace/revision.js';
import { checkGnnModel } from './check/check.js';
import { isError } from './check/findings.js';
import { findDocument, gnnDocumentKey, modelsOf, requireUsableName } from './documents.js';
import { withOrderKeys } from './order-key.js';
import { parseGnn } from './syntax/parse.js';

export interface SaveOptions extends ApplyOptions {
  readonly name: string;
  /** The write is refused if the stored text no longer has this revision. */
  readonly revision?: string;
  readonly allowErrors?: boolean;
}

/** `write` gives the new text, inside the transaction that stores it. */
export async function saveModel(
  runtime: Runtime,
  caller: Caller,
  options: SaveOptions,
  write: (library: Library) => string,
) {
  const { name, revision, allowErrors, ...request } = options;
  requireUsableName(name);
  const notes: string[] = [];
  const { change, summary, documents } = await runtime.edit(caller, request, ({ schema }) => {
    const stored = schema.documents.find(gnnDocumentKey(name));
    requireRevision(name, stored?.text, revision);
    const written = write(schema.documents);
    const models = parseGnn(written).map((model) => checkGnnModel(model, name));
    const errors = models.flatMap(({ diagnostics }) => diagnostics.filter(isError));
    if (errors[0] && !allowErrors) {
      throw new ModelwrightError(
        'INVALID_SOURCE',
        `${plural(errors.length, 'error')}. The first: ${errors[0].message}`,
        {
          hint: 'Nothing was changed. Pass allowErrors: true to store it as it is.',
          diagnostics: errors,
        },
      );
    }
    const text = withOrderKeys(written, models);
    const isGuess = models.some(({ discrete }) =>
      Object.values(discrete.transitions).some(({ decidedBy }) => decidedBy === 'convention'),
    );
    if (text !== written)
      notes.push(
        `b_tensor_order was added to ModelParameters.${isGuess ? ' The sums allow several orders: check that it is the one you mean.' : ''}`,
      );
    return [{ put: { ...gnnDocumentKey(stored?.name ?? name), text } }];
  });
  const document = findDocument(documents, name);
  const diagnostics = modelsOf(document).flatMap((model) => model.diagnostics);
  return {
    name: document.name,
    change,
    dryRun: options.dryRun ?? false,
    plan: summary,
    revision: revisionOf(document.text),
    notes,
    diagnostics,
  };
}
