import type { OtherLanguage } from '../authoring/index.js';
import type { Diagnostic } from '../common/diagnostic.js';
import type { Document } from '../workspace/documents.js';
import { isError } from './check/findings.js';
import { modelsOf } from './documents.js';
import { isModel } from './syntax/parse.js';

/** A model with errors may be stored, so that it can be fixed in place. Its errors are reported as warnings. */
function check(document: Document): Diagnostic[] {
  const models = modelsOf(document);
  if (!models.some(({ model }) => isModel(model))) {
    const message = 'This is not a GNN model: it has no "## StateSpaceBlock" section outside a code fence.';
    return [{ severity: 'error', code: 'GNN-E001', file: document.name, message }];
  }
  return models.flatMap(({ diagnostics }) =>
    diagnostics.filter(isError).map((error) => ({ ...error, severity: 'warning' as const })),
  );
}

export const gnnLanguage: OtherLanguage = {
  extensionOf: () => '.md',
  check: (written) => written.flatMap(check),
  references: () => [],
};
