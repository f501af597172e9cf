import type { Value } from '../../common/scalar.js';
import { queryNumber } from '../../storage/database.js';
import { and, or, type Sql, sql } from '../../storage/sql.js';
import type { Session } from '../session.js';
import { orderSql, rangesAfter, type SortKey } from './keyset.js';
import type { PagedList } from './page.js';

interface TableQuery<Item> {
  readonly name: string;
  /** The table with the alias that the other parts use. */
  readonly from: Sql;
  readonly id: Sql;
  readonly where: Sql;
  readonly order: readonly SortKey[];
  keysOf(item: Item): readonly Value[];
  /** Reads the items that meet a condition, in that order. */
  load(where: Sql): Promise<Item[]>;
}

/** A list that has an item for each row of a table, and loads only those of the page. */
export function tableList<Item>({ tx }: Session, query: TableQuery<Item>): PagedList<Item> {
  const { name, from, id, where, order, keysOf, load } = query;
  return {
    query: name,
    isDescending: order.map(({ descending }) => descending),
    keysOf,
    read: (after, offset, limit) =>
      load(sql`${id} IN (SELECT ${id} FROM ${from} WHERE ${and([where, or(rangesAfter(tx.dialect, order, after))])}
        ORDER BY ${orderSql(order)} LIMIT ${limit} OFFSET ${offset})`),
    count: () => queryNumber(tx, sql`SELECT count(*) FROM ${from} WHERE ${where}`),
  };
}
