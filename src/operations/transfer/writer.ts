import { isCatchable } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { RecordWrite, Session } from '../../records/index.js';
import { BulkCreation, type CheckedWrite, updateRecord, VERSION_FIELD } from '../../records/index.js';
import { DryRunStop } from '../../run/index.js';
import type { Transaction } from '../../storage/transaction.js';
import type { Destination } from './destination.js';
import type { Findings, Place } from './findings.js';
import type { ParsedRow, RowParser } from './parsed-rows.js';

/** A reference or a set that could not be given to its record when that was written. */
export interface LateLink {
  readonly write: RecordWrite;
  readonly place: Place;
  /** Of a record that this load has made, whose caller was allowed to set it then. */
  readonly completesNew: boolean;
  /** What that new record had to match, and has to match again with the link. */
  readonly check?: CheckedWrite;
}

/** Also releases the savepoints that event handlers leave, which would pile up. */
async function inSavepoint(tx: Transaction, work: () => Promise<boolean>): Promise<boolean> {
  const savepoint = await tx.savepoint();
  const isDone = await work();
  if (!isDone) await savepoint.rollBack();
  await savepoint.release();
  return isDone;
}

const dataOf = (values: RecordWrite['values'], links: RecordWrite['links']): Record<string, unknown> =>
  Object.fromEntries([
    ...[...values].map(([{ name }, value]) => [name, value]),
    ...[...(links ?? [])].map(([{ name }, { add }]) => [name, add]),
  ]);

/** Writes drafts under the rules of the record tools: many at once, or one by one where a rule or a handler needs that. */
export class Writer {
  created = 0;
  updated = 0;
  readonly #destination: Destination;
  readonly #reader: RowParser;
  readonly #findings: Findings;
  readonly #creation: BulkCreation;

  constructor(destination: Destination, reader: RowParser, findings: Findings) {
    this.#destination = destination;
    this.#reader = reader;
    this.#findings = findings;
    this.#creation = new BulkCreation(destination.session, destination.lookups);
  }

  goesAlone({ isNew, type, input, pointers }: ParsedRow): boolean {
    const creation = this.#creation;
    if (!isNew || creation.hasHandlers(type)) return true;
    const alone = creation.membersSetAlone(type);
    return alone.some((member) => input.values.has(member) || pointers.some((pointer) => pointer.member === member));
  }

  /** Returns those that were stored. */
  async writeTogether(drafts: readonly ParsedRow[]): Promise<ParsedRow[]> {
    const checked = await this.#check(drafts);
    await this.#creation.createTogether(checked);
    const stored = this.#withoutFaults(checked);
    this.created += stored.length;
    return stored;
  }

  /** True if it was stored. */
  async writeAlone(draft: ParsedRow): Promise<boolean> {
    const { type, id, isNew, input, line } = draft;
    if ((await this.#check([draft])).length === 0) return false;
    // Only to name the column. A handler may yet change the value, and an update checks its rights first.
    if (isNew && !this.#creation.hasHandlers(type)) {
      await this.#creation.checkUnique([draft]);
      if (this.#withoutFaults([draft]).length === 0) return false;
    }
    const isStored = await this.#attempt({ line }, (session) => {
      if (isNew) return this.#creation.createAlone(session, draft);
      const data = { ...dataOf(input.values, input.sets), [VERSION_FIELD]: input.version };
      return updateRecord(session, type, id, data, { origin: line });
    });
    if (isStored) this[isNew ? 'created' : 'updated']++;
    return isStored;
  }

  link(links: readonly LateLink[]): Promise<void> {
    const checks = links.flatMap(({ check }) => check ?? []);
    return this.#destination.session.pendingWrites.track(checks, () => this.#link(links));
  }

  async reportOutsideRules(): Promise<void> {
    for await (const fault of this.#creation.outsideRules()) {
      this.#findings.add(fault);
      this.#findings.stopIfFull();
    }
  }

  async #link(links: readonly LateLink[]): Promise<void> {
    const together = new Map<RecordWrite, Place>();
    for (const { write, place, completesNew } of links) {
      const { type, id, values } = write;
      if (!completesNew)
        await this.#attempt(place, (session) =>
          updateRecord(session, type, id, dataOf(values, write.links), { origin: place.line }),
        );
      else if (this.#creation.isCompletedAlone(write))
        await this.#attempt(place, (session) => this.#creation.completeAlone(session, write));
      else together.set(write, place);
    }
    for (const [write, message] of await this.#creation.completeTogether([...together.keys()]))
      this.#findings.add({ ...together.get(write), message });
  }

  /** Reports what can be told without the database, and returns the other rows. */
  async #check(drafts: readonly ParsedRow[]): Promise<ParsedRow[]> {
    const created = drafts.filter(({ isNew }) => isNew);
    for (const draft of created) if (draft.hasEmptied) this.#dropEmpty(draft);
    await this.#creation.check(created, 'Leave its column out with --skip.');
    return this.#withoutFaults(drafts);
  }

  /** Reports the faults of the rows' members, and returns the rows that have none. */
  #withoutFaults(drafts: readonly ParsedRow[]): ParsedRow[] {
    return drafts.filter((draft) => {
      const { faults } = draft.input;
      if (faults.size === 0) return true;
      for (const [member, message] of faults)
        this.#findings.add({ ...this.#reader.placeOfMember(draft, member), message });
      return false;
    });
  }

  /** To leave empty what starts empty needs no right, and a handler may fill it. */
  #dropEmpty({ type, input, pointers }: ParsedRow): void {
    const isPointer = (member: Member): boolean => pointers.some((pointer) => pointer.member === member);
    for (const [member, value] of input.values)
      if (value === null && this.#creation.startsEmpty(type, member) && !isPointer(member)) input.values.delete(member);
    for (const [member, { add }] of input.sets) if (add.length === 0 && !isPointer(member)) input.sets.delete(member);
  }

  #attempt(place: Place, work: (session: Session) => Promise<unknown>): Promise<boolean> {
    const { session, needLock } = this.#destination;
    const inPart = needLock();
    const forgetWrites = session.pendingWrites.capture();
    return inSavepoint(session.tx, async () => {
      try {
        await inPart(work);
      } catch (error) {
        if (error instanceof DryRunStop) {
          this.#findings.warn('stopped', {
            ...place,
            message: `A dry run stops a handler before this: ${error.message}`,
          });
          return true;
        }
        if (!isCatchable(error)) throw error;
        forgetWrites();
        this.#findings.add({ ...place, message: error.message, hint: error.hint });
        return false;
      }
      return true;
    });
  }
}
