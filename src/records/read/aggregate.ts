import { UTC } from '../../common/calendar.js';
import { cached } from '../../common/collections.js';
import { assertDefined, invalidArgument } from '../../common/errors.js';
import { didYouMean } from '../../common/near-name.js';
import { isNumeric, type ScalarType, type Value } from '../../common/scalar.js';
import { quote, sameName } from '../../common/text.js';
import { isVisible, type Narrowing, narrowingFor, needsSortKey, Row } from '../../core/index.js';
import type { Member } from '../../mdl/model/domain.js';
import type { Entity } from '../../mdl/model/elements.js';
import { toJsonValue } from '../../mdl/model/wall-clock.js';
import { queryNumber } from '../../storage/database.js';
import type { DateBucket } from '../../storage/date-calculator.js';
import { and, joinSql, or, raw, type Sql, sql } from '../../storage/sql.js';
import { orderSql, rangesAfter } from '../paging/keyset.js';
import { type FirstPage, type Page, type PagedList, type PageRequest, readPage } from '../paging/page.js';
import type { Session } from '../session.js';
import { filterSql } from './filter.js';
import { type Ordering, requireRead } from './read.js';
import { scalarField } from './scalar-field.js';
import { clipped } from './select.js';

export const AGGREGATE_FUNCTIONS = ['count', 'sum', 'avg', 'min', 'max', 'count_distinct'] as const;

interface Aggregation {
  readonly function: (typeof AGGREGATE_FUNCTIONS)[number];
  readonly field?: string;
  readonly alias?: string;
}

interface Grouping {
  readonly field: string;
  readonly dateGranularity?: DateBucket;
  readonly alias?: string;
}

export interface AggregateQuery extends PageRequest {
  readonly aggregations: readonly Aggregation[];
  readonly groupBy?: readonly (string | Grouping)[];
  readonly where?: unknown;
  /** By the names in the result's rows. */
  readonly orderBy?: readonly Ordering[];
}

/** A column of the result. `input` is selected from each record, and `output` is made of that over a group. */
interface ResultColumn {
  readonly name: string;
  readonly input: Sql;
  readonly output: (input: Sql) => Sql;
  readonly type: ScalarType;
  /** Set where the result is one of the member's values. */
  readonly member?: Member;
  /** Sums are worked out as decimals, but one of Integers is returned as a number, like its parts. */
  readonly asNumber?: boolean;
  readonly isTotal?: boolean;
}

function groupColumn(session: Session, row: Row, { field, dateGranularity, alias }: Grouping): ResultColumn {
  const { name, sql: input, type, member } = scalarField(session, row, field);
  const column = { name: alias ?? name, input, output: (value: Sql) => value, type, member };
  if (!dateGranularity) return column;
  if (type !== 'instant') throw invalidArgument(`${name} is no date, so it has no dateGranularity.`);
  const calendar = member?.wallClock ? session.calendar.utc : session.calendar;
  return { ...column, input: session.tx.dialect.dates.bucket(input, dateGranularity, calendar), type: 'text' };
}

function aggregateColumn(session: Session, row: Row, { function: kind, field, alias }: Aggregation): ResultColumn {
  const counted = field === undefined || field === '*';
  if (counted && kind !== 'count') throw invalidArgument(`${kind} needs a field.`);
  const source = scalarField(session, row, counted ? 'id' : field);
  const column = { name: alias ?? (counted ? kind : `${kind}_${source.name}`), input: source.sql };
  switch (kind) {
    case 'count':
      return { ...column, type: 'integer', output: (value) => sql`count(${value})` };
    case 'count_distinct':
      return { ...column, type: 'integer', output: (value) => sql`count(DISTINCT ${value})` };
    case 'min':
    case 'max':
      if (source.type === 'boolean') throw invalidArgument(`${source.name} is true or false, so it has no ${kind}.`);
      return {
        ...column,
        type: source.type,
        member: source.member,
        output: (value) =>
          source.sortKey ? session.tx.dialect.textOrder.extreme(kind, value) : sql`${raw(kind)}(${value})`,
      };
    case 'sum':
    case 'avg': {
      if (!isNumeric(source.type) || source.member?.kind !== 'attribute')
        throw invalidArgument(`${source.name} is no number, so it has no ${kind}.`);
      const { sum, average } = session.tx.dialect;
      return {
        ...column,
        type: 'decimal',
        output: kind === 'sum' ? sum : average,
        isTotal: true,
        asNumber: kind === 'sum' && source.type === 'integer',
      };
    }
  }
}

function positionOf(columns: readonly ResultColumn[], name: string): number {
  const index = columns.findIndex((column) => sameName(column.name, name));
  if (index >= 0) return index;
  const names = columns.map((column) => column.name);
  throw invalidArgument(
    `orderBy takes a name of the result (${names.join(', ')}), not ${quote(name)}.${didYouMean(name, names)}`,
  );
}

/** A list to select that holds each expression once, so that nothing is worked out or fetched twice. */
class Selected {
  readonly #prefix: string;
  readonly #places = new Map<string, number>();
  readonly #named: Sql[] = [];

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  get list(): Sql {
    return joinSql(this.#named);
  }

  placeOf(expression: Sql): number {
    const add = (): number => this.#named.push(sql`${expression} AS ${raw(this.#prefix + this.#named.length)}`) - 1;
    return cached(this.#places, [expression.text, ...expression.params].join('\0'), add);
  }

  nameOf(expression: Sql): Sql {
    return raw(this.#prefix + this.placeOf(expression));
  }
}

type Group = Record<string, Value>;

/** A date that is not localized is shown shorter than it is stored. */
const storedValue = (type: ScalarType, shown: Value): Value =>
  type === 'instant' && typeof shown === 'string' ? (UTC.parseToText(shown) ?? null) : shown;

function groupList(
  session: Session,
  entity: Entity,
  query: AggregateQuery,
  narrowing: Narrowing,
  first: FirstPage | undefined,
): PagedList<Group> {
  const { tx } = session;
  const { groupBy = [], orderBy = [], where } = query;
  const row = new Row(session, entity);
  const groups = groupBy.map((one) => groupColumn(session, row, typeof one === 'string' ? { field: one } : one));
  const columns = [...groups, ...query.aggregations.map((one) => aggregateColumn(session, row, one))];
  const repeated = columns.find(({ name }, index) => columns.findIndex((other) => sameName(other.name, name)) < index);
  if (repeated)
    throw invalidArgument(`Two columns of the result are named ${quote(repeated.name)}. Give one another alias.`);

  // The inner SELECT names each input, because PostgreSQL cannot group by an expression that holds parameters.
  const [inputs, outputs, shown] = [new Selected('c'), new Selected('g'), new Selected('s')];
  const resultOf = ({ input, output }: ResultColumn): Sql => outputs.nameOf(output(inputs.nameOf(input)));
  const places = columns.map((column) =>
    shown.placeOf(column.member ? clipped(column.member, resultOf(column)) : resultOf(column)),
  );
  const now = first?.time ?? session.now;
  const matches = and([narrowing(row), isVisible(session, row), filterSql(session, row, where, now)]);
  const by = groups.map(({ input }) => inputs.nameOf(input));
  const grouping = by.length > 0 ? sql` GROUP BY ${joinSql(by)}` : raw('');
  const grouped = (values: Sql): Sql =>
    sql`(SELECT ${values} FROM (${row.select(inputs.list, matches)}) records${grouping}) grouped`;
  const keys = [...orderBy, ...groups.map(({ name }): Ordering => ({ field: name }))].map(({ field, order }) => {
    const column = assertDefined(columns[positionOf(columns, field)], field);
    const { name, type, isTotal, member } = column;
    const sortKey =
      type === 'text' && member && needsSortKey(session.schema, member) ? tx.dialect.textOrder.key : undefined;
    return { name, type, isTotal, sortKey, sql: resultOf(column), descending: order === 'desc' };
  });
  const ordering = keys.length > 0 ? sql`ORDER BY ${orderSql(keys)}` : raw('');

  return {
    query: ['groups', entity.id, where ?? {}, groupBy, query.aggregations, keys],
    isDescending: keys.map(({ descending }) => descending),
    moves: orderBy.some(({ field }) => positionOf(columns, field) >= groups.length) ? 'unknown' : undefined,
    keysOf: (group) => keys.map(({ name, type }) => storedValue(type, group[name] ?? null)),
    async read(after, offset, limit) {
      const follows = or(rangesAfter(tx.dialect, keys, after));
      const rows = await tx.query(
        sql`SELECT ${shown.list} FROM ${grouped(outputs.list)} WHERE ${follows} ${ordering} LIMIT ${limit} OFFSET ${offset}`,
      );
      return rows.map((cells) =>
        Object.fromEntries(
          columns.map(({ name, type, asNumber, member }, index) => {
            const value = tx.dialect.decode(type, cells[places[index] ?? 0]);
            if (member && type === 'instant') return [name, toJsonValue(member, value)];
            return [name, asNumber && Number.isSafeInteger(Number(value)) ? Number(value) : value];
          }),
        ),
      );
    },
    count: () => queryNumber(tx, sql`SELECT count(*) FROM ${grouped(raw('count(*)'))}`),
  };
}

export async function aggregateRecords(session: Session, entity: Entity, query: AggregateQuery): Promise<Page<Group>> {
  requireRead(session, entity);
  const narrowing = await narrowingFor(session, entity);
  return readPage(session, query, (first) => groupList(session, entity, query, narrowing, first));
}
