import { runAll } from '../database.js';
import { ddl, type Executor, named, quoteName, raw, sql } from '../sql.js';

/**
 * Told that a table is small, the planner scans it, and would go on doing so while one long write fills it. It expects
 * 25 values in a list, and a sample can say 400 rows for each, so it would scan for a list up to about 20,000 rows.
 */
const FEWEST_ROWS = 25_000;

/**
 * Reads only so many entries of each index, which takes milliseconds at any size. It also leaves out SQLite's samples
 * of values, with which a statement would be planned again for each new parameter, and which a purge would miss.
 */
const SAMPLE = raw('PRAGMA analysis_limit = 400');

/** Lists an ANALYZE for each table that has an index without statistics, or whose size has changed tenfold. */
const STALE_TABLES = raw('PRAGMA optimize = 0x10003');

/** Other connections read statistics only when the schema changes. */
const TOUCH_SCHEMA = [ddl('CREATE VIEW sys_statistics AS SELECT 1'), ddl('DROP VIEW sys_statistics')];

export async function refreshStatistics(tx: Executor): Promise<void> {
  const large: string[] = [];
  for (const [statement] of await tx.execute(STALE_TABLES)) {
    const table = /"main"\."([a-z0-9_$]+)"$/.exec(String(statement))?.[1];
    if (table && (await tx.query(sql`SELECT 1 FROM ${named(table)} LIMIT 1 OFFSET ${raw(FEWEST_ROWS - 1)}`)).length > 0)
      large.push(table);
  }
  if (large.length === 0) return;
  await runAll(tx, [SAMPLE, ...large.map((table) => ddl(`ANALYZE main.${quoteName(table)}`)), ...TOUCH_SCHEMA]);
}
