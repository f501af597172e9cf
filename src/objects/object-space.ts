import { chunks } from '../common/collections.js';
import { assertDefined } from '../common/errors.js';
import { HEAP_BYTES, OutOfMemory } from '../common/heap.js';
import type { Value } from '../common/scalar.js';
import { initialValues } from '../core/index.js';
import { type Domain, hasType, type Member, USER_ENTITY } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import type { Session } from '../records/index.js';
import {
  type LoadQuery,
  largeBytes,
  loadOneValue,
  loadPartialRecords,
  type PartialRecord,
  raisedVersions,
  withIds,
  withLargeValues,
} from '../records/index.js';
import type { Run } from '../run/index.js';
import { fitDate } from './dates.js';
import { LiveObject, type MemberValue, NotLoaded, type StorageKind, UNREAD, type UnreadValues } from './live-object.js';
import { fromStored, type MicroflowValue } from './values.js';

/** Rows are fetched this many at a time, with a turn for other calls in between. */
export const ROWS_PER_LOAD = 2000;
export const BYTES_PER_OBJECT = 400;
const BYTES_PER_MEMBER = 80;
/** A run keeps this much of its records' large values. It reads the others each time that it needs one. */
const KEPT_LARGE_BYTES = Math.min(HEAP_BYTES / 16, 256 * 2 ** 20);
/** A stored hash reads as this text, so a microflow can only tell whether one is set. */
export const HIDDEN_HASH = '********';

const textBytes = (value: MemberValue): number => (typeof value === 'string' ? value.length : 0);

export function storageOf(domain: Domain, entity: Entity): StorageKind {
  return entity.oql ? 'view' : domain.isStored(entity) ? 'table' : 'memory';
}

export function toMemberValue(member: Member, value: Value): MicroflowValue {
  if (member.kind !== 'attribute' || value === null) return value;
  return hasType(member, 'HashedString') ? HIDDEN_HASH : fromStored(member.storedAs, value, member.wallClock);
}

/**
 * The identity map of live objects: it has one object for each record. A rollback of the run undoes changes to them.
 */
export class ObjectSpace {
  readonly run: Run;
  readonly session: Session;
  readonly domain: Domain;
  /** Goes up when the database may have changed without the objects, which must then be read again. */
  generation = 0;
  /** Goes up with `generation`, and at every write. Cached rights hold for one revision. */
  revision = 0;
  /** The id of a record that is stored, but that a retrieve must not find yet. */
  uncommittedId: string | undefined;
  /** The types of the records that were deleted without being loaded. A reference may still hold such an id. */
  readonly deletedTypes = new Set<Entity>();
  readonly #byId = new Map<string, LiveObject>();
  /** The ids that have no record in this generation. */
  readonly #missing = new Set<string>();
  #guest: LiveObject | undefined;
  #largeBytes = 0;

  constructor(run: Run) {
    this.run = run;
    this.session = run.session;
    this.domain = run.session.schema.domain;
  }

  /** Call after a rollback, or after a flow has run. */
  invalidate(): void {
    this.generation++;
    this.revision++;
    this.#missing.clear();
  }

  create(entity: Entity, id?: string): LiveObject {
    const initial = initialValues({ ...this.session, now: this.run.now() }, entity);
    const object = this.#add(entity, 'new', initial, id);
    // A rollback leaves it usable, with its values, as an object that was never committed.
    this.run.remember(object, () => () => {
      // Any of those values may have been read from its row.
      const assigned = new Set(object.values.keys());
      Object.assign(object, { id, state: 'new', isCreationUndone: true, original: undefined, assigned });
    });
    return object;
  }

  /** The objects of the records that match. One that is already here keeps its uncommitted changes. */
  async retrieve(entity: Entity, query: LoadQuery): Promise<LiveObject[]> {
    const records = await loadPartialRecords(this.session, entity, query);
    const kept = records.filter((record) => record.large.length > 0 && this.#keepsLargeValues(record));
    const whole = new Map((await withLargeValues(this.session, kept)).map((record) => [record.id, record]));
    const isPartial = ({ id, large }: PartialRecord): boolean => large.length > 0 && !whole.has(id);
    const partial = records.filter(isPartial).map(({ id }) => id);
    const versions = partial.length > 0 ? await raisedVersions(this.session, entity, partial) : undefined;
    return records.map((record) => {
      const { id, type, values } = whole.get(record.id) ?? record;
      const unread = isPartial(record) ? { large: record.large, version: versions?.get(id) } : undefined;
      return this.#adopt(id, type, values, unread);
    });
  }

  #keepsLargeValues(record: PartialRecord): boolean {
    // The row of a view cannot be found again after a write.
    if (!record.type.oql) {
      const known = this.known(record.id);
      if (known?.generation === this.generation) return false;
      // An object that has its values goes on having them. If it is new, a rollback may take its row away.
      if (known && !known.unread) return true;
      if (this.#largeBytes + largeBytes(record) > KEPT_LARGE_BYTES) return false;
    }
    this.#largeBytes += largeBytes(record);
    return true;
  }

  /** The value that `UNREAD` stands for. */
  async readLarge(object: LiveObject, member: Member): Promise<MicroflowValue> {
    const id = assertDefined(object.id, 'an id');
    const versions = await raisedVersions(this.session, object.entity, [id]);
    // Someone else may have written while the run waited. The caller's rights say nothing about that newer value.
    if (versions.get(id) !== object.unread?.version) await this.run.confirmReads();
    const value = await loadOneValue(this.session, id, member);
    if (value !== undefined) return toMemberValue(member, value);
    throw new OutOfMemory(
      'A value of a deleted record is gone, because the action had too many large ones to keep it.',
    );
  }

  #adopt(id: string, type: Entity, stored: ReadonlyMap<Member, Value>, unread?: UnreadValues): LiveObject {
    const known = type.oql ? undefined : this.known(id);
    if (known?.entity !== type) {
      const object = this.#add(type, 'committed', stored, id);
      object.unread = unread;
      for (const { member } of unread?.large ?? []) object.values.set(member, UNREAD);
      return object;
    }
    if (known.generation === this.generation) return known;
    known.generation = this.generation;
    known.unread = unread;
    for (const member of known.values.keys()) {
      if (member.kind === 'set' && !known.original?.has(member)) known.values.delete(member);
    }
    const committed = (member: Member): Map<Member, MemberValue> =>
      known.original?.has(member) ? known.original : known.values;
    for (const [member, value] of stored) committed(member).set(member, toMemberValue(member, value));
    for (const { member } of unread?.large ?? []) committed(member).set(member, UNREAD);
    return known;
  }

  /** Returns null if the record does not exist, and undefined if it has not been loaded. */
  known(id: string): LiveObject | null | undefined {
    const object = this.#byId.get(id);
    // A rollback takes a new object's id away, and the database may give it out again.
    if (object?.id === id) return object;
    return this.#missing.has(id) ? null : undefined;
  }

  register(object: LiveObject, id: string): void {
    object.id = id;
    this.#byId.set(id, object);
  }

  /** For synchronous code. Throws `NotLoaded` if the record must be loaded first. */
  byId(entity: Entity, id: string): LiveObject | null {
    const object = this.known(id);
    if (object === undefined) throw new NotLoaded(() => this.load(entity, [id]));
    return object;
  }

  /** `$currentUser`, which is empty for the owner and the system. Throws `NotLoaded` if it is not loaded. */
  currentUser(): LiveObject | null {
    const { caller, permissions } = this.session;
    const users = this.domain.builtIn(USER_ENTITY);
    if (caller.kind === 'user') return this.byId(users, caller.userId);
    if (permissions.isUnrestricted) return null;
    // An empty value would equal every empty owner. A deleted object equals nothing, and is never stored or linked.
    this.#guest ??= new LiveObject(users, 'table', 'deleted', new Map());
    return this.#guest;
  }

  /** Returns the objects in the order of the ids, without those that do not exist. */
  async load(entity: Entity, ids: readonly string[]): Promise<LiveObject[]> {
    const missing = ids.filter((id) => this.known(id)?.generation !== this.generation);
    for (const batch of chunks(missing, ROWS_PER_LOAD)) await this.retrieve(entity, withIds(this.session, batch));
    for (const id of missing) if (this.known(id) === undefined) this.#missing.add(id);
    return ids.flatMap((id) => this.known(id) ?? []);
  }

  /** As `load`, for a view entity too. A view's rows are read anew each time, as their ids are not those of records. */
  async loadRows(entity: Entity, ids: readonly string[]): Promise<LiveObject[]> {
    if (!entity.oql) return this.load(entity, ids);
    return this.retrieve(entity, withIds(this.session, ids));
  }

  /** Call before any change of the object, so that a rollback can undo it. */
  beforeChange(object: LiveObject): void {
    this.run.remember(object, () => object.capture());
    object.isCreationUndone = false;
  }

  set(object: LiveObject, member: Member, value: MemberValue, byCaller = false): void {
    const before = object.values.get(member);
    this.beforeChange(object);
    this.run.allocate(textBytes(value) - textBytes(before));
    if (object.isCreatedInRun) {
      object.assigned ??= new Set();
      object.assigned.add(member);
    }
    if (object.state !== 'new') {
      object.original ??= new Map();
      if (!object.original.has(member)) object.original.set(member, before);
    }
    object.values.set(member, value instanceof Date ? fitDate(value, member.wallClock, this.session.calendar) : value);
    if (byCaller) {
      object.callerChanges ??= new Set();
      object.callerChanges.add(member);
      // The caller decided on what an earlier call showed. A microflow works on the present values.
      object.hasConflict ||= object.isOutdated;
    } else {
      object.callerChanges?.delete(member);
    }
  }

  /** Gives the object its committed values back. No event handler fires. */
  revert(object: LiveObject): void {
    this.beforeChange(object);
    for (const [member, value] of object.original ?? []) object.values.set(member, value);
    object.original = undefined;
    object.hasConflict = false;
  }

  /** Gives one member of a record its committed value back. */
  revertMember(record: LiveObject, member: Member): void {
    if (!record.original?.has(member)) return;
    this.beforeChange(record);
    record.values.set(member, record.original.get(member));
    record.original.delete(member);
    if (record.original.size === 0) this.revert(record);
  }

  createdRecords(): LiveObject[] {
    return [...this.#byId.values()].filter((object) => object.hasRow && object.isCreatedInRun);
  }

  /** The stored records that have something left to commit or roll back. */
  changedRecords(): LiveObject[] {
    return [...this.#byId.values()].flatMap((object) =>
      object.hasRow && (object.original?.size || object.linkedChanges || object.hasConflict) ? object : [],
    );
  }

  #add(entity: Entity, state: 'new' | 'committed', stored: ReadonlyMap<Member, Value>, id?: string): LiveObject {
    const values = new Map<Member, MemberValue>();
    let bytes = BYTES_PER_OBJECT;
    for (const [member, value] of stored) {
      values.set(member, toMemberValue(member, value));
      bytes += BYTES_PER_MEMBER + textBytes(value);
    }
    this.run.allocate(bytes);
    const object = new LiveObject(entity, storageOf(this.domain, entity), state, values, id);
    object.generation = this.generation;
    if (id !== undefined && object.storage === 'table') this.register(object, id);
    return object;
  }
}
