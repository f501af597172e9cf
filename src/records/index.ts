// Reading, writing and auditing records.

export { startOfCall } from './audit/audit-call.js';
export { writesOfCall } from './audit/dry-run.js';
export { followMove } from './audit/image-keys.js';
export { entityNumber, imageKey } from './audit/numbering.js';
export { deletePruned, markPruned } from './audit/prune.js';
export { readPruning } from './audit/pruning.js';
export { purgeAudit } from './audit/purge.js';
export { type AuditItem, queryAudit } from './audit/query.js';
export { entriesOfRecords, hasOp, readEntries } from './audit/read-entries.js';
export { preloadSources } from './audit/sources.js';
export { summarizeCall } from './audit/summarize-call.js';
export { auditedEntities, countRecordsOfCall } from './audit/written-records.js';
export { describeObject, summarizeObject } from './describe.js';
export { type FileWrite, fileToRead } from './files/access.js';
export {
  type LoadQuery,
  largeBytes,
  loadColumns,
  loadLinked,
  loadOneValue,
  loadPartialRecords,
  type PartialRecord,
  withIds,
  withLargeValues,
} from './load.js';
export type { LinkChange, RecordKey, RecordLogic, Records, RecordWrite } from './logic.js';
export {
  findObject,
  ID_FIELD,
  NOTES_FIELD,
  readId,
  recordNotFound,
  refuseIfReadOnly,
  TYPE_FIELD,
  VERSION_FIELD,
} from './names.js';
export type { RecordSortKey } from './paging/first-records.js';
export { type Page, type PagedList, type PageRequest, readPage } from './paging/page.js';
export { tableList } from './paging/table-list.js';
export { CURRENT_USER, readGivenDate, resolvePlaceholder } from './placeholders.js';
export { AGGREGATE_FUNCTIONS, aggregateRecords } from './read/aggregate.js';
export { addNote, type RecordJson } from './read/present.js';
export { queryRecords } from './read/query.js';
export {
  findRecord,
  getLongValue,
  getRecord,
  type Ordering,
  recordAfterWrite,
  requireRead,
  type View,
} from './read/read.js';
export { relatedValue } from './read/related-value.js';
export { matchingGrants, selection } from './read/select.js';
export { updateRows } from './rows.js';
export { type CheckedWrite, grantsToChange } from './rules/write-check.js';
export { type Session, startSession } from './session.js';
export { restoreDroppedRecords } from './undo/dropped-records.js';
export { undoCall } from './undo/undo-call.js';
export { isInTrail, type StepUndo, undoStep } from './undo/undo-step.js';
export { type RestoreCounts, type RestoredRecord, UndoneCall } from './undo/undone-call.js';
export { endGrants, type GrantEnding } from './users/end-grants.js';
export { CODE_READERS, type LocaleEntity, localeEntityOf } from './users/locale-codes.js';
export { recordForCode, recordsForCodes } from './users/locale-records.js';
export { assertMeetsPolicy, passwordPolicy } from './users/password-rules.js';
export { isKnownUser, rankOf } from './users/rank.js';
export {
  callerOf,
  readUsers,
  readUsersById,
  toUser,
  USER_COLUMN_COUNT,
  type User,
  userColumn,
  userSelect,
} from './users/read-users.js';
export { describeRoleRecords, nameRoleRecords, parkRoleRecords, UNUSED_DEMO_USERS } from './users/role-records.js';
export { followRoles, leaveGroups, taskTables } from './users/task-targets.js';
export { assertManagesUsers, changedRoles, notManaged } from './users/user-writes.js';
export { type BatchOperation, type BatchResult, runBatch } from './write/batch.js';
export { BulkCreation } from './write/bulk-creation.js';
export { deletesHolder, deletesTarget, withCascades } from './write/cascades.js';
export { createRecord } from './write/create.js';
export { deleteRecord, deleteRecords, eraseRecords } from './write/delete.js';
export { idsByType, inBatches, membersOnFromDelete } from './write/dependents.js';
export { FieldError, type FieldFault } from './write/field-error.js';
export { decoyHash, hashText, hashValue, inHashTurn, matchesHash } from './write/hash.js';
export { emptyInput, type Input, readAttribute } from './write/input.js';
export { hierarchyOf, mayStage, StagedRecords } from './write/staged-records.js';
export { refuseIfStale } from './write/stale.js';
export { insertRecord, newRecordIds, storeRecords, writeRecords } from './write/store.js';
export { holdersOf, refuseDuplicates, testsFor, textOfTuple } from './write/unique.js';
export { isBlank, startingValues, validateStored, validateValues, validateWrites } from './write/validate.js';
export { hasRules, requirementOf } from './write/value-rules.js';
export { RAISE_VERSION, raisedVersions } from './write/versions.js';
export { needsAdminScope, updateRecord, type WriteOptions, type WriteResult } from './write/write.js';
