import { cached } from '../../common/collections.js';
import { endsOf, type Slot } from '../../core/index.js';
import { entriesOfRecords, hasOp, readPruning, type Session, startOfCall } from '../../records/index.js';
import { queryColumn } from '../../storage/database.js';
import { named, raw, sql } from '../../storage/sql.js';
import type { StageFacts } from '../../workspace/stages.js';
import { idsWithValues } from '../migration/park.js';
import { labelOf, type WantedSlot } from '../migration/wanted-slots.js';
import type { StampedChange } from './stamps.js';

const SAMPLE = 200;
/** Of a column that may have got the sample's values. */
const VALUES_READ = 2000;
const COMPARED_LENGTH = 200;

export interface NewerSlot extends WantedSlot {
  readonly slot: Slot;
}

export const sampleOf = ({ tx }: Session, slot: Slot, size: number): Promise<string[]> =>
  queryColumn(tx, sql`SELECT DISTINCT id FROM (${idsWithValues(slot)}) held ORDER BY id LIMIT ${raw(size)}`);

const hasHalf = (found: ReadonlySet<string> | undefined, sought: readonly string[]): boolean =>
  sought.length > 0 && 2 * sought.filter((one) => found?.has(one)).length >= sought.length;

/** Guesses where a person or a microflow put the values of a dropped member, which no data step tells. */
export class MovesByHand {
  readonly #session: Session;
  readonly #changes: readonly StampedChange[];
  readonly #stages: readonly StageFacts[];
  readonly #values = new Map<Slot, Promise<string[]>>();

  constructor(session: Session, changes: readonly StampedChange[], stages: readonly StageFacts[]) {
    this.#session = session;
    this.#changes = changes;
    this.#stages = stages;
  }

  /** `newer` are the members that were made while the dropped one was still there. */
  async targetsOf(dropped: Slot, newer: readonly NewerSlot[]): Promise<string[]> {
    if (newer.length === 0) return [];
    const { layout } = this.#session.schema;
    const isPurged = !layout.parked().includes(dropped);
    // Nothing says which records held a purged value, so all of them stand in.
    const holder = isPurged
      ? layout.live().find(({ kind, name }) => kind === 'table' && name === dropped.table)
      : dropped;
    const ids = holder ? await sampleOf(this.#session, holder, SAMPLE) : [];
    if (ids.length === 0) return [];
    const updated = await this.#updatedBefore(dropped.parking?.change ?? 0, ids);
    const trailStart = (await readPruning(this.#session.tx))?.before ?? '';
    const isComparable = !isPurged && dropped.kind === 'column' && dropped.shape !== 'Boolean';
    const old = new Set(isComparable ? (await this.#valuesOf(dropped)).slice(0, SAMPLE) : []);
    const wasFilled = async (one: NewerSlot): Promise<boolean> => {
      const { slot } = one;
      if (this.#isWrittenByStep(slot)) return false;
      if (hasHalf(updated.get(slot.element), ids)) return true;
      if (await this.#fillsItself(one)) return false;
      const isOutOfTrail = isPurged || this.#timeOf(slot.madeIn) < trailStart;
      if (isOutOfTrail && hasHalf(new Set(await sampleOf(this.#session, slot, VALUES_READ)), ids)) return true;
      if (slot.kind !== 'column' || slot.table === dropped.table) return false;
      // Another entity's records point at the sample, or hold its values.
      const sought = endsOf(slot).length > 0 ? ids : slot.shape === dropped.shape ? [...old] : [];
      return sought.length > 0 && hasHalf(new Set(await this.#valuesOf(slot)), sought);
    };
    const targets: string[] = [];
    for (const one of newer) if (await wasFilled(one)) targets.push(labelOf(one));
    return targets;
  }

  #timeOf(change: number): string {
    return this.#changes[change - 1]?.madeAt ?? '';
  }

  /** By member id: the records that the audit trail shows updated before the change, other than by a change's own writes. */
  async #updatedBefore(change: number, ids: readonly string[]): Promise<Map<string, Set<string>>> {
    const ownCalls = new Set(this.#stages.flatMap(({ step, filled }) => [step?.writes?.call, filled?.call]));
    const [updated, end] = [new Map<string, Set<string>>(), new Date(this.#timeOf(change))];
    for await (const entries of entriesOfRecords(this.#session, ids, hasOp('update'))) {
      for (const { call, recordId, after = {} } of entries) {
        if (ownCalls.has(call) || startOfCall(call) > end) continue;
        for (const id of Object.keys(after)) cached(updated, id, () => new Set<string>()).add(recordId);
      }
    }
    return updated;
  }

  #isWrittenByStep({ element }: Slot): boolean {
    const { step } = this.#stages.findLast(({ step }) => step?.uses?.includes(element)) ?? {};
    return step?.writes !== undefined && !step.isUndone;
  }

  /** Whether the member's values may be no more than its default. */
  async #fillsItself({ slot, member }: NewerSlot): Promise<boolean> {
    if (member?.kind !== 'attribute') return false;
    const { type, defaultValue } = member.definition;
    if (type.name === 'AutoNumber' || type.name === 'Binary') return true;
    return (defaultValue !== undefined || type.name === 'Boolean') && new Set(await this.#valuesOf(slot)).size < 2;
  }

  #valuesOf(slot: Slot): Promise<string[]> {
    const [column, table] = [named(slot.name), named(slot.table)];
    return cached(this.#values, slot, () =>
      queryColumn(
        this.#session.tx,
        sql`SELECT substr(CAST(${column} AS TEXT), 1, ${raw(COMPARED_LENGTH)}) FROM ${table}
          WHERE ${column} IS NOT NULL ORDER BY id LIMIT ${raw(VALUES_READ)}`,
      ),
    );
  }
}
