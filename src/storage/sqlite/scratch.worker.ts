// Runs one SELECT over tables that it is handed. It is a process of its own, because that is the only way to stop a
// statement that SQLite is still running.
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import type { ScratchAnswer, ScratchQuery } from '../scratch.js';

/** This build of SQLite does not count its memory, so a thread watches the process's while the statement runs. */
const WATCHDOG = `
const most = process.memoryUsage.rss() + require('node:worker_threads').workerData;
setInterval(() => {
  if (process.memoryUsage.rss() <= most) return;
  require('node:fs').writeSync(1, '{"failure":"memory"}');
  process.kill(process.pid, 'SIGKILL');
}, 5);
require('node:worker_threads').parentPort.postMessage('watching');`;

const quoted = (name: string): string => `"${name}"`;

function load(database: Sqlite.Database, { schema, tables }: ScratchQuery): void {
  database.exec(`ATTACH ':memory:' AS ${quoted(schema)}`);
  for (const { name, columns, rows } of tables) {
    const table = `${quoted(schema)}.${quoted(name)}`;
    database.exec(`CREATE TABLE ${table} (${columns.map((column) => `${quoted(column)} COLLATE NOCASE`).join(', ')})`);
    const insert = database.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => '?').join(', ')})`);
    // A plain number would be stored as a real, and printed as 3.0 in text.
    for (const row of rows)
      insert.run(row.map((cell) => (typeof cell === 'string' || cell === null ? cell : BigInt(cell))));
  }
}

function select(query: ScratchQuery): ScratchAnswer {
  const database = new Sqlite(':memory:');
  database.pragma('temp_store = MEMORY');
  load(database, query);
  database.pragma('query_only = ON');
  const statement = database.prepare<[], (string | number | Buffer | null)[]>(query.sql).raw();
  const rows: (string | number | null)[][] = [];
  for (const row of statement.iterate()) {
    if (rows.length === query.mostRows) return { failure: 'rows' };
    rows.push(row.map((cell) => (Buffer.isBuffer(cell) ? cell.toString('hex') : cell)));
  }
  return { columns: statement.columns().map(({ name }) => name), rows };
}

function attempt(query: ScratchQuery): string {
  try {
    return JSON.stringify(select(query));
  } catch (error) {
    const isTooBig =
      error instanceof Sqlite.SqliteError ? /NOMEM|TOOBIG/.test(error.code) : /string length/.test(`${error}`);
    return JSON.stringify(isTooBig ? { failure: 'memory' } : { failure: 'sql', message: (error as Error).message });
  }
}

const query = (await json(process.stdin)) as ScratchQuery;
const watchdog = new Worker(WATCHDOG, { eval: true, workerData: query.mostBytes });
await once(watchdog, 'message');
const answer = attempt(query);
await watchdog.terminate();
process.stdout.write(answer);
