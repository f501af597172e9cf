import type { ArithmeticOperator, SqlFunction } from '../common/calculations.js';
import { cached } from '../common/collections.js';
import { joinSql, raw, type Sql, sql } from './sql.js';

export const MILLISECONDS_BEFORE_1970 = 62_135_596_800_000;

/**
 * What a view needs an engine to work out. Arithmetic takes any numbers and gives an _exact_ one, which is good only
 * for further arithmetic, for `round`, and for `toWhole` and `toDecimal`, which make a stored value of it.
 */
export interface Calculator {
  arithmetic(operator: ArithmeticOperator, left: Sql, right: Sql): Sql;
  /** An aggregate: exact, and null over no rows. */
  sum(expression: Sql): Sql;
  /** These two round half away from zero, and fail on what does not fit. */
  toWhole(number: Sql): Sql;
  toDecimal(number: Sql): Sql;
  /** An exact number, or null if the text is none. */
  readNumber(text: Sql): Sql;
  /** From `YYYY-MM-DD`, with or without a time in UTC. Null for text of another form. */
  readInstant(text: Sql): Sql;
  /** As the record tools write it. */
  toText(type: 'whole' | 'decimal' | 'instant', value: Sql): Sql;
  /** Makes text that comes from no column sort by code point, as columns do. */
  sortable(text: Sql): Sql;
  extremeBoolean(which: 'min' | 'max', expression: Sql): Sql;
  /** The value of a query with one column, `c0`. It fails if there are several rows. */
  onlyValue(query: Sql): Sql;
  call(name: SqlFunction, args: readonly Sql[]): Sql;
}

export const NUMERAL_PATTERN = '^ *([+-]?(?:[0-9]{1,40}(?:[.][0-9]{0,40})?|[.][0-9]{1,40})) *$';
export const INSTANT_PATTERN =
  '^([0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]{1,3})?)?)?)Z?$';

const caseChanges = new Map<string, { from: string; to: string }>();

/** The letters that have one other letter in that case. Neither engine knows them in every installation. */
export function caseChange(target: 'lower' | 'upper'): { from: string; to: string } {
  return cached(caseChanges, target, () => {
    const change = (letter: string): string => (target === 'lower' ? letter.toLowerCase() : letter.toUpperCase());
    const letters = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code));
    const changing = letters.filter((one) => change(one) !== one && change(one).length === 1);
    return { from: changing.join(''), to: changing.map(change).join('') };
  });
}

export const callSql = (name: string, args: readonly Sql[]): Sql => sql`${raw(name)}(${joinSql(args)})`;
