import { cached, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { Entry } from '../audit/entries.js';
import { emptyOriginals, restoreParked } from '../audit/parked.js';
import { entriesOfCall, type StoredEntry } from '../audit/read-entries.js';
import { writtenAmong } from '../audit/written-records.js';
import { loadColumns, withIds } from '../load.js';
import { newTargets, type RecordKey, type RecordWrite } from '../logic.js';
import { insertRecordRows } from '../rows.js';
import type { Session } from '../session.js';
import { assertCascadeRights } from '../write/cascade-rights.js';
import { writeRecords } from '../write/store.js';
import { isBlank, validateStored, validateWrites } from '../write/validate.js';
import { requirementOf } from '../write/value-rules.js';
import { Originals } from './originals.js';

export type Step = StoredEntry & { readonly type: Entity };

/** Entries with one operation that name each record once, newest first. They can be undone together. */
export interface StepGroup {
  readonly op: Entry['op'];
  readonly steps: readonly Step[];
}

/** The entity of an entry. Undefined for an entry that is left out. */
type TypeOf = (entry: Pick<Entry, 'op' | 'entityId' | 'after'>) => Entity | undefined;

export const cannotRestore = (message: string, hint: string): ModelwrightError =>
  new ModelwrightError('CONFLICT', message, { hint: `Nothing was changed. ${hint}` });

function* groupsIn(steps: readonly Step[]): Generator<StepGroup> {
  let group = new Map<string, Step>();
  let op: Entry['op'] | undefined;
  for (const step of steps) {
    if (op && (op !== step.op || group.has(step.recordId))) {
      yield { op, steps: [...group.values()] };
      group = new Map();
    }
    op = step.op;
    group.set(step.recordId, step);
  }
  if (op) yield { op, steps: [...group.values()] };
}

/** An AutoNumber that was added after the record was deleted. */
async function withNumbers({ schema, tx }: Session, write: RecordWrite): Promise<RecordWrite> {
  const values = new Map(write.values);
  for (const member of write.isNew ? schema.columnMembers(write.type) : []) {
    if (!hasType(member, 'AutoNumber') || (values.get(member) ?? null) !== null) continue;
    values.set(member, (await tx.dialect.takeFromSequence(tx, schema.slot('sequence', member).name, 1))[0] ?? null);
  }
  return { ...write, values };
}

function refuseMisfit(error: unknown): never {
  if (!(error instanceof ModelwrightError) || !['VALIDATION_ERROR', 'DUPLICATE_VALUE'].includes(error.code))
    throw error;
  throw cannotRestore(
    `The old values no longer fit: ${error.message}`,
    'Take back the write or the change that caused this first.',
  );
}

export async function existingIds(session: Session, records: readonly RecordKey[]): Promise<Set<string>> {
  const found = new Set<string>();
  for (const [type, own] of groupBy(records, ({ type }) => type)) {
    const ids = own.map(({ id }) => id);
    for (const { id } of await loadColumns(session, type, [], withIds(session, ids))) found.add(id);
  }
  return found;
}

/** Goes backwards through the entries of a call, with one chunk of them in memory, and writes the old values back. */
export class Reverser {
  readonly #session: Session;
  readonly #call: string;
  readonly #typeOf: TypeOf;
  /** The ids of the deleted records that have rows again, but no values yet. */
  readonly #reserved = new Set<string>();
  /** By required member: the records in which it has been emptied, as it may have been for a while during the call. */
  readonly #emptied = new Map<Member, RecordKey[]>();

  constructor(session: Session, call: string, typeOf: TypeOf) {
    this.#session = session;
    this.#call = call;
    this.#typeOf = typeOf;
    session.auditCall.restores = call;
  }

  async *groups(): AsyncGenerator<StepGroup> {
    const originals = new Originals(this.#session);
    for await (const entries of entriesOfCall(this.#session, this.#call, 'newest first')) {
      const steps: Step[] = [];
      for (const entry of entries) {
        const [{ op, recordId, before }, type] = [entry, this.#typeOf(entry)];
        if (!type) continue;
        const image = op === 'delete' && before ? await originals.withTodaysColumns(type, recordId, before) : before;
        steps.push({ ...entry, type, before: image && (await originals.withTodaysDates(type, image)) });
      }
      yield* groupsIn(steps);
    }
  }

  /** A returning record may point at one that returns in a later chunk. That one gets its rows now, and its values then. */
  async reserveTargets({ op, steps }: StepGroup, writes: readonly RecordWrite[]): Promise<void> {
    if (op !== 'delete') return;
    const targets = new Set(writes.flatMap(newTargets).flatMap(([, ids]) => ids));
    for (const { id } of writes) targets.delete(id);
    const written = await writtenAmong(this.#session, this.#call, [...targets]);
    const returning = [...written.values()].flatMap(({ id, entityId, last }) => {
      const type = last.op === 'delete' && last.entryId < (steps.at(-1)?.id ?? 0) && this.#typeOf({ op, entityId });
      return type ? { id, type, isNew: true, values: new Map() } : [];
    });
    const existing = await existingIds(this.#session, returning);
    const missing = returning.filter(({ id }) => !existing.has(id));
    await insertRecordRows(this.#session, missing);
    for (const { id } of missing) this.#reserved.add(id);
  }

  /** Leaves out the deletes of records that something else has brought back since. */
  async stillDeleted(steps: readonly Step[]): Promise<Step[]> {
    const existing = await existingIds(
      this.#session,
      steps.map(({ recordId, type }) => ({ id: recordId, type })),
    );
    return steps.filter(({ recordId }) => !existing.has(recordId) || this.#reserved.has(recordId));
  }

  /** `undoing` are the writes that undo the group's updates or deletes. */
  async write({ op, steps }: StepGroup, undoing: readonly RecordWrite[]): Promise<void> {
    const session = this.#session;
    const writes: RecordWrite[] = [];
    for (const write of undoing) writes.push(this.#withEmptied(await withNumbers(session, write)));
    await validateWrites(session, writes).catch(refuseMisfit);
    for (const write of writes) if (!write.isNew) await assertCascadeRights(session, write, []);
    const withRows = new Set(op === 'delete' ? writes.flatMap(({ id }) => (this.#reserved.delete(id) ? id : [])) : []);
    await writeRecords(session, writes, withRows.size > 0 ? withRows : undefined);
    for (const { type, recordId, before = {} } of steps)
      await (op === 'delete' ? restoreParked : emptyOriginals)(session, type, recordId, before);
  }

  /** Call when all is undone. Throws if a required member has stayed empty. */
  async finish(): Promise<void> {
    for (const [member, records] of this.#emptied)
      await validateStored(this.#session, records, (one) => one === member).catch(refuseMisfit);
  }

  #withEmptied(write: RecordWrite): RecordWrite {
    const { id, type, isNew, values } = write;
    const { schema } = this.#session;
    const emptied = schema
      .columnMembers(type)
      .filter(
        (one) => requirementOf(schema, type, one) && (isNew || values.has(one)) && isBlank(values.get(one) ?? null),
      );
    for (const member of emptied) cached(this.#emptied, member, () => []).push({ id, type });
    return emptied.length > 0 ? { ...write, unfinished: new Set(emptied) } : write;
  }
}
