import { plural } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { foreignKeyIndexName, Layout, type Slot } from '../../core/index.js';
import { purgeAudit } from '../../records/index.js';
import { purgeReplies } from '../../run/index.js';
import { type Connection, queryNumber, runAll } from '../../storage/database.js';
import { ddl, quoteName, type Sql, sql } from '../../storage/sql.js';
import type { ChangeEffects, ChangeResult } from '../../workspace/write-path.js';
import { idsWithValues } from '../migration/park.js';
import { purgeSecrets } from '../secrets/history.js';
import type { ApplyOptions, ModelWriter } from './model-writer.js';

/** Drops references before the tables that they point at. */
function dropStatements({ dialect }: Connection, slots: readonly Slot[]): Sql[] {
  const of = (kind: Slot['kind']): Slot[] => slots.filter((slot) => slot.kind === kind);
  const tables = of('table').map(({ name }) => name);
  const columns = of('column').filter(({ table }) => !tables.includes(table));
  return [
    ...columns.flatMap((slot) => [
      ddl(`DROP INDEX IF EXISTS ${quoteName(foreignKeyIndexName(slot))}`),
      ddl(`ALTER TABLE ${quoteName(slot.table)} DROP COLUMN ${quoteName(slot.name)}`),
    ]),
    ...dialect.dropTables([...of('links').map(({ name }) => name), ...tables]),
    ...of('sequence').flatMap(({ name }) => dialect.dropSequence(name)),
  ];
}

async function describeContents(tx: Connection, slots: readonly Slot[]): Promise<string[]> {
  const tables = new Set(slots.flatMap(({ kind, name }) => (kind === 'table' ? [name] : [])));
  const lines: string[] = [];
  for (const slot of slots) {
    const { kind, table, name, parking } = slot;
    if (kind === 'sequence' || tables.has(table)) continue;
    const count = await queryNumber(tx, sql`SELECT count(*) FROM (${idsWithValues(slot)}) held`);
    const content = plural(count, kind === 'table' ? 'record' : 'value');
    lines.push(`${content} in ${kind === 'column' ? `${table}.` : ''}${name}, parked by change ${parking?.change}`);
  }
  return lines;
}

/** Erases for good all that is parked, the values in the audit trail, and the secrets that nothing uses. */
export function purge(
  runtime: ModelWriter,
  caller: Caller,
  options: ApplyOptions,
): Promise<ChangeResult<ChangeEffects>> {
  return runtime.change(caller, options, (session) => ({
    edits: [],
    async carryOut(_stored, change) {
      const { tx, schema } = session;
      const layout = new Layout(schema.layout);
      const slots = layout.parked().filter(({ kind }) => kind !== 'index');
      const erased = await describeContents(tx, slots);
      await runAll(tx, dropStatements(tx, slots));
      for (const slot of slots) await layout.purge(tx, change, slot);
      const entries = await purgeAudit(tx);
      if (entries > 0) erased.push(`the values of ${plural(entries, 'write')} in the audit trail`);
      const replies = await purgeReplies(tx);
      if (replies > 0) erased.push(`the stored replies to ${plural(replies, 'call')} with an idempotency key`);
      erased.push(...(await purgeSecrets(runtime.parts, session, change)));
      return {
        summary: erased.map((line) => `Purged ${line}`),
        losses: [],
        risks: erased.map((line) => `erases for good ${line}`),
      };
    },
  }));
}
