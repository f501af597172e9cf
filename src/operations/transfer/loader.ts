import { cached, chunks } from '../../common/collections.js';
import type { Value } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { isComputed } from '../../core/index.js';
import type { AssociationMember, Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { LinkChange, Session } from '../../records/index.js';
import type { Destination } from './destination.js';
import { copyOfCell, type FileRow } from './files/table.js';
import type { Findings, Place } from './findings.js';
import type { Identities } from './identities.js';
import { type ParsedRow, type ParseSettings, type Pointer, RowParser } from './parsed-rows.js';
import { type Highest, survey } from './survey.js';
import { Targets } from './targets.js';
import { isTotalsRow } from './totals.js';
import { type LateLink, Writer } from './writer.js';

/** Enough to share the cost of a statement, and few enough that what is made for them dies young. */
const ROWS_AT_ONCE = 256;

/** A pointer at a row that may come further down the file. It holds on to little, as there can be one for each row. */
interface Waiting extends Pick<ParsedRow, 'type' | 'id' | 'isNew' | 'kept'>, Pick<LateLink, 'check'> {
  readonly pointer: Pointer;
  readonly place: Place;
  readonly untilEnd: boolean;
}

/** Takes a file's rows, block by block, into the session's transaction. */
export class Loader {
  readonly writer: Writer;
  readonly #destination: Destination;
  readonly #session: Session;
  readonly #settings: ParseSettings;
  readonly #findings: Findings;
  readonly #identities: Identities;
  readonly #reader: RowParser;
  readonly #targets: Targets;
  readonly #waiting: Waiting[] = [];
  #highest: Highest | undefined;
  #last: ParsedRow | undefined;

  constructor(destination: Destination, identities: Identities, settings: ParseSettings) {
    const { session } = destination;
    this.#destination = destination;
    this.#session = session;
    this.#settings = settings;
    this.#findings = settings.findings;
    this.#identities = identities;
    this.#reader = new RowParser(session, settings);
    this.#targets = new Targets(destination, settings.entity, identities);
    this.writer = new Writer(destination, this.#reader, settings.findings);
  }

  async load(): Promise<void> {
    const { table } = this.#settings;
    for await (const block of table.blocks('load')) {
      for (const rows of chunks(block, ROWS_AT_ONCE)) {
        await this.#loadRows(await this.#read(rows));
        this.#findings.stopIfFull();
        // Only to hold on to little: a row that is outside its rule now may be completed by a later one.
        await this.#session.pendingWrites.settle(this.#session);
      }
    }
    if (table.format === 'csv' && this.#last && isTotalsRow(this.#last)) {
      const message = `The last row, ${quote(this.#last.row.cells.find(Boolean))}, looks like the totals of the others.`;
      this.#findings.add({ line: this.#last.row.line, message, hint: 'Delete it or, if it is a record, move it up.' });
    }
    // The rows that they wait for may be among those that were refused.
    if (this.#findings.hasFaults) return;
    for (const some of chunks(this.#waiting, ROWS_AT_ONCE)) {
      await this.#link(some, true);
      this.#findings.stopIfFull();
    }
    if (!this.#findings.hasFaults) await this.writer.reportOutsideRules();
    if (this.#highest && this.#identities.keepsIds) await this.#identities.reportRepeatedNumbers(this.#highest);
  }

  async #read(rows: readonly FileRow[]): Promise<ParsedRow[]> {
    const { table, columns, speller, update } = this.#settings;
    const drafts = rows.map((row) => this.#reader.read(row));
    const { keepsIds } = this.#identities;
    const hasIdColumn = ({ columns }: ParsedRow): boolean => columns.some(({ kind }) => kind === 'id');
    // Another writer could take such an id, or change its record.
    if ((keepsIds || update) && drafts.some(({ label }) => label !== undefined)) this.#destination.needLock();
    if (this.#highest || !(speller.wantsSurvey || (keepsIds && drafts.some(hasIdColumn)))) return drafts;
    this.#highest = await survey(table, columns, speller);
    this.#reader.forgetValues();
    if (keepsIds && this.#highest.id > 0) {
      this.#destination.needLock();
      await this.#identities.reserve(this.#highest);
    }
    return rows.map((row) => this.#reader.read(row));
  }

  async #loadRows(all: readonly ParsedRow[]): Promise<void> {
    this.#last = all.at(-1);
    await this.#identities.assign(
      all.filter(({ faults }) => faults.length === 0),
      (draft, message, hint) => {
        draft.faults.push({ ...this.#reader.placeOf(draft, ({ kind }) => kind === 'id'), message, hint });
      },
    );
    for (const { faults } of all) for (const fault of faults) this.#findings.add(fault);
    const drafts = all.filter(({ faults }) => faults.length === 0);
    const waiting: Waiting[] = [];
    if (drafts.some((draft) => this.writer.goesAlone(draft))) {
      for (const draft of drafts) {
        const own = await this.#follow([draft]);
        if (await this.writer.writeAlone(draft)) waiting.push(...this.#afterStoring([draft], own));
        this.#findings.stopIfFull();
      }
    } else {
      const own = await this.#follow(drafts);
      waiting.push(...this.#afterStoring(await this.writer.writeTogether(drafts), own));
    }
    this.#waiting.push(...waiting.filter(({ untilEnd }) => untilEnd));
    await this.#link(
      waiting.filter(({ untilEnd }) => !untilEnd),
      false,
    );
  }

  /** Puts the ids that the drafts point at into them. Returns, by draft, the pointers that have to wait. */
  async #follow(drafts: readonly ParsedRow[]): Promise<Map<ParsedRow, Pointer[]>> {
    const targets = this.#targets;
    const [open, ready]: [[ParsedRow, Pointer][], Pointer[]] = [[], []];
    for (const draft of drafts) {
      for (const pointer of draft.pointers) {
        const { member } = pointer;
        // The copy of staged records cannot renumber the ids in a set.
        if (member.kind === 'set' && targets.staysInFile(member.target)) this.#destination.needLock();
        const ids = targets.recall(pointer);
        if (ids) this.#point(draft, member, ids);
        else open.push([draft, pointer]);
        if (!ids && !targets.mustWait(pointer, draft.label !== undefined)) ready.push(pointer);
      }
    }
    const outcomes = await targets.follow(ready);
    const waiting = new Map<ParsedRow, Pointer[]>();
    for (const [draft, pointer] of open) {
      const { member } = pointer;
      const outcome = outcomes.get(pointer);
      if (Array.isArray(outcome)) {
        this.#point(draft, member, outcome);
      } else if (outcome && !(outcome.isMissing && targets.staysInFile(member.target))) {
        draft.input.faults.set(member, outcome.hint ? `${outcome.fault} ${outcome.hint}` : outcome.fault);
      } else {
        // Given as empty for now, so that the right to set it is checked with the others.
        if (draft.isNew) this.#point(draft, member, []);
        cached(waiting, draft, () => []).push({ ...pointer, names: pointer.names.map(copyOfCell) });
      }
    }
    return waiting;
  }

  #point({ input, kept }: ParsedRow, member: AssociationMember, ids: readonly string[]): void {
    if (member.kind === 'set') input.sets.set(member, { replace: true, add: [...new Set(ids)], remove: [] });
    else (isComputed(member) ? kept : input.values)?.set(member, ids[0] ?? null);
  }

  #afterStoring(stored: readonly ParsedRow[], pointers: ReadonlyMap<ParsedRow, Pointer[]>): Waiting[] {
    const waiting: Waiting[] = [];
    if (!this.#targets.hasOwnTargets) return waiting;
    for (const draft of stored) {
      const { type, id, isNew, kept, label } = draft;
      for (const pointer of pointers.get(draft) ?? []) {
        const [place, untilEnd] = [
          this.#reader.placeOfMember(draft, pointer.member),
          this.#targets.mustWait(pointer, label !== undefined),
        ];
        const check = isNew ? this.#session.pendingWrites.of(id) : undefined;
        waiting.push({ type, id, isNew, kept: kept?.size ? kept : undefined, pointer, place, untilEnd, check });
      }
      const isRenumbered = label !== undefined && !kept && isNew;
      if (isRenumbered && !this.#targets.noteRenumbered(label, id))
        this.#findings.add({ line: draft.row.line, message: `An earlier row has the id ${quote(label)} too.` });
    }
    return waiting;
  }

  async #link(waiting: readonly Waiting[], isLast: boolean): Promise<void> {
    if (waiting.length === 0) return;
    const outcomes = await this.#targets.follow(waiting.map(({ pointer }) => pointer));
    const links: LateLink[] = [];
    for (const one of waiting) {
      const { type, id, isNew, kept, pointer, place, check } = one;
      const outcome = outcomes.get(pointer) ?? [];
      if (Array.isArray(outcome)) {
        links.push({
          write: { ...linkOf(type, id, pointer.member, outcome), kept },
          place,
          completesNew: isNew,
          check,
        });
      } else if (outcome.isMissing && !isLast) {
        this.#waiting.push(one);
      } else {
        this.#findings.add({ ...place, message: outcome.fault, hint: outcome.hint });
      }
    }
    await this.writer.link(links);
  }
}

function linkOf(type: Entity, id: string, member: AssociationMember, ids: readonly string[]): LateLink['write'] {
  const [values, links] = [new Map<Member, Value>(), new Map<AssociationMember, LinkChange>()];
  if (member.kind === 'set') links.set(member, { add: [...new Set(ids)], remove: [] });
  else values.set(member, ids[0] ?? null);
  return { type, id, isNew: false, values, links };
}
