import { requireHeapRoom } from '../../common/heap.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Records, RecordWrite } from '../logic.js';
import type { Session } from '../session.js';
import { deleteRecords } from '../write/delete.js';
import { type Dependent, firstDependent, membersOnFromDelete } from '../write/dependents.js';
import { checkCall, type UndoableCall } from './check-call.js';
import { isStamp, laterCalls } from './later-writes.js';
import { cannotRestore, Reverser, type StepGroup } from './reverser.js';
import { storedType, undoingWrite } from './undoing-write.js';
import { holdsTargets, isLeftAsItIs } from './workflow-entries.js';

/** Created records are deleted this many at a time, unless those that are still to go depend on them. */
const RECORDS_PER_DELETE = 20_000;

/** It may refuse, by throwing. The records come newest first. */
type BeforeDeleting = (doomed: Records) => Promise<void>;

function pointsAtCreated(session: Session, { id, type, member, target }: Dependent): Error {
  const who = session.permissions.isUnrestricted
    ? `${type.name.text} ${id} (through ${member.name})`
    : 'another record';
  return cannotRestore(
    `Later writes are in the way: ${who} points at ${target}, which the call created.`,
    'Take that back first.',
  );
}

/** Gathers the records of consecutive creates, which may point at each other, and deletes them together. */
export class CreatedRecords {
  readonly #session: Session;
  readonly #beforeDeleting: BeforeDeleting;
  readonly #doomed = new Map<string, Entity>();
  readonly #partSize: number;
  #nextTry: number;

  constructor(session: Session, { types }: Pick<UndoableCall, 'types'>, beforeDeleting: BeforeDeleting) {
    this.#session = session;
    this.#beforeDeleting = beforeDeleting;
    // A record with such an association can only go together with the one that it points at.
    const isTied = [...types].some((type) => membersOnFromDelete(session.schema.domain, type, 'restrict').length > 0);
    this.#partSize = isTied ? Infinity : RECORDS_PER_DELETE;
    this.#nextTry = this.#partSize;
  }

  async add({ steps }: StepGroup): Promise<void> {
    requireHeapRoom();
    for (const { recordId, type } of steps) this.#doomed.set(recordId, type);
    if (this.#doomed.size >= this.#nextTry && (await this.#tryToDelete())) this.#nextTry *= 2;
  }

  async deleteAll(): Promise<void> {
    const dependent = this.#doomed.size > 0 && (await this.#tryToDelete());
    if (dependent) throw pointsAtCreated(this.#session, dependent);
  }

  /** Returns a record that is in the way, if there is one. */
  async #tryToDelete(): Promise<Dependent | undefined> {
    const dependent = await firstDependent(this.#session, this.#doomed, (member) => !holdsTargets(member));
    if (dependent) return dependent;
    await this.#beforeDeleting(this.#doomed);
    await deleteRecords(this.#session, this.#doomed);
    this.#doomed.clear();
    this.#nextTry = this.#partSize;
    return undefined;
  }
}

/** A record that has been written since keeps the stamps of that write. */
async function undoingWrites(session: Session, call: UndoableCall, { op, steps }: StepGroup): Promise<RecordWrite[]> {
  const later = op === 'update' && call.hasLaterWrites ? await laterCalls(session, call.start, steps) : [];
  const writtenSince = new Set(later.flatMap(({ recordIds }) => recordIds));
  return steps.map((step) => {
    const write = undoingWrite(session, step.type, step);
    return writtenSince.has(write.id)
      ? { ...write, values: new Map([...write.values].filter(([{ id }]) => !isStamp(id))) }
      : write;
  });
}

/** Takes back all that a call wrote, or throws what is in the way. Returns the entities that it wrote. */
export async function undoCall(session: Session, callId: string, beforeDeleting: BeforeDeleting): Promise<Entity[]> {
  const call = await checkCall(session, callId);
  const reverser = new Reverser(session, callId, (entry) => {
    const type = storedType(session, entry.entityId);
    return isLeftAsItIs(session, type, entry) ? undefined : type;
  });
  const created = new CreatedRecords(session, call, beforeDeleting);
  for await (const group of reverser.groups()) {
    if (group.op === 'create') {
      await created.add(group);
      continue;
    }
    await created.deleteAll();
    const writes = await undoingWrites(session, call, group);
    await reverser.reserveTargets(group, writes);
    await reverser.write(group, writes);
  }
  await created.deleteAll();
  await reverser.finish();
  return [...call.types];
}
