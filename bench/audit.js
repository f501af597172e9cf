// The audit trail on SQLite: its size beside that of the records, and what a page of it costs at two sizes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { openWorkspace } from '../dist/index.js';
import { repeat, resultOf, startServer, toolCall } from './harness.js';

const SIZES = [10_000, 100_000];
const CALLS = 50;
const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));

const MODEL = `
create enumeration B.Status (Open, Paid, Void);
create entity B.Order (
  Name: String(100), Amount: Decimal, Status: B.Status, PlacedOn: DateTime, Note: String(200), owner: AutoOwner
) index (Status, Amount);
create entity B.Tag (Name: String(100));
create module role B.Clerk; create module role B.Auditor;
create user role Clerk (B.Clerk); create user role Auditor (B.Auditor);
grant B.Clerk on B.Order (create, delete, read *, write *) where '[System.owner = ''[%CurrentUser%]'']';
grant B.Auditor on B.Order (read *); grant B.Auditor on B.Tag (read *);`;

const order = (n) => ({
  Name: `Order ${n}`,
  Amount: ((n * 7919) % 1_000_000) / 100,
  Status: ['Open', 'Paid', 'Void'][n % 3],
  PlacedOn: new Date(Date.UTC(2026, 0, 1 + (n % 365))).toISOString(),
  Note: `note ${n}`,
});

const folder = mkdtempSync(join(tmpdir(), 'modelwright-bench-'));

/** Each order is written by itself, as `create_record` does it, so the entries share nothing. */
async function create(workspace, as, count) {
  for (let first = 0; first < count; first += 1000) {
    const length = Math.min(1000, count - first);
    const operations = Array.from({ length }, (_, n) => ({
      op: 'create',
      objectName: 'Order',
      data: order(first + n),
    }));
    await workspace.call('batch_records', { operations }, { as });
  }
}

function sizeOf(target, rows) {
  const database = new Sqlite(target, { readonly: true });
  const bytesOf = database
    .prepare('SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name GLOB ?')
    .pluck();
  const [trail, records] = [bytesOf.get('sys_audit*'), bytesOf.get('b$order')];
  database.close();
  return {
    'bytes an entry': Math.round(trail / rows),
    'times the table and its indexes': +(trail / records).toFixed(2),
  };
}

function loadedSize(rows) {
  const [target, file] = [join(folder, 'loaded.db'), join(folder, 'orders.jsonl')];
  writeFileSync(file, Array.from({ length: rows }, (_, n) => JSON.stringify(order(n))).join('\n'));
  for (const args of [
    ['-c', MODEL],
    ['load', 'Order', file],
  ])
    execFileSync(process.execPath, [CLI, '-p', target, ...args]);
  return sizeOf(target, rows);
}

/** What the rare filters find is at the old end of the trail, which is the worst place for a newest-first search. */
async function build(target, size) {
  const workspace = await openWorkspace(target);
  await workspace.apply(MODEL);
  const keys = {};
  for (const [name, role] of Object.entries({ rare: 'Clerk', busy: 'Clerk', auditor: 'Auditor' })) {
    await workspace.addUser(name, { roles: [role] });
    keys[name] = (await workspace.createKey(name, { scopes: ['admin', 'data:read'] })).key;
  }
  await create(workspace, 'rare', 100);
  const [{ call, recordId }] = (await workspace.call('query_audit', { limit: 1 })).entries;
  for (let n = 0; n < 50; n++) {
    const { id } = await workspace.call('create_record', { objectName: 'Tag', data: { Name: `Tag ${n}` } });
    await workspace.call('delete_record', { objectName: 'Tag', recordId: id });
  }
  const early = new Date().toISOString();
  await create(workspace, 'busy', size);
  return { workspace, keys, call, recordId, early };
}

async function measurePages(target, size) {
  const { workspace, keys, call, recordId, early } = await build(target, size);
  const server = await startServer(CLI, [
    '-p',
    target,
    '--json',
    'serve',
    '--http',
    '--port',
    '0',
    '--toolsets',
    'admin',
  ]);
  const ask = (as, args) =>
    as
      ? server.post(toolCall('2025-11-25', keys[as], 'query_audit', args)).then(resultOf)
      : workspace.call('query_audit', args);
  const ownCpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
  const cpuMs = async (as, args, calls = CALLS) => {
    const read = async () => (as ? (await server.usage()).cpuMs : ownCpuMs());
    assert.ok((await ask(as, args)).entries.length > 0);
    await repeat(calls, 1, () => ask(as, args));
    const before = await read();
    await repeat(calls, 1, () => ask(as, args));
    return ((await read()) - before) / calls;
  };
  const cursor = (await ask(undefined, { offset: size / 2 })).nextCursor;
  const filters = {
    'no filter': {},
    'a page in the middle': { cursor },
    objectName: { objectName: 'Tag' },
    recordId: { recordId },
    call: { call },
    'author, who wrote little': { author: 'rare' },
    'author, who wrote most': { author: 'busy' },
    op: { op: 'delete' },
    since: { since: early },
    until: { until: early },
  };
  const figures = {};
  for (const [name, args] of Object.entries(filters)) figures[`Owner: ${name}`] = await cpuMs(undefined, args);
  figures['A key that reads all orders'] = await cpuMs('auditor', {});
  figures['A key whose rule shows 100 orders'] = await cpuMs('rare', {});
  figures['A key whose rule shows most, total: false'] = await cpuMs('busy', { total: false });
  figures['The same with its total'] = await cpuMs('busy', {}, 5);
  await Promise.all([server.stop(), workspace.close()]);
  return figures;
}

try {
  const targets = SIZES.map((size) => join(folder, `${size}.db`));
  const [small, large] = [await measurePages(targets[0], SIZES[0]), await measurePages(targets[1], SIZES[1])];
  console.table({ 'Created one by one': sizeOf(targets[1], SIZES[1]), Loaded: loadedSize(SIZES[1]) });
  console.log(
    `| query_audit, CPU ms | ${SIZES.map((size) => `${size.toLocaleString('en-US')} entries`).join(' | ')} | Ratio |`,
  );
  console.log('|---|--:|--:|--:|');
  for (const [name, few] of Object.entries(small))
    console.log(`| ${name} | ${few.toFixed(2)} | ${large[name].toFixed(2)} | ${(large[name] / few).toFixed(1)} |`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
