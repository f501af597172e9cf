import { chunks, groupBy } from '../../common/collections.js';
import { listSome, plural } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import type { Entity } from '../../mdl/model/elements.js';
import {
  countRecordsOfCall,
  eraseRecords,
  restoreDroppedRecords,
  startSession,
  UNUSED_DEMO_USERS,
} from '../../records/index.js';
import { queryColumn } from '../../storage/database.js';
import { sql } from '../../storage/sql.js';
import { isOfType, type Migration } from './migration.js';
import { checkRequiredTargets } from './required.js';

// A specialization's records also have rows in tables that stay in use, so parking its own table cannot hide them. They
// are parked in the audit trail instead, together with every reference to them.

const RECORDS_PER_STEP = 5000;

/**
 * Parks the records of dropped specializations. Returns the audit call that holds them, by each specialization's id.
 */
export async function parkSpecializations(migration: Migration, caller: Caller): Promise<Map<string, string>> {
  const { tx, previous } = migration;
  const session = startSession(tx, previous, caller);
  const calls = new Map<string, string>();
  for (const type of migration.before) {
    if (migration.nextOf(type) || !previous.domain.lineage(type).some((one) => migration.nextOf(one))) continue;
    const records = sql`SELECT id FROM ${previous.table(type)} WHERE ${isOfType(previous, [type])}`;
    const count = await migration.count(sql`${records} AND id NOT IN (${UNUSED_DEMO_USERS})`);
    if (count > 0)
      migration.report.losses.push({ text: `${plural(count, 'record')} of ${type.name.text}`, element: type.id });
    await checkRequiredTargets(migration, type, records);
    migration.throwIfRefused();
    for (const ids of chunks(await queryColumn(tx, records), RECORDS_PER_STEP)) {
      await eraseRecords(session, type, ids);
      calls.set(type.id, session.auditCall.id);
    }
  }
  if (calls.size === 0) return calls;
  const holders = await countRecordsOfCall(session, session.auditCall.id, ({ ops }) => !ops.has('delete'));
  if (holders > 0)
    migration.report.values.push(`Clears the references to the dropped records in ${plural(holders, 'record')}`);
  return calls;
}

export async function restoreSpecializations(migration: Migration, caller: Caller): Promise<void> {
  const callOf = ({ id }: Entity): string | undefined => migration.returned('table', id)?.parking?.auditCall;
  for (const [call, types] of groupBy(migration.after, callOf)) {
    if (call === undefined) continue;
    const { records, pointing, deadLinks } = await restoreDroppedRecords(
      startSession(migration.tx, migration.next, caller),
      call,
      types,
    );
    const [{ values }, names] = [migration.report, listSome(types.map(({ name }) => name.text))];
    values.push(`Brings back ${plural(records, 'record')} of ${names}`);
    if (pointing > 0) values.push(`Points ${plural(pointing, 'record')} at ${names} again`);
    if (deadLinks > 0) values.push(`Leaves out ${plural(deadLinks, 'link')} of ${names} to records deleted since`);
  }
}
