// Calls that read or bring more than a heap of 256 MB holds, each in a server of its own, on both engines.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { openWorkspace } from '../dist/index.js';
import { administer, startPostgres } from '../test/support/postgres-server.js';
import { round, startServer, toolCall } from './harness.js';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const CASCADE = Number(process.env.ROWS ?? 100_000);

const MODEL = `
create entity Bench.Folder; create entity Bench.File (Name: String(50)); create entity Bench.Lock (Pin: HashedString);
create entity Bench.Page (Number: Integer, Body: String(unlimited)); create entity Bench.Book (Body: String(unlimited));
create association Bench.File_Folder from Bench.File to Bench.Folder on delete cascade;
create microflow Bench.Lengths () returns Long begin
  retrieve $Books from Bench.Book;
  declare $Length Long = 0;
  loop $Book in $Books begin set $Length = $Length + length($Book/Body); end loop;
  return $Length;
end;
create microflow Bench.Match ($Text: String) returns Boolean begin return isMatch($Text, '(a+)+b'); end;
create microflow Bench.Clear () begin retrieve $Books from Bench.Book; delete $Books; end;
${['Lengths', 'Match', 'Clear'].map((name) => `grant execute on microflow Bench.${name} to Bench.User;`).join('\n')}
${['Folder', 'Lock', 'Page', 'Book'].map((name) => `grant Bench.User on Bench.${name} (create, delete, write *);`).join('\n')}
create user role Admin (System.Administrator, Bench.User);`;

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const script = (count, statement) => ['apply_mdl', { script: times(count, statement).join('\n'), dryRun: true }];
const attributes = times(900, (n) => `A${n}: Long`).join();
const FOLDER = 10_000_000;

/** In this order, because some write. */
const CASES = {
  '50 times max(Body), grouped, over 250 texts of 100 kB': [
    'aggregate_records',
    {
      objectName: 'Page',
      groupBy: ['Number'],
      limit: 250,
      aggregations: times(50, (n) => ({ function: 'max', field: 'Body', alias: `m${n}` })),
    },
  ],
  'groupBy over 40 texts of 8 MB': [
    'aggregate_records',
    { objectName: 'Book', groupBy: ['Body'], aggregations: [{ function: 'count' }] },
  ],
  'a microflow that reads each of them': ['run_action', { actionName: 'Bench.Lengths' }],
  'a flow that queries them all': [
    'flow-code-run',
    { code: 'function Main() { return record.query({ objectName: "Bench.Book" }) }' },
  ],
  'a microflow that deletes them': ['run_action', { actionName: 'Bench.Clear' }],
  'query_audit over them': ['query_audit', { objectName: 'Book' }],
  [`a delete that cascades to ${CASCADE} records`]: ['delete_record', { objectName: 'Folder', recordId: FOLDER }],
  'a script of 200,000 entities': script(200_000, (n) => `create entity Bench.E${n};`),
  'a script of 99,000 attributes': script(110, (n) => `create entity Bench.E${n} (${attributes});`),
  'a batch of 51 passwords': [
    'batch_records',
    { operations: times(51, () => ({ op: 'create', objectName: 'Lock', data: { Pin: 'secret' } })) },
  ],
  'a regular expression that backtracks': [
    'run_action',
    { actionName: 'Bench.Match', params: { Text: 'a'.repeat(60) } },
  ],
};

/** `letters` gives the SQL for a text of a length. */
async function prepare(target, runSql, letters) {
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  await workspace.addUser('admin', { roles: ['Admin'] });
  const scopes = ['data:read', 'data:write', 'actions:execute', 'model:read', 'model:write', 'admin'];
  const { key } = await workspace.createKey('admin', { scopes });
  await workspace.close();
  const insert = (table, firstId, count, values = {}) =>
    runSql(`WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count - 1})
      INSERT INTO ${table} (${['id', 'sys_type', ...Object.keys(values)]})
      SELECT ${[`${firstId} + n`, 'number', ...Object.values(values)]}
      FROM numbers, sys_storage WHERE kind = 'table' AND name = '${table}'`);
  await insert('bench$folder', FOLDER, 1);
  await insert('bench$page', 2 * FOLDER, 250, { number: 'n', body: `n || ${letters(100_000)}` });
  await insert('bench$book', 3 * FOLDER, 40, { body: `n || ${letters(8_000_000)}` });
  await insert('bench$file', 4 * FOLDER, CASCADE, { name: "'File ' || n", file_folder: FOLDER });
  return key;
}

async function measure(target, key) {
  const table = {};
  for (const [name, call] of Object.entries(CASES)) {
    const args = ['-p', target, '--json', 'serve', '--http', '--port', '0', '--toolsets', 'all'];
    const server = await startServer(CLI, args, { preload: ['--max-old-space-size=256'] });
    try {
      const request = { method: 'POST', ...toolCall('2025-11-25', key, ...call) };
      const started = performance.now();
      const text = await (await fetch(server.url, request)).text();
      const seconds = round((performance.now() - started) / 1000, 2);
      const { error } = JSON.parse(text.slice(text.indexOf('{'))).result.structuredContent;
      table[name] = { outcome: error?.code ?? 'done', seconds, 'peak MB': round((await server.usage()).peakMb) };
    } finally {
      await server.stop();
    }
  }
  console.table(table);
}

const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));
try {
  const file = join(folder, 'memory.db');
  console.log('SQLite');
  const runSql = (text) => new Sqlite(file).exec(text).close();
  await measure(file, await prepare(file, runSql, (length) => `printf('%.*c', ${length}, 'x')`));
} finally {
  rmSync(folder, { recursive: true, force: true });
}

const postgres = await startPostgres();
if (!postgres) console.log('PostgreSQL was not measured: initdb was not found.');
else {
  try {
    console.log('PostgreSQL');
    const runSql = (text) => administer(postgres.url, text, 'ANALYZE');
    await measure(postgres.url, await prepare(postgres.url, runSql, (length) => `repeat('x', ${length})`));
  } finally {
    postgres.stop();
  }
}
