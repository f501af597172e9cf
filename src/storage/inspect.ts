import type { DoctorFinding } from '../common/finding.js';
import { listSome } from '../common/text.js';
import { type Connection, queryColumn } from './database.js';
import { isPostgres } from './dialect.js';
import { raw } from './sql.js';

/** To show to people. No code branches on it. */
export const engineLabel = ({ dialect }: Connection): string =>
  dialect.byEngine({ sqlite: 'sqlite', postgres: 'postgres' });

/** Looks for damage to the database's own file. A server looks after its files itself. */
export async function checkIntegrity(tx: Connection): Promise<DoctorFinding[]> {
  if (isPostgres(tx.dialect)) return [];
  const faults = (await queryColumn(tx, raw('PRAGMA quick_check'))).filter((line) => line !== 'ok');
  if (faults.length > 0) return [{ check: 'database', status: 'failed', detail: listSome(faults, 5) }];
  const [version] = await queryColumn(tx, raw('SELECT sqlite_version()'));
  return [{ check: 'database', status: 'ok', detail: `SQLite ${version}, and the file is sound` }];
}
