import { LIMITS } from '../common/limits.js';
import { createAuditTables } from './audit-tables.js';
import { type Connection, type Database, queryNumber, runAll } from './database.js';
import { storageFailure } from './failures.js';
import { createFormat3 } from './format-3.js';
import { createFormat4 } from './format-4.js';
import { createFormat5 } from './format-5.js';
import { createFormat6 } from './format-6.js';
import { createFormat7 } from './format-7.js';
import { raw, sql } from './sql.js';
import { table } from './table-definition.js';
import { type Transaction, transact } from './transaction.js';

export const WORKSPACE_TABLE = 'sys_workspace';
export const RECORD_ID_SEQUENCE = 'sys_record_ids';

/** `isNew` if the workspace is being made, and not upgraded. */
export type FormatMigration = (tx: Connection, isNew?: boolean) => Promise<void>;

async function createFormat1(tx: Connection): Promise<void> {
  const document = { language: 'text', kind: 'text', name: 'text', text: 'text', member_ids: 'text' } as const;
  await runAll(tx, [
    ...tx.dialect.createTables([
      table(WORKSPACE_TABLE, ['id'], { id: 'integer', format: 'integer', last_change: 'integer' }),
      table('sys_changes', ['id'], {
        id: 'integer',
        made_at: 'instant',
        author: 'text',
        user_id: 'long',
        key_id: 'text',
        client: 'text',
        message: 'text',
        summary: 'text',
      }),
      table('sys_documents', ['id'], { id: 'text', change_id: 'integer', ...document }),
      // A revision whose text is null records a removal.
      table('sys_revisions', ['change_id', 'document_id'], { change_id: 'integer', document_id: 'text', ...document }),
      table('sys_storage', ['number'], {
        number: 'integer',
        kind: 'text',
        element: 'text',
        shape: 'text',
        table_name: 'text',
        name: 'text',
        made_in: 'integer',
        parked_in: 'integer',
      }),
      table('sys_demo_users', ['name'], { name: 'text', user_id: 'long' }),
      table('sys_keys', ['hash'], {
        hash: 'text',
        id: 'text',
        name: 'text',
        prefix: 'text',
        user_id: 'long',
        scopes: 'text',
        created_at: 'instant',
        created_by: 'text',
        expires_at: 'instant',
        revoked_at: 'instant',
      }),
    ]),
    ...tx.dialect.createSequence(RECORD_ID_SEQUENCE, '1'),
    raw('INSERT INTO sys_workspace (id, format, last_change) VALUES (1, 0, 0)'),
  ]);
}

async function createFormat2(tx: Connection): Promise<void> {
  const slotHistory = { changed_in: 'integer', purged_in: 'integer', last_id: 'long', audit_call: 'text' } as const;
  await runAll(tx, [
    ...tx.dialect.createTables([
      table('sys_drafts', ['holder', 'language', 'kind', 'name_key'], {
        holder: 'text',
        language: 'text',
        kind: 'text',
        name_key: 'text',
        name: 'text',
        text: 'text',
        base_revision: 'text',
        saved_at: 'instant',
      }),
      table('sys_identities', ['issuer', 'subject'], { issuer: 'text', subject: 'text', user_id: 'long' }),
      table('sys_rate_limits', ['client'], { client: 'text', used: 'integer', ends_at: 'long' }),
      table('sys_notes', ['name'], { name: 'text', text: 'text' }),
    ]),
    raw('CREATE INDEX sys_revisions_by_document ON sys_revisions (document_id, change_id)'),
    raw('CREATE INDEX sys_documents_by_change ON sys_documents (change_id)'),
    ...Object.entries(slotHistory).map(([name, type]) => tx.dialect.addColumn('sys_storage', { name, type })),
    tx.dialect.addColumn('sys_changes', { name: 'consequences', type: 'text' }),
    raw('CREATE INDEX sys_storage_by_change ON sys_storage (changed_in)'),
  ]);
  // Counts that last a minute are not worth a write to the log, which every call would wait for.
  await runAll(tx, tx.dialect.byEngine({ sqlite: [], postgres: [raw('ALTER TABLE sys_rate_limits SET UNLOGGED')] }));
  await createAuditTables(tx);
}

/** Step n takes a workspace from format n to n + 1. A released step never changes: add another. */
export const FORMAT_MIGRATIONS: readonly FormatMigration[] = [
  createFormat1,
  createFormat2,
  createFormat3,
  createFormat4,
  createFormat5,
  createFormat6,
  createFormat7,
];

/** A step that needs the model, which storage does not know. */
export type ModelStep = (tx: Transaction) => Promise<void>;

const isTooNew = (what: string, has: number, known: number): Error =>
  storageFailure(`it has ${what} ${has}, and this Modelwright reads ${what}s up to ${known}; upgrade it`);

async function readFormat(tx: Connection, newest: number): Promise<number> {
  if (!(await tx.dialect.listTables(tx)).includes(WORKSPACE_TABLE)) return 0;
  const format = await queryNumber(tx, raw('SELECT format FROM sys_workspace'));
  if (format > newest) throw isTooNew('format', format, newest);
  return format;
}

async function missingSteps(tx: Connection, steps: readonly ModelStep[] | undefined): Promise<readonly ModelStep[]> {
  if (!steps) return [];
  const done = await queryNumber(tx, raw('SELECT model_steps FROM sys_workspace'));
  if (done > steps.length) throw isTooNew('upgrade step', done, steps.length);
  return steps.slice(done);
}

const isCurrent = async (tx: Connection, newest: number, modelSteps?: readonly ModelStep[]): Promise<boolean> =>
  (await readFormat(tx, newest)) === newest && (await missingSteps(tx, modelSteps)).length === 0;

/** A large workspace takes long, and replicas that start together wait for the one that is first. */
const forUpgrade = () => ({ mode: 'exclusive', deadline: Date.now() + LIMITS.upgradeWaitMs }) as const;

async function upgradeIn(
  tx: Transaction,
  migrations: readonly FormatMigration[],
  modelSteps?: readonly ModelStep[],
): Promise<void> {
  // Read again under the lock: another process may have been first.
  const format = await readFormat(tx, migrations.length);
  for (const migrate of migrations.slice(format)) await migrate(tx, format === 0);
  await tx.execute(sql`UPDATE sys_workspace SET format = ${migrations.length}`);
  for (const step of await missingSteps(tx, modelSteps)) {
    await step(tx);
    await tx.execute(raw('UPDATE sys_workspace SET model_steps = model_steps + 1'));
  }
}

/**
 * Brings an empty database or an older workspace up to date, all steps or none. Without `modelSteps`, those that the
 * workspace lacks are left for later.
 */
export async function upgradeFormat(
  database: Database,
  migrations = FORMAT_MIGRATIONS,
  modelSteps?: readonly ModelStep[],
): Promise<void> {
  if (await isCurrent(database, migrations.length, modelSteps)) return;
  await transact(database, forUpgrade(), (tx) => upgradeIn(tx, migrations, modelSteps));
}

/** Reads a workspace and leaves it as it is: the upgrade of an older one is rolled back. Undefined if there is none. */
export async function inCurrentFormat<T>(
  database: Database,
  modelSteps: readonly ModelStep[],
  read: (tx: Transaction) => Promise<T>,
): Promise<T | undefined> {
  const newest = FORMAT_MIGRATIONS.length;
  if ((await readFormat(database, newest)) === 0) return undefined;
  if (await isCurrent(database, newest, modelSteps)) return transact(database, { mode: 'long read' }, read);
  const tx = await database.begin(forUpgrade());
  try {
    await upgradeIn(tx, FORMAT_MIGRATIONS, modelSteps);
    return await read(tx);
  } finally {
    await tx.rollBack();
  }
}
