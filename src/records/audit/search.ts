import { matchesAny, Row } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import { AUDITED_OPERATIONS, type AuditedOperation } from '../../storage/audit-format.js';
import { queryColumn, queryNumber } from '../../storage/database.js';
import { and, joinSql, or, raw, type Sql, sql, TRUE } from '../../storage/sql.js';
import { isAmongFound } from '../../storage/subqueries.js';
import type { Session } from '../session.js';
import { type IdRange, idsIn, isInBatch, isOfCall, newestBatches, newestFirst } from './batches.js';
import { entityNumber, numberingOf } from './numbering.js';
import { seesAll, viewingGrants } from './show.js';
import { tallyBatches } from './tally.js';

export interface AuditFilter {
  readonly types: readonly Entity[];
  /** Null for text that is not an id. */
  readonly recordId?: string | null;
  readonly call?: string;
  /** The ids of the sources with the author and the key that were asked for. */
  readonly sources?: readonly string[];
  readonly op?: AuditedOperation;
  /** In milliseconds. */
  readonly since?: number;
  readonly until?: number;
  /** Entries with lower ids have been pruned. */
  readonly firstId: number;
}

const MOST_RANGES = 10_000;
/** Under a rule with an XPath, the newest entries are tested this many at a time, while one in `RAREST` is visible. */
const [TESTED_AT_ONCE, RAREST] = [500, 200];
/** Far above any id, with room to add to it. */
const NO_END = 2 ** 52;

const single = (id: number): IdRange => ({ first: id, end: id + 1 });

/** Finds and counts the entries that match a filter, and that the caller may see. */
export class AuditSearch {
  readonly #session: Session;
  readonly #filter: AuditFilter;
  /** The types of which the caller sees every record, and those of which a rule's XPath shows some. */
  readonly #open: readonly Entity[];
  readonly #guarded: readonly Entity[];

  constructor(session: Session, filter: AuditFilter) {
    this.#session = session;
    this.#filter = filter;
    this.#open = filter.types.filter((type) => seesAll(session, type));
    this.#guarded = filter.types.filter((type) => !seesAll(session, type) && viewingGrants(session, type).length > 0);
  }

  /** The ids of a page, newest first. All are below `end`. */
  async ids(end: number | undefined, offset: number, limit: number): Promise<number[]> {
    let bounds = await this.#bounds(end);
    const ids: number[] = [];
    for (let toSkip = offset; ids.length < limit; ) {
      const most = Math.min(toSkip + limit - ids.length, MOST_RANGES);
      const ranges = await this.#newest(bounds, most);
      for (const { first, end } of ranges) {
        const skipped = Math.min(toSkip, end - first);
        ids.push(...idsIn([{ first, end: end - skipped }], limit - ids.length));
        toSkip -= skipped;
        bounds = { ...bounds, end: first };
      }
      if (ranges.length < most) break;
    }
    return ids;
  }

  async count(): Promise<number> {
    if (this.#filter.recordId !== undefined) return this.#countEntries(this.#isOfRecord());
    const [open, guarded] = [await this.#countBatched(this.#open), await this.#countBatched(this.#guarded)];
    if (guarded === 0) return open;
    if (guarded > MOST_RANGES) return open + (await this.#countEntries(this.#isOfVisibleRecord()));
    const ids = idsIn(await this.#batches(this.#guarded, await this.#bounds(), guarded), guarded);
    return open + (await this.#visibleAmong(ids)).length;
  }

  async #newest(bounds: IdRange, most: number): Promise<IdRange[]> {
    if (this.#filter.recordId !== undefined) return this.#newestEntries(this.#isOfRecord(), bounds, most);
    if (this.#guarded.length === 0) return this.#batches(this.#open, bounds, most);
    // A caller who sees many of the entries soon has a page of the newest. For one who sees few, it is quicker to
    // start from the visible records.
    const found: IdRange[] = [];
    let rest = bounds;
    for (let tested = 0; found.length >= tested / RAREST; tested += TESTED_AT_ONCE) {
      const ids = idsIn(await this.#batches([...this.#open, ...this.#guarded], rest, TESTED_AT_ONCE), TESTED_AT_ONCE);
      found.push(...(await this.#visibleAmong(ids)).map(single));
      if (found.length >= most || ids.length < TESTED_AT_ONCE) return found.slice(0, most);
      rest = { ...rest, end: Math.min(...ids) };
    }
    const open = await this.#batches(this.#open, rest, most);
    const guarded = await this.#newestEntries(this.#isOfVisibleRecord(), rest, most);
    return [...found, ...newestFirst([...open, ...guarded])].slice(0, most);
  }

  /** The clock of a call is read at its start, so time and ids do not rise together. A span of time only bounds the ids. */
  async #bounds(end = NO_END): Promise<IdRange> {
    const { firstId, recordId, call } = this.#filter;
    const isInTime = this.#isInTime('b.made_at');
    if (isInTime === TRUE || recordId !== undefined || call !== undefined) return { first: firstId, end };
    const inTime = await tallyBatches(this.#session, this.#isInTime('b.made_at + 0'), isInTime);
    return { first: Math.max(firstId, Math.min(inTime.first, NO_END)), end: Math.min(end, inTime.end) };
  }

  #batches(types: readonly Entity[], bounds: IdRange, most: number): Promise<IdRange[]> {
    const { tx, schema } = this.#session;
    const { call, sources, op } = this.#filter;
    const number = (value: number | string): Sql => tx.dialect.param('long', value);
    const matches = this.#matches(types, { butSources: call === undefined });
    const ops = (op ? [op] : AUDITED_OPERATIONS).map((one) => raw(AUDITED_OPERATIONS.indexOf(one)));
    const isInTime = this.#isInTime('b.made_at + 0');
    const parts =
      call !== undefined
        ? [and([isOfCall(tx, call), matches])]
        : (sources?.map((source) => and([sql`b.source = ${number(source)}`, matches])) ??
          types.flatMap(({ id }) =>
            ops.map((one) => and([sql`b.entity = ${number(entityNumber(schema, id))} AND b.op = ${one}`, isInTime])),
          ));
    return newestBatches(tx, types.length > 0 ? parts : [], bounds, most);
  }

  async #countBatched(types: readonly Entity[]): Promise<number> {
    if (types.length === 0) return 0;
    const { tx } = this.#session;
    const { call, sources, op, firstId } = this.#filter;
    const isOp = op ? raw(`b.op = ${AUDITED_OPERATIONS.indexOf(op)}`) : TRUE;
    const ofCall = call === undefined ? TRUE : isOfCall(tx, call);
    const lookups = [
      ofCall,
      sources ? tx.dialect.isIn(raw('b.source'), 'long', sources) : TRUE,
      this.#isInTime('b.made_at'),
    ];
    const lookup = lookups.find((one) => one !== TRUE) ?? and([this.#isOfTypes('b.entity', types), isOp]);
    const isKept = sql`b.id + 0 >= ${tx.dialect.param('long', firstId)}`;
    return (await tallyBatches(this.#session, and([ofCall, this.#matches(types), isKept]), lookup)).entries;
  }

  /** For `condition`, an index on records finds the entries. */
  async #newestEntries(condition: Sql, bounds: IdRange, most: number): Promise<IdRange[]> {
    const ids = await queryColumn(
      this.#session.tx,
      sql`SELECT a.id FROM ${this.#entries(condition, bounds)} ORDER BY a.id + 0 DESC LIMIT ${most}`,
    );
    return ids.map((id) => single(Number(id)));
  }

  #countEntries(condition: Sql): Promise<number> {
    const bounds = { first: this.#filter.firstId, end: NO_END };
    return queryNumber(this.#session.tx, sql`SELECT count(*) FROM ${this.#entries(condition, bounds)}`);
  }

  #entries(condition: Sql, { first, end }: IdRange): Sql {
    const { tx } = this.#session;
    const { call } = this.#filter;
    const isWithin = sql`a.id + 0 >= ${tx.dialect.param('long', first)} AND a.id + 0 < ${tx.dialect.param('long', end)}`;
    const matches = and([this.#matches(undefined), call === undefined ? TRUE : isOfCall(tx, call)]);
    return sql`sys_audit a WHERE ${and([condition, isWithin, isInBatch(matches)])}`;
  }

  async #visibleAmong(ids: readonly number[]): Promise<number[]> {
    const { tx } = this.#session;
    const isVisible = and([tx.dialect.isIn(raw('a.id'), 'long', ids), this.#isVisible()]);
    return (await queryColumn(tx, sql`SELECT a.id FROM sys_audit a WHERE ${isVisible} ORDER BY a.id + 0 DESC`)).map(
      Number,
    );
  }

  #isOfRecord(): Sql {
    return and([
      sql`a.record_id = ${this.#session.tx.dialect.param('long', this.#filter.recordId ?? null)}`,
      this.#isVisible(),
    ]);
  }

  /** Tests the record of one entry. The OFFSET keeps PostgreSQL from reading all records into a hash table instead. */
  #isVisible(): Sql {
    const guarded = this.#guarded.map((type) => {
      const visible = this.#visibleIds(type, (row) => sql`${row.id} = a.record_id`);
      return and([this.#isOfTypes('a.entity + 0', [type]), sql`EXISTS (${visible} LIMIT 1 OFFSET 0)`]);
    });
    return or([this.#isOfTypes('a.entity + 0', this.#open), ...guarded]);
  }

  /** Starts from all visible records of the guarded types. */
  #isOfVisibleRecord(): Sql {
    const isOwn = (row: Row): Sql => sql`${row.type} = ${raw(this.#session.schema.typeNumber(row.entity))}`;
    const ofTypes = this.#guarded.map((type) => this.#visibleIds(type, isOwn));
    const isVisible = isAmongFound(this.#session.tx.dialect, raw('a.record_id'), joinSql(ofTypes, ' UNION ALL '));
    return and([isVisible, this.#isOfTypes('a.entity + 0', this.#guarded)]);
  }

  #visibleIds(type: Entity, condition: (row: Row) => Sql): Sql {
    const row = new Row(this.#session, type);
    return row.select(
      row.id,
      and([condition(row), matchesAny(this.#session, row, viewingGrants(this.#session, type))]),
    );
  }

  /** What the filter asks of the batch `b`, apart from its call, in a form that uses no index. */
  #matches(types: readonly Entity[] | undefined, { butSources = false } = {}): Sql {
    const { tx, schema } = this.#session;
    const { sources, op } = this.#filter;
    return and([
      !types || types.length === numberingOf(schema).entityIds.size ? TRUE : this.#isOfTypes('b.entity + 0', types),
      op ? raw(`b.op + 0 = ${AUDITED_OPERATIONS.indexOf(op)}`) : TRUE,
      sources && !butSources ? tx.dialect.isIn(raw('b.source + 0'), 'long', sources) : TRUE,
      this.#isInTime('b.made_at + 0'),
    ]);
  }

  #isOfTypes(column: string, types: readonly Entity[]): Sql {
    const { tx, schema } = this.#session;
    return tx.dialect.isIn(
      raw(column),
      'long',
      types.map(({ id }) => entityNumber(schema, id)),
    );
  }

  #isInTime(column: string): Sql {
    const bound = (operator: string, time: number | undefined): Sql =>
      time === undefined ? TRUE : sql`${raw(column)} ${raw(operator)} ${this.#session.tx.dialect.param('long', time)}`;
    return and([bound('>=', this.#filter.since), bound('<', this.#filter.until)]);
  }
}
