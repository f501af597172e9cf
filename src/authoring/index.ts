// Changes of the model, their migrations, and what can be learned about a model.

export { proposeScript } from './changes/apply-script.js';
export { editOf } from './changes/edits.js';
export { flowNames } from './changes/languages.js';
export type { ApplyOptions, ChangeSession } from './changes/model-writer.js';
export { reportOf, type ScriptOutcome } from './changes/report.js';
export type { DocumentsOutcome, DocumentWrite } from './changes/write-documents.js';
export type { DocumentDiff } from './insight/diffs.js';
export { explainAccess } from './insight/explain-access.js';
export { referenceGraph, resolveName } from './insight/references.js';
export { noteOnKind, searchDocuments } from './insight/search.js';
export { type UnsupportedReport, type UnsupportedStep, unsupportedIn } from './insight/unsupported.js';
export { migrate } from './migration/migrate.js';
export type { OtherLanguage, Parts } from './parts.js';
export type { MigratedValues } from './promotion/migrated-values.js';
export type { PromoteOptions } from './promotion/promote.js';
export { SecretMover } from './secrets/mover.js';
export { runTest, type TestResult } from './testing/run-test.js';
export { requireStoredTests } from './testing/stored-tests.js';
export { parseCases } from './testing/test-file.js';
export { UPGRADE_STEPS } from './upgrade/steps.js';
