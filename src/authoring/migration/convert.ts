import type { Calendar } from '../../common/calendar.js';
import { InvalidValue, isNumeric, type ScalarType } from '../../common/scalar.js';
import { plural } from '../../common/text.js';
import type { Schema } from '../../core/index.js';
import {
  asTyped,
  convertsTo,
  convertValue,
  type Definition,
  dateConversion,
  isSame,
  isUtcDay,
  mayBeLarge,
} from '../../core/index.js';
import { type AttributeMember, hasType } from '../../mdl/model/domain.js';
import { toJsonValue } from '../../mdl/model/wall-clock.js';
import { printType } from '../../mdl/print/print-element.js';
import { rowsPerPart } from '../../storage/sizes.js';
import { joinSql, raw, type Sql, sql } from '../../storage/sql.js';
import { describeRecords, type Migration, SAMPLE_IDS } from './migration.js';
import { labelOf } from './wanted-slots.js';

const PAGE = 2000;

/** Text that can be read as another type, but would lose part of its content. */
const DROPPED_PARTS = [
  { applies: isNumeric, pattern: /^\s*(\+|-?0\d)/, part: 'the leading zeros or plus sign' },
  {
    applies: (type: ScalarType) => type === 'instant',
    pattern: /[.,]\d{3}0*[1-9]/,
    part: 'the digits past the millisecond',
  },
];

/** An attribute, with the model and the column in which it has its values. */
interface Column extends Definition {
  readonly name: Sql;
  readonly calendar: Calendar;
}

export const columnIn = (schema: Schema, member: AttributeMember): Column => ({
  domain: schema.domain,
  member,
  name: schema.column(member),
  calendar: schema.calendar,
});

/** Tells the columns how their dates were converted into them, or are to be. */
async function withDateConversions(migration: Migration, source: Column, target: Column): Promise<[Column, Column]> {
  const { tx, previous, change } = migration;
  const converting = async (column: Column, when: number): Promise<Column> => ({
    ...column,
    ...(await dateConversion({ tx, schema: previous }, column.member, when)),
  });
  const sourceSlot = migration.returned('column', target.member.id) && previous.layout.find('column', source.member.id);
  return [
    sourceSlot ? await converting(source, sourceSlot.madeIn) : source,
    target.member.wallClock ? await converting(target, change) : target,
  ];
}

/** The part of a value that the conversion can drop, and a pattern for the values that have it. */
function droppedPart(source: Column, { member }: Column): { pattern: RegExp; part: string } | undefined {
  if (member.wallClock === 'date') return { pattern: /\d[T ][0:.]*[1-9]/i, part: 'the time of day' };
  return DROPPED_PARTS.find(({ applies }) => hasType(source.member, 'String') && applies(member.storedAs));
}

/** Names the zone where it decides the result. */
function zoneNote(source: Column, target: Column): string {
  const holdsMoments = ({ member }: Column): boolean => member.storedAs === 'instant' && !member.wallClock;
  const isZoned = holdsMoments(target) || (holdsMoments(source) && target.member.wallClock);
  return isZoned && target.calendar.timeZone !== 'UTC' ? `, by the clocks of ${target.calendar.timeZone}` : '';
}

const convertsOnlyEmpty = ({ member }: Column): boolean => hasType(member, 'HashedString') || hasType(member, 'Binary');

/**
 * Reads every value of `source` as the type of `target`, and writes those that differ. If both are one column, this
 * only checks the values. A restored target keeps each original whose converted value has not been changed since.
 */
export async function convertColumn(migration: Migration, from: Column, to: Column): Promise<void> {
  const [source, target] = await withDateConversions(migration, from, to);
  const { tx, next, report } = migration;
  const { decode, param } = tx.dialect;
  const { member } = target;
  const [label, type] = [labelOf({ entity: member.declaredIn, member }), printType(member.definition.type)];
  const table = next.table(member.declaredIn);
  const reason = `${label} has values that do not fit ${type}`;
  const holders = sql`SELECT id FROM ${table} WHERE ${source.name} IS NOT NULL`;
  if (convertsOnlyEmpty(source) && (await migration.refuseIfAny(reason, holders))) return;
  const isInPlace = source.name.text === target.name.text;
  const drops = droppedPart(source, target);
  const lastParked = BigInt(migration.returned('column', member.id)?.parking?.lastId ?? 0);
  const sized = [source, target].filter((column) => mayBeLarge(column.member)).map(({ name }) => name);
  const unfit: string[] = [];
  let [converted, restored, cut, utcDays] = [0, 0, 0, 0];
  for (let after: string | undefined = '0'; after !== undefined; ) {
    const rest: Sql = sql`FROM ${table} WHERE id > ${param('long', after)} ORDER BY id`;
    const size = await rowsPerPart(tx, PAGE, sized, (columns) => sql`SELECT ${columns} ${rest}`);
    const rows = await tx.query(sql`SELECT id, ${source.name}, ${target.name} ${rest} LIMIT ${raw(size)}`);
    const writes: Sql[] = [];
    for (const [id, sourceCell, targetCell] of rows) {
      const [current, original] = [decode(source.member.storedAs, sourceCell), decode(member.storedAs, targetCell)];
      const hasOriginal = !isInPlace && (original !== null || BigInt(String(id)) <= lastParked);
      const [given, former] = [toJsonValue(source.member, current), toJsonValue(member, original)];
      if (hasOriginal && convertsTo(former, source, current) && convertsTo(former, target, original)) {
        if (original !== null || current !== null) restored++;
        continue;
      }
      const value = convertValue(given, target);
      if (drops?.pattern.test(String(asTyped(given, target)))) cut++;
      if (isUtcDay(given, target)) utcDays++;
      if (value instanceof InvalidValue || (value !== null && convertsOnlyEmpty(target))) unfit.push(String(id));
      else if (!isSame(value, original))
        writes.push(sql`(${param('long', String(id))}, ${param(member.storedAs, value)})`);
    }
    converted += writes.length;
    if (unfit.length === 0 && writes.length > 0) {
      await tx.execute(sql`UPDATE ${table} SET ${target.name} = written.column2
        FROM (VALUES ${joinSql(writes)}) written WHERE ${table}.id = written.column1`);
    }
    after = rows.length === size ? String(rows.at(-1)?.[0]) : undefined;
  }
  if (unfit.length > 0) migration.refuse(reason, describeRecords(unfit.length, unfit.slice(0, SAMPLE_IDS)));
  if (drops && cut > 0) report.losses.push({ text: `${drops.part} of ${plural(cut, 'value')} of ${label}` });
  if (restored > 0) report.values.push(`Brings back ${plural(restored, 'original value')} of ${label}`);
  if (converted > 0)
    report.values.push(`Converts ${plural(converted, 'value')} of ${label} to ${type}${zoneNote(source, target)}`);
  if (utcDays > 0 && target.calendar.timeZone !== 'UTC') {
    const values = `${plural(utcDays, 'value')} of ${label}`;
    report.values.push(
      `Keeps the day of ${values} at midnight UTC, which is how dates were stored before the zone was set`,
    );
  }
}
