import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import { type Slot, type SlotKind, slotKey, TYPE_COLUMN } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import { type ElementChange, planChanges } from '../../mdl/plan/plan.js';
import { queryColumn, queryNumber } from '../../storage/database.js';
import { joinSql, raw, type Sql, sql } from '../../storage/sql.js';
import type { Transaction } from '../../storage/transaction.js';
import type { Writes } from '../../workspace/stages.js';
import { affectedEntities } from './affected.js';
import { type Slots, wantedSlots } from './wanted-slots.js';

export const SAMPLE_IDS = 5;

/** What a migration did to stored values, as lines for people to read. */
export interface MigrationReport {
  /** The values that were written, moved or restored. */
  readonly values: string[];
  /** The values that were parked, with the id of their element if that was dropped. */
  readonly losses: { readonly text: string; readonly element?: string }[];
  /** Other reasons why the change needs `confirm`. */
  readonly risks: string[];
  /** The numbers of the slots that were parked. */
  readonly parked: number[];
  /** The ids of the members that took over the values of others. */
  readonly moved: string[];
  /** The writes of defaults into the empty values of attributes that have become required. */
  filled?: Writes;
}

export interface MigrationOptions {
  /** The change that is being reverted, whose parked data is restored. */
  readonly reverted?: number;
  /** The numbers of parked slots that come back if their element does. Of several for one element, the first does. */
  readonly returning?: readonly number[];
  /** How the two models differ, if the caller knows that already. */
  readonly changes?: readonly ElementChange[];
}

export const describeRecords = (count: number, sampleIds: readonly string[]): string =>
  `${plural(count, 'record')} (id ${sampleIds.join(', ')}${count > sampleIds.length ? ', …' : ''})`;

/** Selects the rows whose record is of exactly one of these types, and not of a specialization. */
export const isOfType = (schema: Schema, types: readonly Entity[], alias?: Sql): Sql =>
  sql`${alias ?? raw('')}${raw(`${alias ? '.' : ''}${TYPE_COLUMN}`)} IN (${joinSql(types.map((type) => raw(schema.typeNumber(type))))})`;

/** What the steps of one migration share. The next schema's layout is filled in as they run. */
export class Migration {
  readonly report: MigrationReport = { values: [], losses: [], risks: [], parked: [], moved: [] };
  readonly reverted: number | undefined;
  readonly returning: readonly number[];
  readonly changes: readonly ElementChange[];
  /** The affected entities in the previous model and in the next, and the slots that they have there. */
  readonly before: readonly Entity[];
  readonly after: readonly Entity[];
  readonly held: Slots;
  readonly wanted: Slots;
  /** By the id of an entity: the types whose records have just been given a row in its table. */
  readonly joined = new Map<string, readonly Entity[]>();
  /** The slots that were restored, as they were while parked, by `slotKey`. */
  readonly #returned = new Map<string, Slot>();
  readonly #refusals: string[] = [];

  constructor(
    readonly tx: Transaction,
    readonly previous: Schema,
    readonly next: Schema,
    { reverted, returning = [], changes = planChanges(previous.domain.model, next.domain.model) }: MigrationOptions,
  ) {
    [this.reverted, this.returning, this.changes] = [reverted, returning, changes];
    ({ before: this.before, after: this.after } = affectedEntities(previous.domain, next.domain, this.changes));
    this.held = wantedSlots(previous.domain, this.before);
    this.wanted = wantedSlots(next.domain, this.after);
  }

  get change(): number {
    return this.next.version;
  }

  get isRefused(): boolean {
    return this.#refusals.length > 0;
  }

  get hasReturns(): boolean {
    return this.#returned.size > 0;
  }

  /** The affected entity as the previous model stored it, if it did. */
  previousOf({ id }: Entity): Entity | undefined {
    return this.held.get(slotKey({ kind: 'table', element: id }))?.entity;
  }

  /** The affected entity as the next model stores it, if it does. */
  nextOf({ id }: Entity): Entity | undefined {
    return this.wanted.get(slotKey({ kind: 'table', element: id }))?.entity;
  }

  async bringBack(slot: Slot): Promise<void> {
    this.#returned.set(slotKey(slot), slot);
    await this.next.layout.unpark(this.tx, this.change, slot);
  }

  returned(kind: SlotKind, element: string): Slot | undefined {
    return this.#returned.get(slotKey({ kind, element }));
  }

  /** False for a table that this migration creates and leaves empty, whose values need no check. */
  mayHoldRows({ id }: Entity): boolean {
    return Boolean(this.previous.layout.find('table', id) ?? this.returned('table', id) ?? this.joined.get(id));
  }

  count(rows: Sql): Promise<number> {
    return queryNumber(this.tx, sql`SELECT count(*) FROM (${rows}) counted`);
  }

  /**
   * Describes the records whose `id` the statement selects, by their count and first few ids. Undefined if there are
   * none.
   */
  async sample(ids: Sql): Promise<string | undefined> {
    const distinct = sql`SELECT DISTINCT id FROM (${ids}) found`;
    const count = await this.count(distinct);
    if (count === 0) return undefined;
    return describeRecords(count, await queryColumn(this.tx, sql`${distinct} ORDER BY id LIMIT ${SAMPLE_IDS}`));
  }

  refuse(reason: string, records: string): void {
    this.#refusals.push(`${reason}: ${records}`);
  }

  /** Refuses the change if `ids` selects any record. Returns whether it did. */
  async refuseIfAny(reason: string, ids: Sql): Promise<boolean> {
    const records = await this.sample(ids);
    if (records) this.refuse(reason, records);
    return records !== undefined;
  }

  throwIfRefused(): void {
    if (!this.isRefused) return;
    throw new ModelwrightError('MIGRATION_REFUSED', `Stored records are in the way. ${this.#refusals.join('. ')}.`, {
      hint: 'Nothing was changed. Correct or delete those records, then make the change again.',
    });
  }
}
