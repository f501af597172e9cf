// `load` and `dump` through the built command, beside what parsing and bare inserts of the same file cost, and how long
// another process's writes wait for a load.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, createReadStream, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { parse } from 'csv-parse';
import pg from 'pg';
import { openWorkspace } from '../dist/index.js';
import { administer, startPostgres } from '../test/support/postgres-server.js';
import { childrenCpuMs } from './process-tree.js';

const ROWS = Number(process.env.ROWS ?? 1_000_000);
const ENGINES = (process.env.ENGINES ?? 'sqlite,postgres').split(',');
const [CUSTOMERS, ROWS_PER_WRITE, ROWS_PER_BARE_INSERT, PAUSE_MS] = [1000, 10_000, 1000, 50];
const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const MODEL = `
create enumeration Bench.Status (Open, Paid, Shipped, Cancelled);
create entity Bench.Customer (Name: String(100) not null unique);
create entity Bench.Order (
  Code: String(20) not null unique, Title: String(100), Status: Bench.Status, Amount: Decimal, Quantity: Integer,
  PlacedOn: DateTime
);
create association Bench.Order_Customer from Bench.Order to Bench.Customer;`;

const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));
const inFolder = (name) => join(folder, name);

const round = (figure) => Number(figure.toFixed(1));

/** The seconds that `work` takes, and the CPU seconds that the database's server spends meanwhile. */
async function timed({ serverCpuMs }, work) {
  const [started, serverBefore] = [performance.now(), serverCpuMs()];
  const { cpuSeconds, ...result } = await work();
  const seconds = (performance.now() - started) / 1000;
  // A server's process is counted under its parent a moment after it has ended.
  await sleep(200);
  return { ...result, seconds, cpuSeconds: cpuSeconds + (serverCpuMs() - serverBefore) / 1000 };
}

async function run(workspace, ...args) {
  const child = spawn(process.execPath, ['--import', REPORT_USAGE, CLI, '--json', '-p', workspace, ...args], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
  });
  const [[status], output, usage] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stdio[3])]);
  assert.equal(status, 0, output);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage);
  return { ...JSON.parse(output), cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMb: maxRSS / 1024 };
}

function orderLine(n) {
  const [status, amount] = [['Open', 'Paid', 'Shipped', 'Cancelled'][n % 4], (((n * 7919) % 100_000) / 100).toFixed(2)];
  const day = new Date(Date.UTC(2026, 0, 1 + (n % 365))).toISOString().slice(0, 10);
  return `A${String(n).padStart(8, '0')},"Order ${n}, boxed",${status},${amount},${n % 50},${day},Customer ${n % CUSTOMERS}\n`;
}

function writeFiles() {
  const lines = (start, count, lineOf) => Array.from({ length: count }, (_, n) => lineOf(start + n)).join('');
  writeFileSync(inFolder('customers.csv'), `Name\n${lines(0, CUSTOMERS, (n) => `Customer ${n}\n`)}`);
  writeFileSync(inFolder('orders.csv'), 'Code,Title,Status,Amount,Quantity,PlacedOn,Customer\n');
  for (let start = 0; start < ROWS; start += ROWS_PER_WRITE)
    appendFileSync(inFolder('orders.csv'), lines(start, Math.min(ROWS_PER_WRITE, ROWS - start), orderLine));
}

const parsedRows = () => createReadStream(inFolder('orders.csv')).pipe(parse());

async function ownCpu(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return { cpuSeconds: (user + system) / 1e6 };
}

// A bare load has no types, rules, references or audit trail.

const sqlite = {
  name: 'SQLite',
  serverCpuMs: () => 0,
  newTarget: async (name) => inFolder(`${name}.db`),
  loadBare() {
    const database = new Sqlite(inFolder('bare.db'));
    database.exec('PRAGMA journal_mode = WAL; CREATE TABLE orders (a UNIQUE, b, c, d, e, f, g); BEGIN');
    const insert = database.prepare('INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?)');
    return ownCpu(async () => {
      for await (const cells of parsedRows()) insert.run(cells);
      database.exec('COMMIT').close();
    });
  },
};

const postgresOn = ({ url, pid }) => ({
  name: 'PostgreSQL',
  serverCpuMs: () => childrenCpuMs(pid()),
  async newTarget(name) {
    await administer(url, `CREATE DATABASE ${name}`);
    return new URL(name, url).href;
  },
  async loadBare() {
    const client = new pg.Client(url);
    await client.connect();
    const columns = [...'abcdefg'];
    await client.query(`CREATE TABLE orders (${columns.map((name) => `${name} text`)}, UNIQUE (a)); BEGIN`);
    const text = `INSERT INTO orders SELECT ${columns.map((_, at) => `unnest($${at + 1}::text[])`)}`;
    const insert = (rows) =>
      client.query({ name: 'insert', text, values: columns.map((_, at) => rows.map((row) => row[at])) });
    return ownCpu(async () => {
      const rows = [];
      for await (const cells of parsedRows())
        if (rows.push(cells) === ROWS_PER_BARE_INSERT) await insert(rows.splice(0));
      await insert(rows);
      await client.query('COMMIT');
      await client.end();
    });
  },
});

async function newWorkspace(engine, name) {
  const target = await engine.newTarget(name);
  await run(target, '-c', MODEL);
  await run(target, 'load', 'Customer', 'customers.csv');
  return target;
}

/** This process creates orders, one at a time, for as long as a load of orders runs. */
async function measureWaits(target) {
  const workspace = await openWorkspace(target);
  const create = (Code) => workspace.call('create_record', { objectName: 'Order', data: { Code } });
  await create('first');
  const [started, waits] = [performance.now(), []];
  let isLoading = true;
  const loading = run(target, 'load', 'Order', 'orders.csv').finally(() => {
    isLoading = false;
  });
  while (isLoading) {
    const asked = performance.now();
    await create(`B${waits.length}`).catch((error) => assert.equal(error.code, 'BUSY'));
    waits.push(performance.now() - asked);
    await sleep(PAUSE_MS);
  }
  assert.equal((await loading).created, ROWS);
  const seconds = (performance.now() - started) / 1000;
  await workspace.close();
  waits.sort((a, b) => a - b);
  const [median, longest] = [waits[waits.length >> 1], waits.at(-1)].map(round);
  console.log(
    `During a load of ${round(seconds)} s, ${waits.length} creates took ${median} ms at the median and ${longest} ms at most.`,
  );
}

const digest = (name) =>
  createHash('sha256')
    .update(readFileSync(inFolder(name)))
    .digest('hex');

async function measure(engine) {
  const [first, second] = [await newWorkspace(engine, 'first'), await newWorkspace(engine, 'second')];
  const ofWorkbook = await newWorkspace(engine, 'workbook');
  const bare = await timed(engine, engine.loadBare);
  const command = (...args) => timed(engine, () => run(...args));
  const results = {
    'load CSV': await command(first, 'load', 'Order', 'orders.csv'),
    'dump CSV': await command(first, 'dump', 'Order', '-o', 'dump.csv'),
    'dump JSON Lines': await command(first, 'dump', 'Order', '-o', 'dump.jsonl'),
    'load that dump, with its ids': await command(second, 'load', 'Order', 'dump.jsonl'),
    'dump a workbook': await command(first, 'dump', 'Order', '-o', 'dump.xlsx'),
    'load that workbook, with its ids': await command(ofWorkbook, 'load', 'Order', 'dump.xlsx'),
  };
  for (const copy of [second, ofWorkbook]) {
    await run(copy, 'dump', 'Order', '-o', 'again.csv');
    assert.equal(digest('again.csv'), digest('dump.csv'));
  }
  console.log(
    `${engine.name}: csv-parse and bare inserts take ${round(bare.seconds)} s, and ${round(bare.cpuSeconds)} s of CPU.`,
  );
  const rowOf = ({ created, records, seconds, cpuSeconds, peakMb }) => {
    assert.equal(created ?? records, ROWS);
    return {
      s: round(seconds),
      'times bare': round(seconds / bare.seconds),
      'CPU s': round(cpuSeconds),
      'times its CPU': round(cpuSeconds / bare.cpuSeconds),
      'peak MB': Math.round(peakMb),
    };
  };
  console.table(Object.fromEntries(Object.entries(results).map(([name, result]) => [name, rowOf(result)])));
  await measureWaits(await newWorkspace(engine, 'third'));
}

let server;
try {
  writeFiles();
  console.log(`${ROWS} rows, ${(statSync(inFolder('orders.csv')).size / 2 ** 20).toFixed(0)} MB.`);
  if (ENGINES.includes('sqlite')) await measure(sqlite);
  if (ENGINES.includes('postgres')) {
    server = await startPostgres({ isDurable: true });
    if (server) await measure(postgresOn(server));
    else console.log('PostgreSQL was not measured: initdb was not found.');
  }
} finally {
  server?.stop();
  rmSync(folder, { recursive: true, force: true });
}
