import { isCatchable } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { RecordWrite, Session } from '../../records/index.js';
import { BulkCreation, type CheckedWrite, updateRecord, VERSION_FIELD } from '../../records/index.js';
import { DryRunStop } from '../../run/index.js';
import type { Transaction } from '../../storage/transaction.js';
import type { Destination } from './destination.js';
import type { Diagnostics, Place } from './diagnostics.js';
import type { ParsedRow, RowParser } from './parsed-rows.js';

/** A reference or a set that could not be given to its record when that was written. */
export interface DeferredLink {
  readonly write: RecordWrite;
  readonly place: Place;
  /** This load made the record, and has already checked the right to set the member. */
  readonly completesNew: boolean;
  /** The check that the new record passed. It has to pass it again once it has the link. */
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

/** Writes rows under the rules of the record tools: many at once, or one by one where a rule or a handler needs that. */
export class Writer {
  created = 0;
  updated = 0;
  readonly #destination: Destination;
  readonly #parser: RowParser;
  readonly #diagnostics: Diagnostics;
  readonly #creation: BulkCreation;

  constructor(destination: Destination, parser: RowParser, diagnostics: Diagnostics) {
    this.#destination = destination;
    this.#parser = parser;
    this.#diagnostics = diagnostics;
    this.#creation = new BulkCreation(destination.session, destination.lookups, destination.rivals);
  }

  isWrittenAlone({ isNew, type, input, references }: ParsedRow): boolean {
    const creation = this.#creation;
    if (!isNew || creation.hasHandlers(type)) return true;
    const alone = creation.membersSetAlone(type);
    return alone.some(
      (member) => input.values.has(member) || references.some((reference) => reference.member === member),
    );
  }

  /** Returns those that were stored. */
  async writeTogether(rows: readonly ParsedRow[]): Promise<ParsedRow[]> {
    const checked = await this.#check(rows);
    await this.#creation.createTogether(checked);
    const stored = this.#withoutFaults(checked);
    this.created += stored.length;
    return stored;
  }

  /** True if it was stored. */
  async writeAlone(row: ParsedRow): Promise<boolean> {
    const { type, id, isNew, input, line } = row;
    if ((await this.#check([row])).length === 0) return false;
    // Checked early, so that the fault names its column. Handlers may change the value, and updates check rights first.
    if (isNew && !this.#creation.hasHandlers(type)) {
      await this.#creation.checkUnique([row]);
      if (this.#withoutFaults([row]).length === 0) return false;
    }
    const isStored = await this.#attempt({ line }, (session) => {
      if (isNew) return this.#creation.createAlone(session, row);
      const data = { ...dataOf(input.values, input.sets), [VERSION_FIELD]: input.version };
      return updateRecord(session, type, id, data, { origin: line });
    });
    if (isStored) this[isNew ? 'created' : 'updated']++;
    return isStored;
  }

  link(links: readonly DeferredLink[]): Promise<void> {
    const checks = links.flatMap(({ check }) => check ?? []);
    return this.#destination.session.pendingWrites.track(checks, () => this.#link(links));
  }

  async reportOutsideRules(): Promise<void> {
    for await (const fault of this.#creation.outsideRules()) {
      this.#diagnostics.add(fault);
      this.#diagnostics.stopIfFull();
    }
  }

  async #link(links: readonly DeferredLink[]): Promise<void> {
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
      this.#diagnostics.add({ ...together.get(write), message });
  }

  /** Reports what can be told without the database, and returns the other rows. */
  async #check(rows: readonly ParsedRow[]): Promise<ParsedRow[]> {
    const created = rows.filter(({ isNew }) => isNew);
    for (const row of created) if (row.hasEmptied) this.#dropEmpty(row);
    await this.#creation.check(created, 'Leave its column out with --skip.');
    return this.#withoutFaults(rows);
  }

  /** Reports the faults of the rows' members, and returns the rows that have none. */
  #withoutFaults(rows: readonly ParsedRow[]): ParsedRow[] {
    return rows.filter((row) => {
      const { faults } = row.input;
      if (faults.size === 0) return true;
      for (const [member, message] of faults)
        this.#diagnostics.add({ ...this.#parser.placeOfMember(row, member), message });
      return false;
    });
  }

  /** Drops empty cells of members that start empty anyway. They then need no right, and a handler may fill them. */
  #dropEmpty({ type, input, references }: ParsedRow): void {
    const hasReference = (member: Member): boolean => references.some((reference) => reference.member === member);
    for (const [member, value] of input.values)
      if (value === null && this.#creation.startsEmpty(type, member) && !hasReference(member))
        input.values.delete(member);
    for (const [member, { add }] of input.sets)
      if (add.length === 0 && !hasReference(member)) input.sets.delete(member);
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
          this.#diagnostics.warn('stopped', {
            ...place,
            message: `A dry run stops a handler before this: ${error.message}`,
          });
          return true;
        }
        if (!isCatchable(error)) throw error;
        forgetWrites();
        this.#diagnostics.add({ ...place, message: error.message, hint: error.hint });
        return false;
      }
      return true;
    });
  }
}
