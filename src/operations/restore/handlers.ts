import { cached, chunks, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import { isCatchable, onTrial } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import type { RecordKey, Records, RecordWrite, RestoredRecord, Session, UndoneCall } from '../../records/index.js';
import { eraseRecords, loadColumns, withIds, writeRecords } from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { canRefuse } from './can-refuse.js';

// A restore runs the model's before-handlers only to see whether they refuse. All that they write or change is rolled back.

type Event = 'commit' | 'delete';
type Values = ReadonlyMap<Member, Value>;

const IDS_AT_ONCE = 1000;

export class Handlers {
  readonly #session: Session;
  readonly #offline: InPart;
  readonly #call: UndoneCall;
  readonly #canRefuse = new Map<string, boolean>();

  constructor(session: Session, offline: InPart, call: UndoneCall) {
    this.#session = session;
    this.#offline = offline;
    this.#call = call;
  }

  /** Asks the before-delete handlers about the records that the call created, newest first, with the newer ones already gone. */
  async requireDeletable(doomed: Records): Promise<void> {
    if (![...new Set(doomed.values())].some((type) => this.#handles(type, 'delete'))) return;
    await onTrial(this.#session.tx, async () => {
      const passed: RecordKey[] = [];
      for (const some of chunks([...doomed], IDS_AT_ONCE)) {
        const deleted = await this.#call.deletedAmong(some.map(([id]) => id));
        for (const [id, type] of some) {
          if (!deleted.has(id) && this.#handles(type, 'delete')) {
            for (const [other, own] of groupBy(passed.splice(0), (record) => record.type))
              await eraseRecords(
                this.#session,
                other,
                own.map((record) => record.id),
              );
            const refusal = await this.#ask('delete', { id, type, isNew: false, values: new Map() });
            if (refusal) throw refusal;
          }
          passed.push({ id, type });
        }
      }
    });
  }

  /** Call when all is written. Asks the before-commit handlers about each record, which finds the others in place. */
  async requireCommittable(types: readonly Entity[]): Promise<void> {
    if (!types.some((type) => this.#handles(type, 'commit'))) return;
    // If nothing has been written since, a deleted record returns to just what it left, and there is nothing new to judge.
    const asksDeleted = !(await this.#call.wasLatest());
    const refused = new Map<string, RestoredRecord>();
    for await (const record of this.#call.restoredRecords()) {
      const isAsked = (asksDeleted || !record.wasDeleted) && this.#handles(record.type, 'commit');
      if (isAsked && (await this.#askToCommit(record))) refused.set(record.id, record);
    }
    if (refused.size === 0) return;
    // A handler that checks stock would count what the restore has booked already. So those go first, and the rest after.
    await onTrial(this.#session.tx, async () => {
      for await (const record of this.#call.restoredRecords())
        if (!refused.has(record.id)) await this.#putBack(record, await this.#replaced(record));
      for (const record of refused.values()) {
        const refusal = await this.#askToCommit(record);
        if (refusal) throw refusal;
      }
    });
  }

  #handles(type: Entity, event: Event): boolean {
    const { domain } = this.#session.schema;
    return domain
      .lineage(type)
      .flatMap((entity) => entity.handlers)
      .filter((handler) => handler.moment === 'before' && handler.event === event)
      .some(({ microflow: { text } }) => cached(this.#canRefuse, text, () => canRefuse(domain.model, text)));
  }

  #replaced({ id, wasDeleted }: RestoredRecord): Promise<Values> | Values {
    return wasDeleted ? new Map() : this.#call.replacedValues(id);
  }

  async #askToCommit(record: RestoredRecord): Promise<ModelwrightError | undefined> {
    const { id, type, wasDeleted } = record;
    const replaced = await this.#replaced(record);
    const [restored] = await loadColumns(this.#session, type, [...replaced.keys()], withIds(this.#session, [id]));
    return this.#ask('commit', { id, type, isNew: wasDeleted, values: restored?.values ?? new Map() }, replaced);
  }

  async #putBack({ id, type }: RecordKey, values: Values): Promise<void> {
    if (values.size > 0) await writeRecords(this.#session, [{ id, type, isNew: false, values }]);
  }

  /** As at any commit or delete, the database holds the record as it was before the call. */
  #ask(event: Event, write: RecordWrite, replaced: Values = new Map()): Promise<ModelwrightError | undefined> {
    return onTrial(this.#session.tx, async () => {
      await this.#putBack(write, replaced);
      try {
        await this.#offline(async (part) => part.logic?.ask(event, write));
        return undefined;
      } catch (error) {
        if (!isCatchable(error)) throw error;
        return new ModelwrightError('CONFLICT', `${write.type.name.text} ${write.id} is in the way. ${error.message}`, {
          hint: 'Nothing was changed. Remove the cause, or drop the handler for the time of the restore.',
        });
      }
    });
  }
}
