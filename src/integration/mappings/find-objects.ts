import { cached, chunks } from '../../common/collections.js';
import { InvalidValue, type Value } from '../../common/scalar.js';
import { isVisible, type Row, shownValue } from '../../core/index.js';
import type { AttributeMember } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import {
  type LiveObject,
  type MicroflowValue,
  ROWS_PER_LOAD,
  storageOf,
  toStored,
  UNREAD,
} from '../../objects/index.js';
import { and, type Sql, TRUE } from '../../storage/sql.js';
import type { MappingHost } from './host.js';

/** The values of the key attributes, as they are stored. */
export type Key = readonly Value[];

/** Objects by their keys. A few queries fetch the records for all elements of a message. */
export class KeyIndex {
  readonly #host: MappingHost;
  readonly #entity: Entity;
  readonly #members: readonly AttributeMember[];
  readonly #objects = new Map<string, LiveObject[]>();

  constructor(host: MappingHost, entity: Entity, members: readonly AttributeMember[]) {
    this.#host = host;
    this.#entity = entity;
    this.#members = members;
  }

  find(key: Key): readonly LiveObject[] {
    return this.#objects.get(JSON.stringify(key)) ?? [];
  }

  add(key: Key, object: LiveObject): void {
    const objects = cached(this.#objects, JSON.stringify(key), () => []);
    // Two are enough to tell that a key is ambiguous.
    if (objects.length < 2 && objects[0] !== object) objects.push(object);
  }

  /** Adds the objects that the import has written so far, by their present values, and then the records with the keys. */
  async load(keys: readonly Key[], written: ReadonlySet<LiveObject>): Promise<void> {
    const { context, asCaller } = this.#host;
    const { run, space } = context;
    const { session, domain } = space;
    for (const object of written) {
      if (run.tick()) await run.pause();
      // A key of a record that the caller may not read must not match.
      const isKnown = !asCaller || !object.hasRow;
      if (isKnown && domain.lineage(object.entity).includes(this.#entity)) this.#addAsItIs(object, false);
    }
    if (storageOf(domain, this.#entity) === 'memory') return;
    for (const batch of chunks(keys, ROWS_PER_LOAD)) {
      const matches = (row: Row, member: AttributeMember, index: number): Sql =>
        session.tx.dialect.isIn(asCaller ? shownValue(session, row, member) : row.column(member), member.storedAs, [
          ...new Set(batch.map((key) => key[index] ?? null)),
        ]);
      const records = await space.retrieve(this.#entity, {
        where: (row) =>
          and([
            asCaller ? isVisible(session, row) : TRUE,
            ...this.#members.map((member, index) => matches(row, member, index)),
          ]),
      });
      if (asCaller) await context.rights.load(records);
      for (const record of records) if (record.id !== space.uncommittedId) this.#addAsItIs(record, true);
      await run.pauseIfDue();
    }
  }

  #addAsItIs(object: LiveObject, asCommitted: boolean): void {
    const key = this.#members.map((member) => {
      const held = (asCommitted && object.original?.has(member) ? object.original : object.values).get(member);
      const value = held === UNREAD ? null : toStored(member.storedAs, (held ?? null) as MicroflowValue);
      return value instanceof InvalidValue ? null : value;
    });
    this.add(key, object);
  }
}
