import type { Dialect } from './dialect.js';
import { type Sql, sql } from './sql.js';

/**
 * `column IN (select)`, in the form that runs the SELECT first and then looks each value up in the column's index.
 * PostgreSQL would otherwise plan a join, which a wrong estimate can make quadratic.
 */
export const isAmongFound = (dialect: Dialect, column: Sql, select: Sql): Sql =>
  dialect.byEngine({ sqlite: sql`${column} IN (${select})`, postgres: sql`${column} = ANY(ARRAY(${select}))` });
