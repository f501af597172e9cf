import { LIMITS } from '../../common/limits.js';
import type { Value } from '../../common/scalar.js';
import type { Typed } from '../../core/index.js';
import type { Dialect } from '../../storage/dialect.js';
import { and, joinSql, or, raw, type Sql, sql, TRUE } from '../../storage/sql.js';

export interface SortKey extends Typed {
  readonly descending: boolean;
  /** Whether the key is the id, which is never empty. */
  readonly isId?: boolean;
  /** Whether the key is a sum or an average, which SQLite writes with more digits than a stored decimal. */
  readonly isTotal?: boolean;
}

const HIGHEST_CHARACTER = '\u{10FFFF}';

/** Empty values come first when ascending, on both engines. */
export const sortKey = (expression: Sql, order: 'asc' | 'desc'): Sql =>
  sql`${expression} ${raw(order === 'desc' ? 'DESC NULLS LAST' : 'NULLS FIRST')}`;

/** An id sorts without a word about empty values, which would keep PostgreSQL from using the primary key. */
export const orderSql = (keys: readonly SortKey[]): Sql =>
  joinSql(
    keys.map(({ sql: value, descending, isId }) =>
      isId ? sql`${value} ${raw(descending ? 'DESC' : 'ASC')}` : sortKey(value, descending ? 'desc' : 'asc'),
    ),
  );

/** Conditions that together select what sorts after the values. Each is one range of an index on the first key. */
export function rangesAfter(dialect: Dialect, keys: readonly SortKey[], values: readonly Value[]): Sql[] {
  const [[key, ...laterKeys], [value, ...laterValues]] = [keys, values];
  if (!key || value === undefined) return [TRUE];
  const [isEmpty, param] = [sql`${key.sql} IS NULL`, dialect.param(key.type, value)];
  const bound = key.isTotal ? sql`(SELECT ${dialect.sum(param)})` : param;
  const ties = value === null ? isEmpty : sql`${key.sql} = ${bound}`;
  const tied = laterKeys.length > 0 ? [and([ties, or(rangesAfter(dialect, laterKeys, laterValues))])] : [];
  if (!key.descending) return [...tied, value === null ? sql`${key.sql} IS NOT NULL` : sql`${key.sql} > ${bound}`];
  if (value === null) return tied;
  return [...tied, sql`${key.sql} < ${bound}`, ...(key.isId ? [] : [isEmpty])];
}

/** Selects a sort key, with a long text cut to what `positionBetween` needs. */
export const selectKey = ({ sql: value, type }: Typed): Sql =>
  type === 'text' ? sql`substr(${value}, 1, ${raw(LIMITS.cursorText + 1)})` : value;

/** What a cursor holds of a value, and the character that follows if that is not all. */
function cut(value: Value): { kept: Value; following?: string } {
  if (typeof value !== 'string' || value.length <= LIMITS.cursorText) return { kept: value };
  const characters = [...value.slice(0, 2 * (LIMITS.cursorText + 1))];
  return { kept: characters.slice(0, LIMITS.cursorText).join(''), following: characters[LIMITS.cursorText] };
}

/**
 * Sort keys that `last` does not come after, and `next` does. A long text gives way to one that sorts after all texts
 * that start alike, so there are no such keys if `next` has one of those.
 */
export function positionBetween(
  last: readonly Value[],
  next: readonly Value[],
  isDescending: readonly boolean[],
): Value[] | undefined {
  const cuts = last.map(cut);
  const deciding = cuts.slice(0, cuts.findIndex(({ following }) => following !== undefined) + 1);
  const startAlike = deciding.length > 0 && deciding.every(({ kept }, at) => kept === cut(next[at] ?? null).kept);
  if (startAlike || deciding.at(-1)?.following === HIGHEST_CHARACTER) return undefined;
  return cuts.map(({ kept, following }, at) => (following && !isDescending[at] ? kept + HIGHEST_CHARACTER : kept));
}
