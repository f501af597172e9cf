import { cached } from '../../common/collections.js';
import { isCatchable } from '../../core/index.js';
import { hasType, type Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { RecordWrite, Session } from '../../records/index.js';
import {
  assertCascadeRights,
  type CheckedWrite,
  Creation,
  findDuplicates,
  mayNotSet,
  needsDeleteRight,
  type OwnedWrite,
  outsideRule,
  requiredFault,
  storeInPlace,
  updateRecord,
  VERSION_FIELD,
  writeRecords,
} from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { DryRunStop } from '../../run/index.js';
import type { Transaction } from '../../storage/transaction.js';
import type { Findings, Place } from './findings.js';
import type { ParsedRow, Pointer, RowParser } from './parsed-rows.js';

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
  readonly #session: Session;
  readonly #inPart: InPart;
  readonly #reader: RowParser;
  readonly #findings: Findings;
  readonly #creations = new Map<Entity, Creation>();

  constructor(session: Session, inPart: InPart, reader: RowParser, findings: Findings) {
    this.#session = session;
    this.#inPart = inPart;
    this.#reader = reader;
    this.#findings = findings;
  }

  /** Throws if the caller may create no such record. */
  creationOf(type: Entity): Creation {
    return cached(this.#creations, type, () => new Creation(this.#session, type));
  }

  goesAlone({ isNew, type, input, pointers }: ParsedRow): boolean {
    if (!isNew) return true;
    const creation = this.creationOf(type);
    const needsJudging = ({ member }: Pointer): boolean =>
      creation.isDoubtful(member) || needsDeleteRight(this.#session, member);
    if (creation.hasHandlers || pointers.some(needsJudging)) return true;
    for (const member of input.values.keys())
      if (creation.isDoubtful(member) || hasType(member, 'HashedString')) return true;
    return false;
  }

  /** Returns those that were stored. */
  async writeTogether(drafts: readonly ParsedRow[]): Promise<ParsedRow[]> {
    const checked = drafts.filter((draft) => this.#check(draft));
    const checks = checked.map(({ type, id, input, row }) =>
      this.creationOf(type).checkOf(this.#session, id, input, row.line),
    );
    const writes = checked.map(({ type, id, input: { values, sets }, kept }): OwnedWrite => {
      for (const [member, value] of this.creationOf(type).initial)
        if (value !== null && !values.has(member)) values.set(member, value);
      return { type, id, isNew: true, values, links: sets, kept };
    });
    const refused = new Set<string>();
    for (const { write, member, fault } of await findDuplicates(this.#session, writes, { quoteValue: true })) {
      this.#reject(
        checked.find(({ id }) => id === write.id),
        member,
        fault,
      );
      refused.add(write.id);
    }
    const isAccepted = ({ id }: { id: string }): boolean => !refused.has(id);
    await this.#session.pendingWrites.track(checks.filter(isAccepted), () =>
      storeInPlace(this.#session, writes.filter(isAccepted)),
    );
    this.created += writes.length - refused.size;
    return checked.filter(({ id }) => !refused.has(id));
  }

  /** True if it was stored. */
  async writeAlone(draft: ParsedRow): Promise<boolean> {
    const { type, id, isNew, input, kept } = draft;
    if (!this.#check(draft)) return false;
    // Only to name the column. A handler may yet change the value, and an update checks its rights first.
    if (isNew && !this.creationOf(type).hasHandlers) {
      const duplicates = await findDuplicates(this.#session, [{ type, id, isNew, values: input.values }], {
        quoteValue: true,
      });
      for (const { member, fault } of duplicates) this.#reject(draft, member, fault);
      if (duplicates.length > 0) return false;
    }
    const origin = draft.row.line;
    const isStored = await this.#attempt({ line: origin }, async (session) => {
      if (!isNew)
        return updateRecord(
          session,
          type,
          id,
          { ...dataOf(input.values, input.sets), [VERSION_FIELD]: input.version },
          { origin },
        );
      await this.creationOf(type).create(session, input, { id, origin });
      return this.#keep({ type, id, kept });
    });
    if (isStored) this[isNew ? 'created' : 'updated']++;
    return isStored;
  }

  link(links: readonly LateLink[]): Promise<void> {
    const checks = links.flatMap(({ check }) => check ?? []);
    return this.#session.pendingWrites.track(checks, () => this.#link(links));
  }

  async #link(links: readonly LateLink[]): Promise<void> {
    const plain = new Map<RecordWrite, Place>();
    for (const { write, place, completesNew } of links) {
      const members = [...write.values.keys(), ...(write.links?.keys() ?? [])];
      if (completesNew && members.some((member) => needsDeleteRight(this.#session, member))) {
        const mayPoint = await this.#attempt(place, (session) =>
          assertCascadeRights(session, { ...write, isNew: true }, []),
        );
        if (!mayPoint) continue;
      }
      if (completesNew && !this.creationOf(write.type).hasHandlers) {
        plain.set(write, place);
        continue;
      }
      await this.#attempt(place, async (session) => {
        if (!completesNew)
          return updateRecord(session, write.type, write.id, dataOf(write.values, write.links), { origin: place.line });
        await session.logic?.commit(write);
        return this.#keep(write);
      });
    }
    const duplicates = await findDuplicates(this.#session, [...plain.keys()], { quoteValue: true });
    for (const { write, fault } of duplicates) this.#findings.add({ ...plain.get(write), message: fault });
    for (const { write } of duplicates) plain.delete(write);
    await writeRecords(this.#session, [...plain.keys()]);
  }

  async reportOutsideRules(): Promise<void> {
    for (const write of await this.#session.pendingWrites.failing(this.#session)) {
      const { message, hint } = outsideRule(this.#session, write);
      this.#findings.add({ line: write.origin, message, hint });
      this.#findings.stopIfFull();
    }
  }

  /** Reports what can be told without the database. False if there was anything. */
  #check(draft: ParsedRow): boolean {
    const { type, input, isNew } = draft;
    const { values, faults } = input;
    if (isNew) {
      const creation = this.creationOf(type);
      if (draft.hasEmptied) this.#dropEmpty(draft, creation);
      for (const member of creation.refusedMembers(input)) {
        const fault = `${mayNotSet(this.#session, type, member).message} Leave its column out with --skip.`;
        if (!faults.has(member)) faults.set(member, fault);
      }
      for (const member of creation.hasHandlers ? [] : creation.required) {
        const value = values.has(member) ? values.get(member) : creation.initial.get(member);
        const fault = requiredFault(this.#session, type, member, value ?? null);
        if (fault && !faults.has(member)) faults.set(member, fault);
      }
    }
    if (faults.size === 0) return true;
    for (const [member, fault] of faults) this.#reject(draft, member, fault);
    return false;
  }

  /** To leave empty what starts empty needs no right, and a handler may fill it. */
  #dropEmpty({ input, pointers }: ParsedRow, { initial }: Creation): void {
    const isPointer = (member: Member): boolean => pointers.some((pointer) => pointer.member === member);
    for (const [member, value] of input.values)
      if (value === null && (initial.get(member) ?? null) === null && !isPointer(member)) input.values.delete(member);
    for (const [member, { add }] of input.sets) if (add.length === 0 && !isPointer(member)) input.sets.delete(member);
  }

  #reject(draft: ParsedRow | undefined, member: Member, message: string): void {
    this.#findings.add({ ...(draft && this.#reader.placeOfMember(draft, member)), message });
  }

  /** Puts back the numbers and stamps of a dump, which the ordinary way of writing has drawn anew. */
  async #keep({ type, id, kept }: Pick<RecordWrite, 'type' | 'id' | 'kept'>): Promise<void> {
    if (kept?.size) await writeRecords(this.#session, [{ type, id, isNew: false, values: kept }]);
  }

  #attempt(place: Place, work: (session: Session) => Promise<unknown>): Promise<boolean> {
    const forgetWrites = this.#session.pendingWrites.capture();
    return inSavepoint(this.#session.tx, async () => {
      try {
        await this.#inPart(work);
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
