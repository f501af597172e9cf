import { plural } from '../../common/text.js';
import { type Caller, initialValue, TYPE_COLUMN } from '../../core/index.js';
import { isInUniqueKey } from '../../mdl/model/unique-keys.js';
import { isBlank, type Session, startSession, summarizeCall, writeRecords } from '../../records/index.js';
import { preferIndexes } from '../../storage/planner.js';
import { raw, sql } from '../../storage/sql.js';
import type { Migration } from './migration.js';
import { isEmptyIn } from './required.js';
import { labelOf } from './wanted-slots.js';

const RECORDS_PER_WRITE = 1000;

/**
 * Gives the empty values of each attribute that has become required its default. The writes go into the audit trail,
 * from which a revert takes them back.
 */
export async function fillRequired(migration: Migration, caller: Caller): Promise<void> {
  const { tx, next } = migration;
  let session: Session | undefined;
  for (const [key, slot] of migration.wanted) {
    const { kind, entity, member } = slot;
    const old = migration.held.get(key)?.member;
    if (kind !== 'column' || member?.kind !== 'attribute' || !member.definition.required) continue;
    if (!old || old.definition.required || isInUniqueKey(next.domain, member)) continue;
    const initial = initialValue(next, member);
    if (isBlank(initial)) continue;
    let count = 0;
    for (let after = '0'; ; ) {
      const rows = await tx.query(sql`SELECT id, ${raw(TYPE_COLUMN)} FROM ${next.table(entity)}
        WHERE id > ${tx.dialect.param('long', after)} AND ${isEmptyIn(next, member)} ORDER BY id LIMIT ${raw(RECORDS_PER_WRITE)}`);
      if (rows.length === 0) break;
      if (!session) await preferIndexes(tx);
      session ??= startSession(tx, next, caller);
      const values = new Map([[member, initial]]);
      await writeRecords(
        session,
        rows.map(([id, type]) => ({ id: String(id), type: next.typeOf(entity, Number(type)), isNew: false, values })),
      );
      count += rows.length;
      after = String(rows.at(-1)?.[0]);
    }
    if (count > 0) migration.report.values.push(`Gives ${plural(count, 'record')} the default of ${labelOf(slot)}`);
  }
  if (session) migration.report.filled = (await summarizeCall(session)).writes;
}
