import { groupBy } from '../../common/collections.js';
import { plural } from '../../common/text.js';
import { DROPPED_VALUE_MARK, enumerationOf } from '../../core/index.js';
import { type Element, memberNamesById } from '../../mdl/model/elements.js';
import { sidesOf } from '../../mdl/plan/plan.js';
import { joinSql, named, sql } from '../../storage/sql.js';
import type { Migration } from './migration.js';
import { idsWithValues } from './park.js';

/** Maps old value names to new ones. A dropped enumeration loses all its values, and a restored one gains them. */
function respellings(previous: Element | undefined, next: Element | undefined): Map<string, string> {
  const [old, now] = [memberNamesById(previous), memberNamesById(next)];
  const added = [...now].filter(([id]) => !old.has(id));
  const madeAgain = (name: string): string | undefined => added.find(([, { text }]) => text === name)?.[1].text;
  const pairs = [
    ...[...old].map(
      ([id, { text }]) => [text, now.get(id)?.text ?? madeAgain(text) ?? DROPPED_VALUE_MARK + id] as const,
    ),
    ...added.map(([id, { text }]) => [DROPPED_VALUE_MARK + id, text] as const),
  ];
  return new Map(pairs.filter(([from, to]) => from !== to));
}

/**
 * Values are stored by name, so a rename rewrites them, also in parked columns, which may be restored. Columns that
 * this change parks are rewritten later, because a conversion must first read them with the old names.
 */
export async function respellEnumerationValues(migration: Migration, which: 'just parked' | 'others'): Promise<void> {
  const { tx, next, previous } = migration;
  const changes = migration.changes.filter(({ element }) => element.kind === 'enumeration');
  if (changes.length === 0) return;
  const columns = groupBy([...previous.layout.live(), ...previous.layout.parked()], enumerationOf);
  for (const change of changes) {
    const { element } = change;
    const all = respellings(...sidesOf(change));
    let count = 0;
    for (const slot of columns.get(element.id) ?? []) {
      // A column that stays in use must not hold a dropped value. If it does, the change is refused elsewhere.
      const staysInUse = !slot.parking && next.layout.find('column', slot.element)?.number === slot.number;
      if ((!slot.parking && !staysInUse) !== (which === 'just parked')) continue;
      const pairs = [...all].filter(([from]) => !(staysInUse && from.startsWith(DROPPED_VALUE_MARK)));
      if (pairs.length === 0) continue;
      const column = named(slot.name);
      const isRespelled = tx.dialect.isIn(
        column,
        'text',
        pairs.map(([from]) => from),
      );
      if (staysInUse) count += await migration.count(idsWithValues(slot, isRespelled));
      const cases = joinSql(
        pairs.map(([from, to]) => sql`WHEN ${from} THEN ${to}`),
        ' ',
      );
      // In two steps, because a unique index looks at each row as it is written, and two values may swap names.
      const table = named(slot.table);
      await tx.execute(sql`UPDATE ${table} SET ${column} = '>' || CASE ${column} ${cases} END WHERE ${isRespelled}`);
      await tx.execute(sql`UPDATE ${table} SET ${column} = substr(${column}, 2) WHERE ${column} LIKE '>%'`);
    }
    if (count > 0) migration.report.values.push(`Respells ${plural(count, 'value')} of ${element.name.text}`);
  }
}
