import { assetsNamedIn } from '../../common/assets.js';
import { ModelwrightError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { Caller } from '../../core/index.js';
import { foreignKeyIndexName, Layout, type Slot } from '../../core/index.js';
import type { HasFiles } from '../../files/index.js';
import { abandon, abandonHeld } from '../../files/index.js';
import { purgeFailedJobs } from '../../jobs/index.js';
import type { Session } from '../../records/index.js';
import { purgeAudit } from '../../records/index.js';
import { purgeReplies } from '../../run/index.js';
import { keepAddressWriters } from '../../sign-in/sso/address-writers.js';
import { type Connection, queryNumber, runAll } from '../../storage/database.js';
import { ddl, quoteName, type Sql, sql } from '../../storage/sql.js';
import { closeAllTabs } from '../../storage/tab-table.js';
import { keepOnlyAssets } from '../../workspace/assets.js';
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

async function purgeFiles(session: Session): Promise<number> {
  const { unusedFiles } = await import('../../records/files/unused.js');
  let count = await abandonHeld(session.tx);
  for await (const files of unusedFiles(session)) {
    for (const file of files) await abandon(session.tx, file);
    count += files.length;
  }
  return count;
}

function purgeInChange(
  runtime: ModelWriter,
  caller: Caller,
  options: ApplyOptions,
): Promise<ChangeResult<ChangeEffects>> {
  return runtime.change(caller, options, (session) => ({
    edits: [],
    async carryOut(_stored, change) {
      const { tx, schema } = session;
      await keepAddressWriters(session);
      const lostReverts = await (await import('../data-steps/undo-stages.js')).watchReverts(session);
      const layout = new Layout(schema.layout);
      const slots = layout.parked().filter(({ kind }) => kind !== 'index');
      const erased = await describeContents(tx, slots);
      await runAll(tx, dropStatements(tx, slots));
      for (const slot of slots) await layout.purge(tx, change, slot);
      const entries = await purgeAudit(tx);
      if (entries > 0) erased.push(`the values of ${plural(entries, 'write')} in the audit trail`);
      const files = await purgeFiles(session);
      if (files > 0) erased.push(`the contents of ${plural(files, 'file')}`);
      const assets = await keepOnlyAssets(tx, new Set(schema.documents.all().flatMap(assetsNamedIn)));
      if (assets > 0) erased.push(`${plural(assets, 'asset')} that the model no longer uses`);
      await closeAllTabs(tx);
      const replies = await purgeReplies(tx);
      if (replies > 0) erased.push(`the stored replies to ${plural(replies, 'call')} with an idempotency key`);
      const jobs = await purgeFailedJobs(tx);
      if (jobs > 0) erased.push(plural(jobs, 'failed job'));
      erased.push(...(await purgeSecrets(runtime.parts, session, change)));
      return {
        summary: erased.map((line) => `Purged ${line}`),
        losses: [],
        risks: [...erased.map((line) => `erases for good ${line}`), ...(await lostReverts())],
      };
    },
  }));
}

/** Erases for good all that is parked, the values in the audit trail, and the files, assets and secrets that nothing uses. */
export async function purge(
  runtime: ModelWriter & HasFiles,
  caller: Caller,
  options: ApplyOptions,
): Promise<ChangeResult<ChangeEffects>> {
  const result = await purgeInChange(runtime, caller, options);
  if (options.dryRun) return result;
  // Also when nothing was left to purge, so that a purge that failed here can be repeated.
  await (await runtime.files()).eraseExpired().catch((cause: unknown) => {
    if (!(cause instanceof ModelwrightError)) throw cause;
    throw new ModelwrightError('PURGE_INCOMPLETE', `The contents of some files are not erased yet. ${cause.message}`, {
      hint: '"modelwright purge --confirm" finishes this.',
      cause,
    });
  });
  return result;
}
