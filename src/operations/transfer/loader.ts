import { cached, chunks } from '../../common/collections.js';
import type { Value } from '../../common/scalar.js';
import { quote } from '../../common/text.js';
import { isComputed } from '../../core/index.js';
import type { AssociationMember, Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { LinkChange, Session } from '../../records/index.js';
import type { Destination } from './destination.js';
import type { Diagnostics, Place } from './diagnostics.js';
import { copyOfCell, type FileRow } from './files/table.js';
import type { IdAssigner } from './ids.js';
import { Matcher } from './match.js';
import { type ParsedRow, type ParseSettings, type ReferenceCell, RowParser } from './parsed-rows.js';
import { ReferenceResolver } from './references.js';
import { type HighestNumbers, scanFile } from './scan.js';
import { isTotalsRow } from './totals.js';
import { type DeferredLink, Writer } from './writer.js';

/** Enough rows to share the cost of a statement, and few enough that their objects are collected cheaply. */
const ROWS_AT_ONCE = 256;

/** A reference to a row that may come later in the file. It is kept small, because every row may have one. */
interface DeferredReference extends Pick<ParsedRow, 'type' | 'id' | 'isNew' | 'kept'>, Pick<DeferredLink, 'check'> {
  readonly reference: ReferenceCell;
  readonly place: Place;
  readonly untilEnd: boolean;
}

/** Reads a file block by block, and writes its rows to the destination. */
export class Loader {
  readonly writer: Writer;
  readonly resolver: ReferenceResolver;
  readonly #destination: Destination;
  readonly #session: Session;
  readonly #settings: ParseSettings;
  readonly #diagnostics: Diagnostics;
  readonly #idAssigner: IdAssigner;
  readonly #parser: RowParser;
  readonly #matcher: Matcher | undefined;
  readonly #deferred: DeferredReference[] = [];
  #highest: HighestNumbers | undefined;
  #last: ParsedRow | undefined;

  constructor(destination: Destination, idAssigner: IdAssigner, settings: ParseSettings) {
    const { session } = destination;
    this.#destination = destination;
    this.#session = session;
    this.#settings = settings;
    this.#diagnostics = settings.diagnostics;
    this.#idAssigner = idAssigner;
    this.#parser = new RowParser(session, settings);
    this.resolver = new ReferenceResolver(destination, settings.entity, idAssigner);
    const { entity, matchKey } = settings;
    this.#matcher =
      matchKey && new Matcher(session, entity, matchKey, this.#parser, this.resolver, idAssigner.firstUnused);
    this.writer = new Writer(destination, this.#parser, settings.diagnostics);
  }

  async load(): Promise<void> {
    const { table } = this.#settings;
    for await (const block of table.blocks('load')) {
      for (const sources of chunks(block, ROWS_AT_ONCE)) {
        await this.#loadRows(await this.#read(sources));
        this.#diagnostics.stopIfFull();
        // This only frees memory. A row that is outside its rule now is no fault yet, as a later row may complete it.
        await this.#session.pendingWrites.settle(this.#session);
      }
    }
    if (table.header && this.#last && isTotalsRow(this.#last)) {
      const message = `The last row, ${quote(String(this.#last.source.cells.find(Boolean)))}, looks like the totals of the others.`;
      this.#diagnostics.add({ line: this.#last.line, message, hint: 'Delete it or, if it is a record, move it up.' });
    }
    // A deferred reference may point at a refused row, and would be reported as a second fault.
    if (this.#diagnostics.hasFaults) return;
    for (const some of chunks(this.#deferred, ROWS_AT_ONCE)) {
      await this.#link(some, true);
      this.#diagnostics.stopIfFull();
    }
    if (!this.#diagnostics.hasFaults) await this.writer.reportOutsideRules();
    if (this.#highest && this.#idAssigner.keepsIds) await this.#idAssigner.reportRepeatedNumbers(this.#highest);
  }

  async #read(sources: readonly FileRow[]): Promise<ParsedRow[]> {
    const { table, columns, cellReader, update } = this.#settings;
    const rows = sources.map((source) => this.#parser.read(source));
    const { keepsIds } = this.#idAssigner;
    const hasIdColumn = ({ columns }: ParsedRow): boolean => columns.some(({ kind }) => kind === 'id');
    // Another writer could take such an id, or change its record.
    if ((keepsIds || update) && rows.some(({ fileId }) => fileId !== undefined)) this.#destination.needLock();
    if (this.#highest || !(cellReader.needsScan || (keepsIds && rows.some(hasIdColumn)))) return rows;
    this.#highest = await scanFile(table, columns, cellReader);
    this.#parser.forgetValues();
    if (keepsIds && this.#highest.id > 0) {
      this.#destination.needLock();
      await this.#idAssigner.reserve(this.#highest);
    }
    return sources.map((source) => this.#parser.read(source));
  }

  async #loadRows(all: readonly ParsedRow[]): Promise<void> {
    this.#last = all.at(-1);
    await this.#matcher?.match(all.filter(({ faults }) => faults.length === 0));
    await this.#idAssigner.assign(
      all.filter(({ faults }) => faults.length === 0),
      (row, message, hint) => {
        row.faults.push({ ...this.#parser.placeOf(row, ({ kind }) => kind === 'id'), message, hint });
      },
    );
    for (const { faults } of all) for (const fault of faults) this.#diagnostics.add(fault);
    const rows = all.filter(({ faults }) => faults.length === 0);
    const deferred: DeferredReference[] = [];
    if (rows.some((row) => this.writer.isWrittenAlone(row))) {
      for (const row of rows) {
        const own = await this.#resolve([row]);
        if (await this.writer.writeAlone(row)) deferred.push(...this.#afterStoring([row], own));
        this.#diagnostics.stopIfFull();
      }
    } else {
      const own = await this.#resolve(rows);
      deferred.push(...this.#afterStoring(await this.writer.writeTogether(rows), own));
    }
    this.#deferred.push(...deferred.filter(({ untilEnd }) => untilEnd));
    await this.#link(
      deferred.filter(({ untilEnd }) => !untilEnd),
      false,
    );
  }

  /** Sets the rows' references to the ids that they name. Returns, by row, those that must be deferred. */
  async #resolve(rows: readonly ParsedRow[]): Promise<Map<ParsedRow, ReferenceCell[]>> {
    const resolver = this.resolver;
    const [open, ready]: [[ParsedRow, ReferenceCell][], ReferenceCell[]] = [[], []];
    for (const row of rows) {
      for (const reference of row.references) {
        const { member } = reference;
        // The copy of staged records cannot renumber the ids in a set.
        if (member.kind === 'set' && resolver.mayBeInFile(member.target)) this.#destination.needLock();
        const ids = resolver.recall(reference);
        if (ids) this.#setReference(row, member, ids);
        else open.push([row, reference]);
        if (!ids && !resolver.mustDefer(reference, row.fileId !== undefined)) ready.push(reference);
      }
    }
    const resolutions = await resolver.resolve(ready);
    const deferred = new Map<ParsedRow, ReferenceCell[]>();
    for (const [row, reference] of open) {
      const { member } = reference;
      const resolution = resolutions.get(reference);
      if (Array.isArray(resolution)) {
        this.#setReference(row, member, resolution);
      } else if (resolution && !(resolution.isMissing && resolver.mayBeInFile(member.target))) {
        row.input.faults.set(member, resolution.hint ? `${resolution.fault} ${resolution.hint}` : resolution.fault);
      } else {
        // Given as empty for now, so that the right to set it is checked with the others.
        if (row.isNew) {
          this.#setReference(row, member, []);
          if (member.definition.required) row.input.unfinished = new Set(row.input.unfinished).add(member);
        }
        cached(deferred, row, () => []).push({ ...reference, names: reference.names.map(copyOfCell) });
      }
    }
    return deferred;
  }

  #setReference({ input, kept }: ParsedRow, member: AssociationMember, ids: readonly string[]): void {
    if (member.kind === 'set') input.sets.set(member, { replace: true, add: [...new Set(ids)], remove: [] });
    else (isComputed(member) ? kept : input.values)?.set(member, ids[0] ?? null);
  }

  #afterStoring(
    stored: readonly ParsedRow[],
    references: ReadonlyMap<ParsedRow, ReferenceCell[]>,
  ): DeferredReference[] {
    const deferred: DeferredReference[] = [];
    if (!this.resolver.hasOwnTargets) return deferred;
    for (const row of stored) {
      const { type, id, isNew, kept, fileId } = row;
      for (const reference of references.get(row) ?? []) {
        const [place, untilEnd] = [
          this.#parser.placeOfMember(row, reference.member),
          this.resolver.mustDefer(reference, fileId !== undefined),
        ];
        const check = isNew ? this.#session.pendingWrites.of(id) : undefined;
        deferred.push({ type, id, isNew, kept: kept?.size ? kept : undefined, reference, place, untilEnd, check });
      }
      const isRenumbered = fileId !== undefined && !kept && (isNew || this.#matcher !== undefined);
      if (isRenumbered && !this.resolver.noteRenumbered(fileId, id))
        this.#diagnostics.add({ line: row.line, message: `An earlier row has the id ${quote(fileId)} too.` });
    }
    return deferred;
  }

  async #link(deferred: readonly DeferredReference[], isLast: boolean): Promise<void> {
    if (deferred.length === 0) return;
    const resolutions = await this.resolver.resolve(deferred.map(({ reference }) => reference));
    const links: DeferredLink[] = [];
    for (const one of deferred) {
      const { type, id, isNew, kept, reference, place, check } = one;
      const resolution = resolutions.get(reference) ?? [];
      if (Array.isArray(resolution)) {
        links.push({
          write: { ...linkOf(type, id, reference.member, resolution), kept },
          place,
          completesNew: isNew,
          check,
        });
      } else if (resolution.isMissing && !isLast) {
        this.#deferred.push(one);
      } else {
        this.#diagnostics.add({ ...place, message: resolution.fault, hint: resolution.hint });
      }
    }
    await this.writer.link(links);
  }
}

function linkOf(type: Entity, id: string, member: AssociationMember, ids: readonly string[]): DeferredLink['write'] {
  const [values, links] = [new Map<Member, Value>(), new Map<AssociationMember, LinkChange>()];
  if (member.kind === 'set') links.set(member, { add: [...new Set(ids)], remove: [] });
  else values.set(member, ids[0] ?? null);
  return { type, id, isNew: false, values, links };
}
