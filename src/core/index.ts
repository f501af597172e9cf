// The compiled schema, and access rules and views as SQL.

export { isReachable, isReferable, isVisible, matchesAny, shownValue, shows } from './access/guards.js';
export { type Narrowing, narrowingFor } from './access/narrowing.js';
export {
  type Grant,
  isComputed,
  isWorkflowState,
  needsAdminToWrite,
  type Operation,
  Permissions,
  permissionsFor,
  userRolesOf,
} from './access/permissions.js';
export { comparesWithUser, type DecidingMembers, decidingMembers } from './access/rule-members.js';
export { WORKFLOW_ADMINISTRATOR } from './access/workflow-rules.js';
export {
  accountOf,
  authorOf,
  type Caller,
  GUEST,
  inTimeZone,
  localOwner,
  onBehalfOf,
  SYSTEM,
  type UserCaller,
  userIdOf,
} from './caller.js';
export { type QueryContext, type TimeZoneInUse, timeZoneOf } from './context.js';
export { cannotRun, ExpressionError, isCannotRun, isCatchable, unsupported } from './failures.js';
export { isMatch, replaceMatches, replaceWithGroups, splitAtMatches } from './regex/match.js';
export {
  asTyped,
  convertsTo,
  convertValue,
  type DateConversion,
  type Definition,
  isSame,
  isUtcDay,
} from './schema/convert-value.js';
export { dateConversion } from './schema/date-conversion.js';
export { initialValue, initialValues, shownDefault, stamps } from './schema/defaults.js';
export { domainAt } from './schema/domain-at.js';
export {
  FROM_COLUMN,
  foreignKeyIndexName,
  Layout,
  type Slot,
  type SlotKind,
  slotKey,
  TO_COLUMN,
  TYPE_COLUMN,
} from './schema/layout.js';
export { hasColumn, isLongText, LONGEST_INDEXED_TEXT, mayBeLarge, Schema, textLength } from './schema/schema.js';
export { SchemaCache, withEdits, withEditsInSteps } from './schema/schema-cache.js';
export {
  DROPPED_VALUE_MARK,
  endsOf,
  enumerationOf,
  isAssociation,
  shapeOf,
  storedTypeOf,
  wallClockOfSlot,
} from './schema/shapes.js';
export { checkOverrides, isLeftEmpty, readOverride, variableOf } from './secrets/constants.js';
export { SECRET_LIMITS } from './secrets/limits.js';
export { howToSet, notSet, requireValue, SECRET_VARIABLE, Secrets, secretsInEnvironment } from './secrets/secrets.js';
export { compare, hasIndexedKey, initialOf, isAnyId, type Typed, typedValue } from './sql/compare.js';
export { argument, bind, compiled, keyOf } from './sql/compiled.js';
export { conditionSql } from './sql/condition.js';
export { Insert, type InsertColumn, insertRows } from './sql/insert.js';
export { needsSortKey, sortKeySql } from './sql/order.js';
export { Row } from './sql/row.js';
export { onTrial } from './sql/trial.js';
export { countOql, queryOql, runOql, runOqlInParts } from './views/query-oql.js';
export { countedIds } from './views/view-sql.js';
