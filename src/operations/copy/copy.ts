import { copyFiles } from '../../files/index.js';
import { pauseCopy } from '../../jobs/index.js';
import type { Session } from '../../records/index.js';
import { continueAuditNumbers } from '../../storage/audit-tables.js';
import { createCopy } from '../../storage/create.js';
import { type Connection, runAll } from '../../storage/database.js';
import { RECORD_ID_SEQUENCE, WORKSPACE_TABLE } from '../../storage/format.js';
import { newCursorKey } from '../../storage/format-3.js';
import { createIndex } from '../../storage/indexes.js';
import { newSignInKey, SIGN_IN_TABLES_NOT_CLONED } from '../../storage/sign-in-tables.js';
import { named, sql } from '../../storage/sql.js';
import { noteCopy } from '../../workspace/lineage.js';
import { copyRows } from './copy-rows.js';
import { createSystemTables, readStructure } from './structure.js';

export interface CopyOptions {
  /** And with its secrets. */
  readonly withKeys: boolean;
}

export interface CopyReport {
  /** The last change of the model that the copy holds. */
  readonly change: number;
  /** The rows of all tables, the workspace's own included. */
  readonly rows: number;
  readonly jobsPaused: boolean;
}

/** Counts of rates last only a minute, and a standby cannot read them. Open tabs and leases are not kept. Files are left to `copyFiles`. */
const NOT_COPIED = ['sys_rate_limits', 'sys_tabs', 'sys_job_workers', 'sys_files', 'sys_file_chunks'];
const NOT_CLONED = [
  'sys_keys',
  'sys_idempotency',
  'sys_secrets',
  'sys_grants',
  'sys_grant_tokens',
  ...SIGN_IN_TABLES_NOT_CLONED,
];

async function fill(
  { tx: source, schema, s3 }: Session,
  tx: Connection,
  { withKeys }: CopyOptions,
): Promise<CopyReport> {
  const { dialect } = tx;
  const systemTables = await createSystemTables(tx);
  const { tables, indexes, sequences } = await readStructure(source, schema.layout);
  const creation = dialect.createTables(tables);
  await runAll(tx, [
    ...creation.slice(0, tables.length),
    ...dialect.deferForeignKeys,
    sql`DELETE FROM ${named(WORKSPACE_TABLE)}`,
    ...dialect.dropSequence(RECORD_ID_SEQUENCE),
  ]);
  for (const index of indexes) await createIndex(tx, index);
  let rows = await copyFiles({ tx: source, s3 }, tx);
  for (const table of [...systemTables, ...tables]) {
    if (NOT_COPIED.includes(table.name)) continue;
    if (withKeys || !NOT_CLONED.includes(table.name)) rows += await copyRows(source, tx, table);
  }
  await runAll(tx, creation.slice(tables.length));
  for (const name of [RECORD_ID_SEQUENCE, ...sequences]) {
    await runAll(tx, dialect.createSequence(name, await source.dialect.upcomingInSequence(source, name)));
  }
  await continueAuditNumbers(tx);
  // A cursor names a state of the original's audit trail, and would skip or repeat records here.
  await tx.execute(newCursorKey());
  await noteCopy(source, tx, !withKeys);
  if (!withKeys) await runAll(tx, [newSignInKey(), sql`UPDATE sys_second_factors SET secret = NULL`]);
  return { change: schema.version, rows, jobsPaused: await pauseCopy(tx, !withKeys) };
}

/** Copies the whole workspace as the session's snapshot has it, to a new file or an empty PostgreSQL schema. */
export const copyWorkspace = (session: Session, target: string, options: CopyOptions): Promise<CopyReport> =>
  createCopy(target, (tx) => fill(session, tx, options));
