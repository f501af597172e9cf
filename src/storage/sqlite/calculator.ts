import type { SqlFunction } from '../../common/calculations.js';
import { type Calculator, callSql } from '../calculator.js';
import { joinSql, raw, sql } from '../sql.js';

/** The functions that SQLite has itself, with the meaning that we need. `view-functions.ts` registers the others. */
const NATIVE: Partial<Record<SqlFunction, string>> = {
  length: 'length',
  locate: 'instr',
  trim: 'trim',
  ltrim: 'ltrim',
  rtrim: 'rtrim',
};

/** Reads a part from its position in the stored text of an instant, which is far quicker than a call for each row. */
const PLACES: Partial<Record<SqlFunction, string>> = {
  year: '1, 4',
  month: '6, 2',
  day: '9, 2',
  hour: '12, 2',
  minute: '15, 2',
  second: '18, 2',
};

export const sqliteCalculator: Calculator = {
  arithmetic: (operator, left, right) => sql`mw_arithmetic(${raw(`'${operator}'`)}, ${left}, ${right})`,
  sum: (expression) => sql`mw_exact_sum(${expression})`,
  toWhole: (number) => sql`mw_to_whole(${number})`,
  toDecimal: (number) => sql`mw_to_decimal(${number})`,
  readNumber: (text) => sql`mw_read_number(${text})`,
  readInstant: (text) => sql`mw_read_instant(${text})`,
  toText: (type, value) => (type === 'decimal' ? sql`mw_decimal_text(${value})` : sql`CAST(${value} AS TEXT)`),
  sortable: (text) => text,
  extremeBoolean: (which, expression) => callSql(which, [expression]),
  onlyValue: (query) => sql`(SELECT mw_only(c0) FROM (${query}))`,
  call(name, args) {
    const place = args.length === 1 && PLACES[name];
    if (place) return sql`CAST(substr(${joinSql(args)}, ${raw(place)}) AS INTEGER)`;
    return name === 'concat' ? sql`(${joinSql(args, ' || ')})` : callSql(NATIVE[name] ?? `mw_${name}`, args);
  },
};
