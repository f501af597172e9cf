import { cached, groupBy } from '../../common/collections.js';
import { ModelwrightError } from '../../common/errors.js';
import type { Value } from '../../common/scalar.js';
import { isCatchable, onTrial } from '../../core/index.js';
import { hasType, isUnique, type Member } from '../../mdl/model/domain.js';
import type { RecordKey, RecordWrite, Session, StoredEntry } from '../../records/index.js';
import { eraseRecords, loadByIds, writeRecords } from '../../records/index.js';
import type { InPart } from '../../run/index.js';
import { canRefuse } from './can-refuse.js';
import { isLatest } from './later-writes.js';

// A restore asks the model's before-handlers and takes only their answer. All that they write or change is taken back.

type Event = 'commit' | 'delete';
type Values = ReadonlyMap<Member, Value>;
type Step = StoredEntry & Pick<RecordKey, 'type'>;

/** A record that the call wrote. */
interface Touched extends RecordKey {
  readonly wasCreated: boolean;
  readonly wasDeleted: boolean;
  /** The ids of the members that the call updated. */
  readonly updated: ReadonlySet<string>;
}

function touchedBy(steps: readonly Step[]): Touched[] {
  return [...groupBy(steps, ({ recordId }) => recordId)].flatMap(([id, own]) =>
    own.slice(0, 1).map(({ type, op }) => ({
      id,
      type,
      wasCreated: op === 'create',
      wasDeleted: own.at(-1)?.op === 'delete',
      updated: new Set(own.flatMap((step) => (step.op === 'update' ? Object.keys(step.before ?? {}) : []))),
    })),
  );
}

export class Handlers {
  readonly #session: Session;
  readonly #offline: InPart;
  readonly #canRefuse = new Map<string, boolean>();
  readonly #records = new Map<string, Touched>();
  /** By id: what the members that the call updated held before the restore. */
  #held = new Map<string, Values>();
  /** Then a deleted record returns to just what it left, and no handler has anything new to judge. */
  #isLatest = false;

  private constructor(session: Session, offline: InPart) {
    this.#session = session;
    this.#offline = offline;
  }

  /** Before the restore writes anything. */
  static async of(session: Session, offline: InPart, steps: readonly Step[]): Promise<Handlers> {
    const handlers = new Handlers(session, offline);
    if (!steps.some((step) => handlers.#handles(step, step.op === 'create' ? 'delete' : 'commit'))) return handlers;
    for (const record of touchedBy(steps)) handlers.#records.set(record.id, record);
    handlers.#isLatest = await isLatest(session.tx, steps);
    handlers.#held = await handlers.#updatedValues();
    return handlers;
  }

  /** For records that the call created, newest first: each is asked about once those after it have gone. */
  async requireDeletable(run: readonly Step[]): Promise<void> {
    const records = run.flatMap(({ recordId }) => this.#records.get(recordId) ?? []);
    const isAsked = (record: Touched): boolean => !record.wasDeleted && this.#handles(record, 'delete');
    if (!records.some(isAsked)) return;
    await onTrial(this.#session.tx, async () => {
      const passed: Touched[] = [];
      for (const record of records) {
        if (isAsked(record)) {
          for (const [type, own] of groupBy(passed.splice(0), ({ type }) => type))
            await eraseRecords(
              this.#session,
              type,
              own.map(({ id }) => id),
            );
          const refusal = await this.#ask('delete', { ...record, isNew: false, values: new Map() });
          if (refusal) throw refusal;
        }
        passed.push(record);
      }
    });
  }

  /** Once all is written: each record is asked about as if it were committed last, so it finds the others in place. */
  async requireCommittable(): Promise<void> {
    const staying = [...this.#records.values()].filter(({ wasCreated }) => !wasCreated);
    const asked = staying.filter((record) => !(record.wasDeleted && this.#isLatest) && this.#handles(record, 'commit'));
    if (asked.length === 0) return;
    const restored = await this.#updatedValues();
    const ask = ({ id, type, wasDeleted }: Touched): Promise<ModelwrightError | undefined> =>
      this.#ask('commit', { id, type, isNew: wasDeleted, values: restored.get(id) ?? new Map() });
    const refused = new Set<Touched>();
    for (const record of asked) if (await ask(record)) refused.add(record);
    if (refused.size === 0) return;
    // A handler that checks stock would count what the restore has booked already. So those go first, and the rest after.
    await onTrial(this.#session.tx, async () => {
      await this.#putBack(staying.filter((record) => !refused.has(record)));
      for (const record of refused) {
        const refusal = await ask(record);
        if (refusal) throw refusal;
      }
    });
  }

  #handles({ type }: Pick<RecordKey, 'type'>, event: Event): boolean {
    const { domain } = this.#session.schema;
    return domain
      .lineage(type)
      .flatMap((entity) => entity.handlers)
      .filter((handler) => handler.moment === 'before' && handler.event === event)
      .some(({ microflow: { text } }) => cached(this.#canRefuse, text, () => canRefuse(domain.model, text)));
  }

  /** Without what could not be put back for a moment: a unique value, a hash, or a reference to a record that goes. */
  async #updatedValues(): Promise<Map<string, Values>> {
    const updated = [...this.#records.values()].filter((record) => !record.wasDeleted && record.updated.size > 0);
    const result = new Map<string, Values>();
    for (const [type, own] of groupBy(updated, ({ type }) => type)) {
      for (const { id, values } of await loadByIds(
        this.#session,
        type,
        own.map((record) => record.id),
      )) {
        const canGoBack = ([member, value]: [Member, Value]): boolean =>
          this.#records.get(id)?.updated.has(member.id) === true &&
          !isUnique(member) &&
          !hasType(member, 'HashedString') &&
          (member.kind === 'attribute' || !this.#records.get(String(value))?.wasCreated);
        result.set(id, new Map([...values].filter(canGoBack)));
      }
    }
    return result;
  }

  #putBack(records: readonly RecordKey[]): Promise<void> {
    const writes = records.flatMap(({ id, type }) => {
      const values = this.#held.get(id);
      return values?.size ? { id, type, isNew: false, values } : [];
    });
    return writeRecords(this.#session, writes);
  }

  /** As at any commit or delete, the database holds the record as it was before the call. */
  #ask(event: Event, write: RecordWrite): Promise<ModelwrightError | undefined> {
    return onTrial(this.#session.tx, async () => {
      await this.#putBack([write]);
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
