import { type Connection, optionalText } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';

/** The column in every entity's table that holds the `number` of the table of the record's own type. */
export const TYPE_COLUMN = 'sys_type';
export const FROM_COLUMN = 'from_id';
export const TO_COLUMN = 'to_id';

export type SlotKind = 'table' | 'column' | 'links' | 'sequence' | 'index';

/** One database object, and the model element that it belongs to. A parked one is kept but never used. */
export interface Slot {
  readonly number: number;
  readonly kind: SlotKind;
  readonly element: string;
  /** The kind of value that the slot can hold. An element whose shape changes needs a new slot. */
  readonly shape: string;
  /** The table that a column or an index is on; otherwise empty. */
  readonly table: string;
  readonly name: string;
  readonly madeIn: number;
  readonly parking?: Parking;
}

export interface Parking {
  readonly change: number;
  /** For a column: the highest id that a record of its table could have had by then. Later records never had the member. */
  readonly lastId?: string;
  /** For a specialization's table: the call in the audit trail that holds its records. */
  readonly auditCall?: string;
}

/** Ours, and those that PostgreSQL and SQLite keep for themselves. */
const RESERVED_COLUMNS = [
  'id',
  TYPE_COLUMN,
  'rowid',
  'oid',
  '_rowid_',
  'tableoid',
  'xmin',
  'xmax',
  'cmin',
  'cmax',
  'ctid',
];
/** Leaves room for suffixes within PostgreSQL's 63 bytes. */
const LONGEST_NAME = 48;

export const slotKey = ({ kind, element }: Pick<Slot, 'kind' | 'element'>): string => `${kind}:${element}`;
/** A column's name is unique within its table; any other within the database. */
const scopeOf = ({ kind, table }: Pick<Slot, 'kind' | 'table'>): string => (kind === 'column' ? table : '');

const COLUMNS = raw(
  'number, kind, element, shape, table_name, name, made_in, parked_in, last_id, audit_call, purged_in',
);

/** Which table or column holds what. A name is given once, and never changes or returns. */
export class Layout {
  readonly #live: Map<string, Slot>;
  readonly #parked: Map<number, Slot>;
  readonly #purged: Map<number, Slot>;
  /** The names that are taken, by `scopeOf`. Copies share the sets, apart from those in `#ownScopes`. */
  readonly #names: Map<string, Set<string>>;
  readonly #ownScopes = new Set<string>();
  #lastNumber: number;
  /** Rises with each change of a slot. */
  revision = 0;

  constructor(original?: Layout) {
    this.#live = new Map(original ? original.#live : []);
    this.#parked = new Map(original ? original.#parked : []);
    this.#purged = new Map(original ? original.#purged : []);
    this.#names = new Map(original ? original.#names : []);
    this.#lastNumber = original ? original.#lastNumber : 0;
  }

  /** With the layout of an earlier version, only what has changed since is read. */
  static async read(tx: Connection, known?: { layout: Layout; version: number }): Promise<Layout> {
    const since = known ? sql`WHERE changed_in > ${known.version}` : raw('');
    const rows = await tx.query(sql`SELECT ${COLUMNS} FROM sys_storage ${since}`);
    if (known && rows.length === 0) return known.layout;
    const layout = new Layout(known?.layout);
    for (const [number, kind, element, shape, table, name, madeIn, parkedIn, lastId, auditCall, purgedIn] of rows) {
      const slot = {
        number: Number(number),
        kind: kind as SlotKind,
        element: String(element),
        shape: String(shape),
        table: String(table),
        name: String(name),
        madeIn: Number(madeIn),
        parking:
          parkedIn === null
            ? undefined
            : { change: Number(parkedIn), lastId: optionalText(lastId), auditCall: optionalText(auditCall) },
      };
      layout.#take(slot, purgedIn !== null);
    }
    return layout;
  }

  find(kind: SlotKind, element: string): Slot | undefined {
    return this.#live.get(slotKey({ kind, element }));
  }

  live(): Slot[] {
    return [...this.#live.values()];
  }

  parked(): Slot[] {
    return [...this.#parked.values()];
  }

  purged(): Slot[] {
    return [...this.#purged.values()];
  }

  /** Records a new slot under the wished name, made plain and unique. The caller creates the object. */
  async add(tx: Connection, change: number, wish: Omit<Slot, 'number' | 'madeIn'>): Promise<Slot> {
    const { kind, element, shape, table } = wish;
    const slot = { ...wish, name: this.#claimName(wish), number: this.#lastNumber + 1, madeIn: change };
    this.#take(slot);
    await tx.execute(sql`INSERT INTO sys_storage (number, kind, element, shape, table_name, name, made_in, changed_in)
      VALUES (${slot.number}, ${kind}, ${element}, ${shape}, ${table}, ${slot.name}, ${change}, ${change})`);
    return slot;
  }

  async park(tx: Connection, slot: Slot, parking: Parking): Promise<void> {
    const { change, lastId = null, auditCall = null } = parking;
    this.#take({ ...slot, parking });
    await tx.execute(sql`UPDATE sys_storage SET parked_in = ${change}, changed_in = ${change},
      last_id = ${tx.dialect.param('long', lastId)}, audit_call = ${auditCall} WHERE number = ${slot.number}`);
  }

  async unpark(tx: Connection, change: number, slot: Slot): Promise<void> {
    this.#take({ ...slot, parking: undefined });
    await tx.execute(
      sql`UPDATE sys_storage SET parked_in = NULL, changed_in = ${change} WHERE number = ${slot.number}`,
    );
  }

  /** The caller drops the object. Its name and number stay taken. */
  async purge(tx: Connection, change: number, slot: Slot): Promise<void> {
    this.#take(slot, true);
    await tx.execute(sql`UPDATE sys_storage SET parked_in = coalesce(parked_in, ${change}), purged_in = ${change},
      changed_in = ${change} WHERE number = ${slot.number}`);
  }

  #claimName({ kind, table, name: wished }: Pick<Slot, 'kind' | 'table' | 'name'>): string {
    const names = this.#names.get(scopeOf({ kind, table }));
    const base = wished
      .toLowerCase()
      .replaceAll('.', '$')
      .replace(/^(?=sqlite_|pg_)/, '_')
      .slice(0, LONGEST_NAME);
    const isTaken = (name: string): boolean =>
      names?.has(name) || (kind === 'column' && RESERVED_COLUMNS.includes(name));
    let name = base;
    for (let copy = 2; isTaken(name); copy++) name = `${base}_${copy}`;
    return name;
  }

  #take(slot: Slot, isPurged = false): void {
    this.revision++;
    if (this.#live.get(slotKey(slot))?.number === slot.number) this.#live.delete(slotKey(slot));
    this.#parked.delete(slot.number);
    if (isPurged) this.#purged.set(slot.number, slot);
    else if (slot.parking) this.#parked.set(slot.number, slot);
    else this.#live.set(slotKey(slot), slot);
    const scope = scopeOf(slot);
    if (!this.#ownScopes.has(scope)) this.#names.set(scope, new Set(this.#names.get(scope)));
    this.#ownScopes.add(scope);
    this.#names.get(scope)?.add(slot.name);
    this.#lastNumber = Math.max(this.#lastNumber, slot.number);
  }
}

export const foreignKeyIndexName = ({ kind, table, name, number }: Slot): string =>
  `${kind === 'links' ? name : table}$${number}`;
