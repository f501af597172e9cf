import { ModelwrightError } from '../common/errors.js';
import type { AssociationMember, Member } from '../mdl/model/domain.js';
import type { Entity } from '../mdl/model/elements.js';
import type { PartialRecord } from '../records/index.js';
import type { MicroflowObject, MicroflowValue } from './values.js';

/** Stands for a large value that was left in the database. `ObjectSpace.readLarge` gives it. */
export const UNREAD = Symbol('unread');

/** The large values that were left in the database. */
export interface UnreadValues {
  readonly large: PartialRecord['large'];
  /** The version of the record that they belong to. Undefined for its first. */
  readonly version: number | undefined;
}

/** A reference is an object, or the id of one that is not loaded. A set that is not loaded is undefined. */
export type MemberValue = MicroflowValue | ReadonlySet<LiveObject> | typeof UNREAD | undefined;

/** An object is `autocommitted` if it was stored only because a committed one refers to it. */
export type ObjectState = 'new' | 'autocommitted' | 'committed' | 'deleted';

/** Where an entity's objects are kept. */
export type StorageKind = 'table' | 'view' | 'memory';

/** An object in a run, with its uncommitted changes. A record has only one such object in an `ObjectSpace`. */
export class LiveObject implements MicroflowObject {
  readonly entity: Entity;
  readonly storage: StorageKind;
  readonly isCreatedInRun: boolean;
  /** Assigned when it is first stored. */
  id: string | undefined;
  state: ObjectState;
  values: Map<Member, MemberValue>;
  /** For each changed member, what it held at the last commit. */
  original: Map<Member, MemberValue> | undefined;
  /** Its creation was rolled back. Its targets do not list it as a holder until it is changed or committed again. */
  isCreationUndone = false;
  /** The space's generation in which its values were read. */
  generation = 0;
  unread: UnreadValues | undefined;
  /** The objects that have been made to refer to this one in memory. Some may no longer do so. */
  assignedHolders: Map<AssociationMember, Set<LiveObject>> | undefined;
  /** The objects that refer to this one in the database. */
  storedHolders: Map<AssociationMember, { generation: number; objects: readonly LiveObject[] }> | undefined;
  /**
   * Members of other objects that were changed from this end of their association. They are committed with this
   * object.
   */
  linkedChanges: Map<LiveObject, Set<AssociationMember>> | undefined;
  /** The required references that a load will set in a later write. */
  unfinished: ReadonlySet<Member> | undefined;
  /** The members that the caller changed with its own rights, which are checked again in a later call. */
  callerChanges: Set<Member> | undefined;
  /** Of an object that was created in the run, the members that have been set, even if to their defaults. */
  assigned: Set<Member> | undefined;
  /** Whether it was created with the caller's own right to create. */
  isCallerCreated = false;
  /** Someone else changed its record after the call that last showed it. */
  isOutdated = false;
  /** Its changes were made to an outdated copy, or some were lost. It cannot be committed until it is rolled back. */
  hasConflict = false;

  constructor(entity: Entity, storage: StorageKind, state: ObjectState, values: Map<Member, MemberValue>, id?: string) {
    this.entity = entity;
    this.storage = storage;
    this.isCreatedInRun = state === 'new';
    this.state = state;
    this.values = values;
    this.id = id;
  }

  get isNew(): boolean {
    return this.state === 'new' || this.state === 'autocommitted';
  }

  /** Whether the database has a row for it. */
  get hasRow(): boolean {
    return this.storage !== 'memory' && this.state !== 'new' && this.state !== 'deleted';
  }

  /** Whether it is unsaved, and nothing has set the member since it was created. */
  holdsDefault(member: Member): boolean {
    return this.state === 'new' && this.values.has(member) && !this.assigned?.has(member);
  }

  /** Returns a function that restores the object's present state. */
  capture(): () => void {
    const [{ id, state, isCreationUndone, hasConflict, linkedChanges }, values] = [this, new Map(this.values)];
    const original = this.original && new Map(this.original);
    const callerChanges = this.callerChanges && new Set(this.callerChanges);
    return () =>
      Object.assign(this, { id, state, isCreationUndone, hasConflict, values, original, callerChanges, linkedChanges });
  }
}

/** Thrown by synchronous code that needs data from the database. The code is run again after `load`. */
export class NotLoaded {
  constructor(readonly load: () => Promise<unknown>) {}
}

/** Repeats `attempt`, which must change nothing, until all that it needs is loaded. */
export async function whenLoaded<T>(attempt: () => T): Promise<T> {
  for (;;) {
    try {
      return attempt();
    } catch (signal) {
      if (!(signal instanceof NotLoaded)) throw signal;
      await signal.load();
    }
  }
}

export const actionFailed = (message: string, hint?: string): ModelwrightError =>
  new ModelwrightError('ACTION_FAILED', message, { hint });

/** Turns an object, a list or `empty` into a list. */
export function objectsOf(value: MicroflowValue): LiveObject[] {
  if (Array.isArray(value)) return value as LiveObject[];
  if (value === null) return [];
  if (value instanceof LiveObject) return [value];
  throw actionFailed('A value that should be an object or a list is neither.');
}

export class StaleCopyError extends ModelwrightError {
  constructor() {
    super('CONFLICT', 'The object is out of date: its record, your rights or the model have changed.', {
      hint: 'Cancel the changes, look at the present values, and make them again.',
    });
  }
}
