// Live objects: records and non-persistent objects with their uncommitted changes.

export { associateAsCaller, createAsCaller, deleteAsCaller, setAsCaller } from './as-caller.js';
export { associate, linkedObjects, loadLinks, setTargets } from './associations.js';
export { withBytes } from './contents.js';
export { type CallHandler, ObjectContext } from './context.js';
export { dateJson, fitDate, timeAfter, UtcMoment, WallClockTime } from './dates.js';
export { type FormField, formFields } from './forms.js';
export { JsonReader } from './from-json.js';
export { attachObjects, type Loss } from './graph/attach.js';
export { detachObjects } from './graph/detach.js';
export { restoreValue, type SavedScalar, saveValue } from './graph/format.js';
export { requireWritable } from './lifecycle.js';
export { OBJECT_LIMITS } from './limits.js';
export { actionFailed, LiveObject, NotLoaded, objectsOf, StaleCopyError, UNREAD, whenLoaded } from './live-object.js';
export { BYTES_PER_OBJECT, HIDDEN_HASH, ObjectSpace, ROWS_PER_LOAD, storageOf } from './object-space.js';
export type { PageCommand, PageHost } from './page-host.js';
export { recordHandlers } from './record-handlers.js';
export {
  anyDeletes,
  anyReads,
  anyWrites,
  forbidden,
  grantsOfType,
  knowsEntity,
  mayRun,
  ObjectRights,
} from './rights.js';
export { headersOf, httpMessage, systemObject, valueIn } from './system-objects.js';
export { JsonWriter } from './to-json.js';
export { changedMembers, referencedObjects, storedValue } from './to-writes.js';
export {
  fromStored,
  isNumber,
  type MicroflowNumber,
  type MicroflowObject,
  type MicroflowValue,
  toBig,
  toStored,
  wholeNumber,
} from './values.js';
