// What one user's worst queries do to another user's calls, on both engines.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { openWorkspace } from '../dist/index.js';
import { administer, startPostgres } from '../test/support/postgres-server.js';
import { repeat, resultOf, round, startServer, toolCall } from './harness.js';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const ROWS = Number(process.env.ROWS ?? 1_000_000);
/** The default of 30 s would only make the run longer. */
const LIMIT_SECONDS = Number(process.env.LIMIT_SECONDS ?? 4);
const [MOST_CALLS, PAUSE_MS] = [100_000, 5];
/** Above the ids that the run's own creates take. */
const FIRST_ID = 10_000_000;

const MODEL = `
create entity Bench.Order (Name: String(100), Amount: Integer);
create user role Clerk (Bench.User);
grant Bench.User on Bench.Order (create, read *, write *);`;

const objectName = 'Bench.Order';
const WORST = {
  objectName,
  where: { $or: Array.from({ length: 600 }, (_, n) => ({ Name: { $icontains: `none ${n}` } })) },
};
/** Short enough for SQLite to run it on the event loop. */
const MEDIUM = { objectName, where: { id: { $lt: String(FIRST_ID + 5000) }, Name: { $ilike: '%none%' } } };

/** One record comes from a tool, and SQL copies it. */
async function prepare(target, runSql) {
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  const keys = {};
  for (const name of ['heavy', 'light']) {
    await workspace.addUser(name, { roles: ['Clerk'] });
    keys[name] = (await workspace.createKey(name, name === 'heavy' ? { scopes: ['data:read'] } : {})).key;
  }
  await workspace.call('create_record', { objectName, data: { Name: 'First' } });
  await workspace.close();
  await runSql(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${ROWS})
    INSERT INTO bench$order (id, sys_type, name, amount)
    SELECT ${FIRST_ID} + n, (SELECT sys_type FROM bench$order LIMIT 1), 'Order ' || n, n % 1000 FROM numbers`);
  return keys;
}

const percentile99 = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)];

async function measure(target, keys) {
  const limit = ['--statement-timeout', String(LIMIT_SECONDS)];
  const server = await startServer(CLI, ['-p', target, '--json', ...limit, 'serve', '--http', '--port', '0']);
  // The heavy user has connections of its own.
  const heavy = async (args) => {
    const request = { method: 'POST', ...toolCall('2025-11-25', keys.heavy, 'query_records', args) };
    const text = await (await fetch(server.url, request)).text();
    return JSON.parse(text.slice(text.indexOf('{'))).result.structuredContent;
  };
  const light = async (tool, args) => resultOf(await server.post(toolCall('2025-11-25', keys.light, tool, args)));
  const probe = async (path) => {
    const [response] = await once(get(new URL(path, server.url)), 'response');
    await response.toArray();
    assert.equal(response.statusCode, 200);
  };
  const calls = {
    get: (n) => light('get_record', { objectName, recordId: String(FIRST_ID + 1 + ((n * 7919) % ROWS)) }),
    create: (n) => light('create_record', { objectName, data: { Name: `New ${n}` } }),
    healthz: () => probe('/healthz'),
    readyz: () => probe('/readyz'),
  };

  /** Each kind of call is made again and again, one at a time, until `load` has ended. */
  async function beside(load) {
    let isOver = false;
    const timing = Object.entries(calls).map(async ([name, call]) => {
      const times = [];
      for (let n = 0; !isOver && n < MOST_CALLS; n++) {
        const started = performance.now();
        await call(n);
        times.push(performance.now() - started);
        await sleep(PAUSE_MS);
      }
      return [name, times];
    });
    const facts = await load().finally(() => {
      isOver = true;
    });
    const times = Object.fromEntries(await Promise.all(timing));
    const figures = Object.entries(times).map(([name, ms]) => [`${name} p99 ms`, round(percentile99(ms), 1)]);
    return { ...Object.fromEntries(figures), 'slowest ms': round(Math.max(...Object.values(times).flat())), ...facts };
  }

  async function worst(copies) {
    const started = performance.now();
    const ends = await Promise.all(
      Array.from({ length: copies }, async () => {
        assert.match((await heavy(WORST)).error.message, /took too many milliseconds/);
        return round((performance.now() - started) / 1000, 1);
      }),
    );
    return { 'first ends after s': Math.min(...ends), 'last ends after s': Math.max(...ends) };
  }

  async function medium() {
    const call = async () => assert.equal((await heavy(MEDIUM)).total, 0);
    await repeat(MOST_CALLS, 64, call, performance.now() + LIMIT_SECONDS * 1000);
  }

  try {
    await beside(() => sleep(1000));
    const rows = {
      nothing: await beside(() => sleep(LIMIT_SECONDS * 1000)),
      'the worst query': await beside(() => worst(1)),
      'eight copies': await beside(() => worst(8)),
      '64 medium ones at a time': await beside(medium),
    };
    console.table(rows);
    for (let copy = 0; copy < 8; copy++) heavy(WORST).catch(() => {});
    await sleep(500);
  } finally {
    const started = performance.now();
    await server.stop();
    console.log(
      `SIGTERM during eight copies ended the server after ${round((performance.now() - started) / 1000, 1)} s.`,
    );
  }
}

const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));
try {
  const file = join(folder, 'fairness.db');
  console.log(`SQLite, ${ROWS} rows, a limit of ${LIMIT_SECONDS} s`);
  await measure(file, await prepare(file, (text) => new Sqlite(file).exec(text).close()));
} finally {
  rmSync(folder, { recursive: true, force: true });
}

const postgres = await startPostgres({ isDurable: true });
if (!postgres) console.log('PostgreSQL was not measured: initdb was not found.');
else {
  try {
    console.log(`PostgreSQL, ${ROWS} rows, a limit of ${LIMIT_SECONDS} s`);
    await measure(
      postgres.url,
      await prepare(postgres.url, (text) => administer(postgres.url, text, 'VACUUM ANALYZE')),
    );
  } finally {
    postgres.stop();
  }
}
