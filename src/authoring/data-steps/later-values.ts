import type { Session } from '../../records/index.js';
import { readEntries } from '../../records/index.js';
import { queryColumn } from '../../storage/database.js';
import { raw, sql } from '../../storage/sql.js';
import { readChange } from '../../workspace/changes.js';

const IDS_PER_QUERY = 20_000;

/** The ids of the records that got a value in one of these members after the change, as far as the audit trail tells. */
export async function writtenSince(session: Session, change: number, members: readonly string[]): Promise<Set<string>> {
  const { tx } = session;
  const long = (value: number) => tx.dialect.param('long', value);
  const time = Date.parse((await readChange(tx, change)).madeAt);
  const records = new Set<string>();
  for (let last: number | undefined = 0; last !== undefined; ) {
    const page = await queryColumn(
      tx,
      sql`SELECT a.id FROM sys_audit a CROSS JOIN sys_audit b WHERE b.id = a.id - a.place
        AND b.made_at >= ${long(time)} AND a.id > ${long(last)} ORDER BY a.id LIMIT ${raw(IDS_PER_QUERY)}`,
    );
    const ids: number[] = page.map(Number);
    for await (const entries of readEntries(session, ids)) {
      for (const { op, recordId, restores, after = {} } of entries) {
        if (op === 'delete') records.delete(recordId);
        else if (!restores && members.some((id) => (after[id] ?? null) !== null)) records.add(recordId);
      }
    }
    last = ids[IDS_PER_QUERY - 1];
  }
  return records;
}
