import type { Value } from '../common/scalar.js';
import type { QueryContext } from '../core/index.js';
import type { AssociationMember, AttributeMember, Member } from '../mdl/model/domain.js';
import type { Entity, EventHandler } from '../mdl/model/elements.js';

export interface RecordKey {
  readonly id: string;
  /** The record's own entity, which may be a specialization of the one that it was asked for by. */
  readonly type: Entity;
}

/** The type of each record, by id. */
export type Records = ReadonlyMap<string, Entity>;

export interface LinkChange {
  readonly add: readonly string[];
  readonly remove: readonly string[];
}

export interface RecordWrite extends RecordKey {
  readonly isNew: boolean;
  /** A new record is empty where it has no value here, and any other keeps what it has. */
  readonly values: ReadonlyMap<Member, Value>;
  readonly links?: ReadonlyMap<AssociationMember, LinkChange>;
  /** Values that are stored as they are: AutoNumbers and stamps from a dump, or a hash that was made beforehand. */
  readonly kept?: ReadonlyMap<Member, Value>;
  /** Members that a later write of the call may yet fill in. Their validation rules are left to whoever set this. */
  readonly unfinished?: ReadonlySet<Member>;
  /** The version that a deleted record gets when it is restored. */
  readonly version?: number;
  /** A microflow judges its own writes of users, because only it can tell its author's changes from its caller's. */
  readonly byMicroflow?: boolean;
  /** What the write was made from. A `FieldError` hands it back. */
  readonly subject?: object;
}

/** The ids that a write points its record at, for each association. */
export function newTargets({ values, links }: RecordWrite): [AssociationMember, readonly string[]][] {
  const targets: [AssociationMember, readonly string[]][] = [];
  for (const [member, value] of values)
    if (member.kind !== 'attribute' && value !== null) targets.push([member, [String(value)]]);
  for (const [member, { add }] of links ?? []) if (add.length > 0) targets.push([member, add]);
  return targets;
}

/** The model's microflows, as the record tools need them. The caller's rights have been checked before each call. */
export interface RecordLogic {
  /** Validates and stores the write, with its event handlers. Its values are only those that the caller gave. */
  commit(write: RecordWrite): Promise<void>;
  /** Deletes the records, which include their cascades, with their event handlers. */
  delete(doomed: Records): Promise<void>;
  /** Tells the workflows that need the records. Throws if they cannot do without them. */
  beforeDeleting(doomed: Records): Promise<void>;
  /** Tells the workflows that these tasks, or any, may have nobody left to complete them. */
  checkTasks(ids?: readonly string[]): Promise<void>;
  /** Throws if a before-handler refuses the write. The record has its rows already, even if it counts as new. */
  ask(event: 'commit' | 'delete', write: RecordWrite): Promise<void>;
  /** For each record, the value of each calculated attribute. The transaction may be one that cannot write. */
  calculate(records: readonly RecordKey[], members: readonly AttributeMember[]): Promise<Value[][]>;
}

type Events = readonly EventHandler['event'][];

/** Whether a record of any of these types has a handler for any of the events. */
export function hasHandlers({ schema }: QueryContext, types: readonly Entity[], events: Events): boolean {
  const handlers = types.flatMap((type) => schema.domain.lineage(type)).flatMap((entity) => entity.handlers);
  return handlers.some(({ event }) => events.includes(event));
}

/** The session's logic, where it has something to do. */
export const logicFor = (
  session: QueryContext & { readonly logic?: RecordLogic },
  types: readonly Entity[],
  events: Events,
): RecordLogic | undefined => (hasHandlers(session, types, events) ? session.logic : undefined);
