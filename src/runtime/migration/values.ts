import { isNumeric, type ScalarType, Unfit, type Value } from '../../common/scalar.js';
import { plural } from '../../common/text.js';
import { type AttributeMember, type Domain, hasType } from '../../mdl/model/domain.js';
import { readDefault, readValue } from '../../mdl/model/values.js';
import { printType } from '../../mdl/print/print-element.js';
import { queryColumn, runAll } from '../../storage/database.js';
import { type Sql, sql } from '../../storage/sql.js';
import { textLength } from '../schema/schema.js';
import { type Migration, SAMPLE_IDS } from './migration.js';
import { holders } from './park.js';
import { labelOf, type Slots, type WantedSlot } from './wanted-slots.js';

const PAGE = 2000;

/** Text that reads as another type, but does not survive it. */
const DROPPED_PARTS = [
  { applies: isNumeric, pattern: /^\s*(\+|-?0\d)/, part: 'the leading zeros or plus sign' },
  {
    applies: (type: ScalarType) => type === 'instant',
    pattern: /[.,]\d{3}0*[1-9]/,
    part: 'the digits past the millisecond',
  },
];

const label = (member: AttributeMember): string => labelOf({ entity: member.declaredIn, member });
const optionsOf = (domain: Domain, member: AttributeMember): string[] =>
  domain.enumerationValues(member.definition)?.map(({ name }) => name.text) ?? [];

/** Within one shape: can the new type refuse a value that the old one took? */
function narrows({ previous, next }: Migration, old: AttributeMember, member: AttributeMember): boolean {
  const options = new Set(optionsOf(next.domain, member));
  return (
    textLength(member) < textLength(old) ||
    (hasType(old, 'Long') && hasType(member, 'Integer')) ||
    optionsOf(previous.domain, old).some((option) => !options.has(option))
  );
}

/** Reads every stored value as the new type. Where the column is new, the old one keeps the originals. */
async function convert(
  migration: Migration,
  old: AttributeMember,
  member: AttributeMember,
  moved: boolean,
): Promise<void> {
  const { tx, previous, next } = migration;
  const { decode, param } = tx.dialect;
  const { type } = member.definition;
  const reason = `${label(member)} has values that do not fit ${printType(type)}`;
  if ([old, member].some((one) => hasType(one, 'HashedString') || hasType(one, 'Binary'))) {
    await migration.refuseIfAny(reason, holders(previous.slot('column', old)));
    return;
  }
  const [table, source, target] = [next.table(member.declaredIn), previous.column(old), next.column(member)];
  const unfit: string[] = [];
  const drops = hasType(old, 'String') ? DROPPED_PARTS.find(({ applies }) => applies(member.storedAs)) : undefined;
  let cut = 0;
  for (let after: string | undefined = '0'; after !== undefined; ) {
    const rows = await tx.query(sql`SELECT id, ${source} FROM ${table}
      WHERE id > ${param('long', after)} AND ${source} IS NOT NULL ORDER BY id LIMIT ${PAGE}`);
    for (const [id, cell] of rows) {
      const stored = decode(old.storedAs, cell);
      const value = readValue(next.domain, type, String(stored));
      if (drops?.pattern.test(String(stored))) cut++;
      if (value instanceof Unfit) unfit.push(String(id));
      else if (unfit.length === 0 && (moved || String(value) !== String(stored))) {
        await tx.query(
          sql`UPDATE ${table} SET ${target} = ${param(member.storedAs, value)} WHERE id = ${param('long', String(id))}`,
        );
      }
    }
    after = rows.length === PAGE ? String(rows.at(-1)?.[0]) : undefined;
  }
  if (unfit.length > 0) migration.refuse(reason, unfit.length, unfit.slice(0, SAMPLE_IDS));
  if (drops && cut > 0) migration.losses.push(`${drops.part} of ${plural(cut, 'value')} of ${label(member)}`);
}

function defaultOf(domain: Domain, member: AttributeMember): Value {
  const value = readDefault(domain, member.definition, new Date());
  return value instanceof Unfit ? null : value;
}

/** Numbers the records that are already there, and starts the sequence after them. */
async function startNumbering(migration: Migration, wanted: WantedSlot, member: AttributeMember): Promise<void> {
  const { tx, next, change } = migration;
  const [table, column] = [next.table(member.declaredIn), next.column(member)];
  const first = BigInt(defaultOf(next.domain, member) ?? 1);
  const upcoming = async (): Promise<string> => {
    const [highest] = await queryColumn(tx, sql`SELECT max(${column}) FROM ${table} HAVING count(${column}) > 0`);
    return String(highest !== undefined && BigInt(highest) >= first ? BigInt(highest) + 1n : first);
  };
  const start = tx.dialect.param('long', await upcoming());
  await tx.query(sql`UPDATE ${table} SET ${column} = numbered.place
    FROM (SELECT id, row_number() OVER (ORDER BY id) - 1 + ${start} AS place FROM ${table} WHERE ${column} IS NULL) numbered
    WHERE ${table}.id = numbered.id`);
  const { kind, element, shape, name } = wanted;
  const slot = await next.layout.add(tx, change, { kind, element, shape, name, table: '' });
  await runAll(tx, tx.dialect.createSequence(slot.name, await upcoming()));
}

async function migrateAttribute(
  migration: Migration,
  old: AttributeMember | undefined,
  member: AttributeMember,
): Promise<void> {
  const { tx, previous, next } = migration;
  const [table, column] = [next.table(member.declaredIn), next.column(member)];
  const moved = !old || previous.slot('column', old).name !== next.slot('column', member).name;
  if (old && (moved || narrows(migration, old, member))) await convert(migration, old, member, moved);
  if (hasType(member, 'AutoNumber')) return;

  // A Boolean is never empty, so one that was converted needs its default too.
  const initial = !old || (moved && hasType(member, 'Boolean')) ? defaultOf(next.domain, member) : null;
  if (initial !== null) {
    await tx.query(
      sql`UPDATE ${table} SET ${column} = ${tx.dialect.param(member.storedAs, initial)} WHERE ${column} IS NULL`,
    );
  }
  if (member.definition.required && !old?.definition.required) {
    const empty: Sql = hasType(member, 'String') ? sql`coalesce(trim(${column}), '') = ''` : sql`${column} IS NULL`;
    const reason = `${label(member)} cannot be required${old ? '' : ' without a default'} while it is empty`;
    await migration.refuseIfAny(reason, sql`SELECT id FROM ${table} WHERE ${empty}`);
  }
}

/** Brings the values of existing records in line with their attributes: converted, defaulted, numbered and checked. */
export async function migrateValues(migration: Migration, held: Slots, wanted: Slots): Promise<void> {
  const { previous, next } = migration;
  for (const [key, slot] of wanted) {
    const { kind, member, entity } = slot;
    if (member?.kind !== 'attribute') continue;
    if (kind === 'sequence') {
      if (!next.layout.find(kind, member.id)) await startNumbering(migration, slot, member);
    } else if (previous.layout.find('table', entity.id)) {
      const old = held.get(key)?.member;
      await migrateAttribute(migration, old?.kind === 'attribute' ? old : undefined, member);
    }
  }
}
