import type { OqlTyped } from '../../mdl/oql/bound.js';
import type { Dialect } from '../../storage/dialect.js';
import { type Sql, sql } from '../../storage/sql.js';

type OqlType = OqlTyped['type'];

const isWhole = (type: OqlType): boolean => type === 'integer' || type === 'long';

/** A value as another type. Text that does not read as one becomes null. */
export function convert({ calculator, param }: Dialect, value: Sql, from: OqlType, to: OqlType): Sql {
  if (from === to || to === 'null' || (isWhole(from) && isWhole(to))) return value;
  if (from === 'null') return param(to, null);
  if (from === 'boolean')
    return calculator.sortable(sql`CASE ${value} WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END`);
  if (to === 'text') return calculator.toText(from === 'decimal' || from === 'instant' ? from : 'whole', value);
  if (to === 'boolean') return sql`CASE lower(${value}) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END`;
  if (to === 'instant') return calculator.readInstant(value);
  const number = from === 'text' ? calculator.readNumber(value) : value;
  return to === 'decimal' ? calculator.toDecimal(number) : calculator.toWhole(number);
}
