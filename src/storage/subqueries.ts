import type { Dialect } from './dialect.js';
import { raw, type Sql, sql } from './sql.js';

/** A comment, so that it stays with the subquery in whatever statement that becomes a part of. */
const FALLIBLE = raw('/* fallible */');

/**
 * A subquery that stored values can make fail, as by an overflow. An action may handle that error and go on, which
 * PostgreSQL allows only if the statement has a savepoint.
 */
export const fallibleSubquery = (dialect: Dialect, select: Sql): Sql =>
  dialect.byEngine({ sqlite: sql`(${select})`, postgres: sql`(${FALLIBLE} ${select})` });

export const hasFallibleSubquery = ({ text }: Sql): boolean => text.includes(FALLIBLE.text);

/**
 * `column IN (select)`, in the form that runs the SELECT first and then looks each value up in the column's index.
 * PostgreSQL would otherwise plan a join, which a wrong estimate can make quadratic.
 */
export const isAmongFound = (dialect: Dialect, column: Sql, select: Sql): Sql =>
  dialect.byEngine({ sqlite: sql`${column} IN (${select})`, postgres: sql`${column} = ANY(ARRAY(${select}))` });
